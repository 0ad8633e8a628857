"""The OpenCL C sources. `engine/` holds the shared skeletons; the other files are one a family."""
