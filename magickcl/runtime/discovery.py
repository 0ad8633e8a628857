"""Describes and ranks the devices that the drivers list."""

from __future__ import annotations

import importlib
import os
import platform
import re
import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from magickcl.runtime import gate
from magickcl.runtime.loader import load_devices
from magickcl.runtime.settings import thread_limit
from magickcl.runtime.stacks import on_large_stack
from magickcl.target import Target

if TYPE_CHECKING:
    import pyopencl as cl

Kind = Literal["gpu", "cpu", "other"]


@dataclass(eq=False)
class Candidate:
    """A device that a driver lists. It may yet fail its trial."""

    name: str
    kind: Kind
    runtime: str
    target: Target
    rank: tuple[int, ...]  # lower is better
    #: The platform's version, the device's name and the driver's version, which other processes see too.
    signature: tuple[str, str, str]
    #: None once a fork has left the device behind.
    handle: cl.Device | None
    #: What a forked child can use in its place.
    handle_after_fork: cl.Device | None = None
    forked: bool = False

    @property
    def is_pocl_cpu(self) -> bool:
        return self.kind == "cpu" and self.runtime.startswith("PoCL")


_lock = threading.Lock()
_candidates: list[Candidate] | None = None


def candidates() -> list[Candidate]:
    """All listed devices, the best first."""
    global _candidates
    if _candidates is None:
        with gate.inside(), _lock:
            if _candidates is None:
                _candidates = on_large_stack(_discover)
    return _candidates


def _discover() -> list[Candidate]:
    found = [_describe(handle) for handle in load_devices()]
    serial = [one for one in found if one.is_pocl_cpu and one.name.startswith(("basic", "cpu-minimal"))]
    threaded = [one for one in found if one.is_pocl_cpu and one not in serial]
    for one in serial:
        one.handle_after_fork = one.handle
        for twin in threaded:
            if twin.signature[0] == one.signature[0]:
                twin.handle_after_fork = one.handle
                found = [other for other in found if other is not one]
    for one in threaded:
        if one.handle and not one.handle_after_fork and _lacks_threads(one.handle):
            _leave_behind(one)
    return sorted(found, key=lambda one: one.rank)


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
        isa=_x86_extensions() if cpu and pocl and platform.machine() == "x86_64" else "",
    )
    signature = (handle.platform.version, handle.name, handle.driver_version)
    return Candidate(handle.name.strip(), kind, runtime, target, rank, signature, handle)


def _x86_extensions() -> str:
    features = getattr(importlib.import_module("numpy._core._multiarray_umath"), "__cpu_features__", {})
    if not features.get("AVX512_SKX"):
        return ""
    return "avx512vbmi" if features.get("AVX512VBMI") and features.get("AVX512VNNI") else "avx512"


def _leave_behind(candidate: Candidate) -> None:
    candidate.handle, candidate.forked = candidate.handle_after_fork, True


def _after_fork() -> None:
    for candidate in _candidates or ():
        _leave_behind(candidate)


gate.on_fork(_after_fork)
