"""The built-in CPU device: compiles the generated OpenCL C into shared libraries, and runs them on threads."""
