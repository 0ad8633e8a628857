"""The exceptions that magickcl adds to Python's own."""


class DeviceError(RuntimeError):
    """No usable OpenCL device, or a build, allocation or launch failed on one."""
