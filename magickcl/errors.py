"""The exceptions that magickcl adds to Python's own."""


class DeviceError(RuntimeError):
    """No usable device, or a build, allocation or launch failed on one."""


class OutOfDeviceMemory(DeviceError):
    """The device could not hold a buffer. Smaller pieces of work may still fit."""


class NoCacheFolder(DeviceError):
    """A kernel is not in the cache, and there is nowhere to build it."""


class BuildError(DeviceError):
    """The compiler refused `source`, and said why in `log`."""

    def __init__(self, device: str, log: str, source: str) -> None:
        super().__init__(device, log, source)
        self.log, self.source = log, source

    def __str__(self) -> str:
        return f"A kernel did not build on {self.args[0]}:\n{self.log}"
