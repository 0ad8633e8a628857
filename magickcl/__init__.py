"""ImageMagick's filters on OpenCL, for Pillow, Wand and NumPy."""

from magickcl.errors import DeviceError

__all__ = ["DeviceError"]
