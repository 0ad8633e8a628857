"""Describes and ranks the devices that the drivers list, and opens them."""

from __future__ import annotations

import os
import re
import threading
from typing import TYPE_CHECKING, NamedTuple

from magickcl.errors import DeviceError
from magickcl.runtime.devices import Device, Kind
from magickcl.runtime.native.processor import chosen_instruction_set
from magickcl.runtime.opencl import gate, verdicts
from magickcl.runtime.opencl.loader import load_devices
from magickcl.runtime.remedies import AFTER_FORK, pip_install
from magickcl.runtime.settings import thread_limit
from magickcl.runtime.workers import in_background, on_fork
from magickcl.target import Target

if TYPE_CHECKING:
    import pyopencl as cl

    from magickcl.runtime.opencl.context import OpenCLContext

_LEFT_BEHIND = "it was started before this process was forked"


class Candidate(NamedTuple):
    """A device that a driver lists. It may yet fail its trial."""

    device: Device
    handle: cl.Device
    rank: tuple[int, ...]  # lower is better
    #: The platform's version, the device's name and the driver's version, which other processes see too.
    signature: tuple[str, str, str]


class _Drivers:
    """What this process has of OpenCL."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.candidates: list[Candidate] | None = None
        self.contexts: dict[int, OpenCLContext] = {}
        self.problem = ""
        self.left_behind = False


_drivers = _Drivers()


def candidates() -> list[Candidate]:
    """All listed devices, the best first."""
    if _drivers.candidates is None:
        in_background(_discover)
    return _drivers.candidates or []


def listed() -> list[Device]:
    return [one.device for one in candidates()]


def problem() -> str:
    """What kept every driver from being asked, if anything did."""
    return _drivers.problem


def left_behind() -> bool:
    """Whether the drivers belong to the process that this one was forked from."""
    return _drivers.left_behind


def fault(device: Device, *, afresh: bool = False) -> str:
    """Why the device can't be used, or "" if it can. `afresh` ignores what is remembered."""
    return _LEFT_BEHIND if left_behind() else verdicts.fault(_candidate_for(device), afresh=afresh)


def open_device(device: Device) -> OpenCLContext:
    index = device.target.device
    assert index is not None
    if index not in _drivers.contexts:
        if found := fault(device):
            raise DeviceError(f"{device} can't be used: {found}. {AFTER_FORK if left_behind() else ''}".strip())
        in_background(lambda: open_untried(index))
    return _drivers.contexts[index]


def open_untried(index: int) -> None:
    from magickcl.runtime.opencl.context import OpenCLContext

    handle = candidates()[index].handle
    with gate.inside(), _drivers.lock:
        if index not in _drivers.contexts:
            _drivers.contexts[index] = OpenCLContext(handle)


def _candidate_for(device: Device) -> Candidate:
    """A Device may have been pickled in another process."""
    for one in candidates():
        if one.device.target.device == device.target.device and str(one.device) == str(device):
            return one
    raise DeviceError(f"{device} is not among this process's devices. Choose it by name.")


def _discover() -> None:
    with gate.inside(), _drivers.lock:
        if _drivers.candidates is not None:
            return
        try:
            found = sorted(map(_describe, load_devices()), key=lambda one: one.rank)
        except ImportError as error:
            found, _drivers.problem = [], f"pyopencl does not load ({error}). Run: {pip_install('pyopencl')}"
        pocl = [one for one in found if one.device.kind == "cpu" and one.device.runtime.startswith("PoCL")]
        _drivers.left_behind = any(_lacks_threads(one.handle) for one in pocl)
        _drivers.candidates = [one._replace(device=one.device.restricted(device=i)) for i, one in enumerate(found)]


def _lacks_threads(handle: cl.Device) -> bool:
    """Whether PoCL's workers are gone, because other code started it before a fork that we never saw."""
    try:
        return len(os.listdir("/proc/self/task")) < threading.active_count() + handle.max_compute_units
    except OSError:
        return False


def _describe(handle: cl.Device) -> Candidate:
    import pyopencl as cl

    # A simulator claims to be every type at once.
    kinds: dict[int, Kind] = {cl.device_type.GPU: "gpu", cl.device_type.CPU: "cpu"}
    kind = kinds.get(handle.type & ~cl.device_type.DEFAULT, "other")
    pocl = re.search(r"pocl (\d+)\.(\d+)", handle.platform.version, re.IGNORECASE)
    if pocl:
        runtime = f"PoCL {pocl[1]}.{pocl[2]}"
    else:
        vendor, version = handle.platform.name.strip(), handle.driver_version.strip()
        runtime = version if version.startswith(vendor) else f"{vendor} {version}"

    if kind == "gpu":
        rank: tuple[int, ...] = (1 if handle.host_unified_memory else 0, bool(pocl), -handle.global_mem_size)
    elif kind == "cpu":
        rank = (2, -int(pocl[1]), -int(pocl[2])) if pocl else (3,)
    else:
        rank = (4,)

    cpu = kind == "cpu"
    target = Target(
        schedule="strips" if cpu else "tiles",
        shares_host_memory=cpu,
        doubles="cl_khr_fp64" in handle.extensions.split(),
        units=min(handle.max_compute_units, thread_limit()) if cpu else handle.max_compute_units,
        local_memory=handle.local_mem_size,
        max_group=handle.max_work_group_size,
        max_allocation=handle.max_mem_alloc_size,
        memory=handle.global_mem_size // 2,
        isa=chosen_instruction_set() if cpu and pocl else "",
    )
    signature = (handle.platform.version, handle.name, handle.driver_version)
    return Candidate(Device(handle.name.strip(), kind, runtime, target), handle, rank, signature)


def _finish_all() -> None:
    for context in _drivers.contexts.values():
        context.finish()


def _after_fork() -> None:
    """No driver survives one."""
    for context in _drivers.contexts.values():
        context.abandon()
    _drivers.contexts.clear()
    _drivers.lock, _drivers.left_behind = threading.Lock(), bool(_drivers.candidates)


gate.when_drained.append(_finish_all)
on_fork(_after_fork)
