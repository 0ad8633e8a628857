"""Lists devices, finds the one that the user chose, and opens it."""

from __future__ import annotations

import glob
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, lru_cache
from types import ModuleType

from magickcl.errors import DeviceError
from magickcl.runtime.choice import Choice, chosen
from magickcl.runtime.description import Description
from magickcl.runtime.interface import Context
from magickcl.runtime.native.context import native_context
from magickcl.runtime.native.processor import native_target
from magickcl.runtime.remedies import AFTER_FORK, opencl_install
from magickcl.runtime.settings import memory_limit, thread_limit
from magickcl.runtime.workers import on_fork

# On Linux, every GPU driver has a node in /dev whose name starts with one of these.
_GPU_NODES = ("dri", "dxg", "galcore", "kfd", "kgsl", "mali", "mtgpu", "nvgpu", "nvhost", "nvidia", "pvr")
# Asking os.environ itself for two unset variables would be a tenth of a small call.
_ENVIRONMENT: dict[object, object] = os.environ._data  # type: ignore[attr-defined]
_DEVICE, _MEMORY = map(os.environ.encodekey, ("MAGICKCL_DEVICE", "MAGICKCL_MEMORY"))

#: How many concurrent calls share the memory budget of `default_gpu`.
gpu_sharers = ContextVar("magickcl_gpu_sharers", default=1)
# The built-in device's default thread counts, in this process and in those that it was forked from.
_default_units: set[int] = set()


class Device(Description):
    """The built-in CPU device, or an OpenCL device that has passed its trial."""

    def open(self) -> Context:
        """The context that all threads share."""
        if self.target.device is None:
            return native_context(self.target.isa)
        return _opencl().verdicts.open_device(self)  # type: ignore[no-any-return]


def devices() -> list[Device]:
    """Every usable device: GPUs, the best first, then the built-in CPU device, then other OpenCL runtimes."""
    return list(_usable(""))


def use(device: Device | str | None) -> Choice[Device | None]:
    """Choose a device: one from `devices()`, "gpu", "cpu" or part of a name. None undoes the choice.

    A plain call sets the default of the whole process. As a `with` block, the choice holds for that
    block alone, and other threads don't see it.
    """
    if isinstance(device, str):
        device = _best(device)
    elif not isinstance(device, Device | None):
        raise TypeError(f"use() takes a device from devices(), or a name, not {type(device).__name__}")
    return Choice(device)


def selection() -> tuple[Device, bool]:
    """The device for the calling thread's next operation, and whether it must run there. If not, it is the CPU."""
    return _resolve(chosen(), _ENVIRONMENT.get(_DEVICE), _ENVIRONMENT.get(_MEMORY))


def preferred() -> Device:
    """The chosen device, or else the best GPU, or else the CPU."""
    device, is_fixed = selection()
    return device if is_fixed else default_gpu() or device


