"""The exceptions that magickcl adds to Python's own."""


class DeviceError(RuntimeError):
    """No usable OpenCL device, or a build, allocation or launch failed on one."""


class OutOfDeviceMemory(DeviceError):
    """The device could not hold a buffer. Smaller pieces of work may still fit."""
