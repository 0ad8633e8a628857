"""Everything that touches OpenCL. Nothing here loads a driver until a device is asked for."""