def default_gpu() -> Device | None:
    """The best GPU that this process can open."""
    gpu = _first_open_gpu()
    if gpu is None:
        return None
    gpu = _limited(gpu)
    return gpu.restricted(memory=gpu.target.memory // gpu_sharers.get())


def opencl_device() -> Device:
    """The chosen device if it is an OpenCL one, or else the best that is."""
    device, is_fixed = selection()
    if device.target.device is not None:
        return device
    if found := next((one for one in _usable("cpu" if is_fixed else "") if one.target.device is not None), None):
        return _limited(found)
    needed = "an OpenCL runtime for the CPU" if is_fixed else "an OpenCL device"
    raise _no_device_error(
        f"run_kernel needs {needed}, and the built-in CPU device is not one.", "cpu" if is_fixed else ""
    )


def surviving(device: Device) -> Device:
    """What replaces `device` after a fork: the built-in device for an OpenCL one, with the child's thread count."""
    if device.target.device is not None:
        return _best("built-in") if _opencl().discovery.lost_to_fork() else device
    units = thread_limit()
    return device.restricted(units=units) if device.target.units in _default_units - {units} else device


def built_in() -> Device | None:
    """The built-in CPU device, or None on a processor that it does not support."""
    target = native_target()
    _default_units.add(target.units)
    return Device(f"CPU with {target.isa.upper()}", "cpu", "built-in", target) if target.isa else None


def opencl_devices() -> list[Device]:
    """All that the drivers list, the best first, whether or not they work."""
    return [Device(**vars(one.device)) for one in _opencl().discovery.candidates()]


def opencl_fault(device: Device, *, afresh: bool = False) -> str:
    """Why an OpenCL device can't be used, or "" if it can. `afresh` ignores cached verdicts."""
    return str(_opencl().verdicts.fault(_opencl().discovery.candidate_for(device), afresh=afresh))


@cache
def _opencl() -> ModuleType:
    """Imported late, so that work which needs no driver pays nothing for one."""
    import magickcl.runtime.opencl.verdicts

    return magickcl.runtime.opencl


@lru_cache(maxsize=64)
def _resolve(choice: Device | None, *variables: object) -> tuple[Device, bool]:
    """`variables` only tell the cache when the environment has changed."""
    wanted = choice or os.environ.get("MAGICKCL_DEVICE", "")
    if isinstance(wanted, Device):
        return _limited(surviving(wanted)), True
    if not wanted.strip() and (cpu := built_in()):
        return _limited(cpu), False
    if "magickcl.runtime.opencl.discovery" in sys.modules and _opencl().discovery.lost_to_fork():
        wanted = "built-in"
    return _limited(_best(wanted)), True


def _limited(device: Device) -> Device:
    memory = os.environ.get("MAGICKCL_MEMORY", "")
    return device.restricted(memory=min(memory_limit(memory), device.target.memory)) if memory.strip() else device


@cache
def _first_open_gpu() -> Device | None:
    if sys.platform == "linux" and not any(name.startswith(_GPU_NODES) for name in glob.glob("*", root_dir="/dev")):
        return None
    for gpu in _usable("gpu"):
        with suppress(DeviceError):  # another program may have taken it, or its memory
            gpu.open()
            return gpu
    return None


def _matches(device: Device, wanted: str) -> bool:
    wanted = wanted.strip().lower()
    return device.kind == wanted if wanted in ("gpu", "cpu") else wanted in str(device).lower()


def _candidates(wanted: str) -> Iterator[Device]:
    """In order of preference. Asking for the CPU by name starts no driver unless more are wanted."""
    cpu = built_in()
    first = cpu and wanted.strip() and _matches(cpu, wanted)
    if cpu and first:
        yield cpu
    listed = opencl_devices()
    yield from (one for one in listed if one.kind == "gpu" and _matches(one, wanted))
    if cpu and not wanted.strip():
        yield cpu
    yield from (one for one in listed if one.kind != "gpu" and _matches(one, wanted))


def _usable(wanted: str) -> Iterator[Device]:
    return (one for one in _candidates(wanted) if one.target.device is None or not opencl_fault(one))


def _best(wanted: str) -> Device:
    if device := next(_usable(wanted), None):
        return device
    if any(_candidates(wanted)) or not wanted.strip():
        raise _no_device_error(f"No device that matches {wanted!r} works.", wanted)
    names = ", ".join(f"{one.kind} {one}" for one in _candidates(""))
    hint = " A GPU needs its maker's OpenCL driver." if wanted.strip().lower() == "gpu" else ""
    problem = _opencl().discovery.problem()
    raise DeviceError(f"No device matches {wanted!r}. This machine has: {names}.{hint} {problem}".strip())


def _no_device_error(headline: str, wanted: str) -> DeviceError:
    lines = [f"  {one}: {opencl_fault(one)}." for one in _candidates(wanted) if one.target.device is not None]
    if _opencl().discovery.lost_to_fork():
        lines.append(AFTER_FORK)
    elif wanted.strip().lower() != "gpu":
        lines.append(_opencl().discovery.problem() or f"To add one, run: {opencl_install()}")
    return DeviceError("\n".join([headline, *lines]))


on_fork(_resolve.cache_clear)
on_fork(_first_open_gpu.cache_clear)
