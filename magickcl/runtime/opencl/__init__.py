"""Devices that an OpenCL driver lists. These modules and raw.py are the only users of pyopencl."""
