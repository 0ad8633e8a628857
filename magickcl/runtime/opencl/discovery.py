"""Lists the drivers' devices, and opens them."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from magickcl.errors import DeviceError
from magickcl.runtime.description import Description
from magickcl.runtime.native.pool import started_threads
from magickcl.runtime.opencl import gate
from magickcl.runtime.opencl.loader import load_devices
from magickcl.runtime.opencl.survey import Candidate, describe, is_pocls_cpu
from magickcl.runtime.remedies import pip_install
from magickcl.runtime.workers import in_background, on_fork

if TYPE_CHECKING:
    import pyopencl as cl

    from magickcl.runtime.opencl.context import OpenCLContext


class _Drivers:
    """This process's OpenCL state."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.candidates: list[Candidate] | None = None
        self.contexts: dict[int, OpenCLContext] = {}
        self.problem = ""
        self.lost_to_fork = False


_drivers = _Drivers()


def candidates() -> list[Candidate]:
    """All listed devices, the best first."""
    if _drivers.candidates is None:
        in_background(_discover)
    return _drivers.candidates or []


def problem() -> str:
    """Why pyopencl could not be loaded, or "" if it could."""
    return _drivers.problem


def lost_to_fork() -> bool:
    """Whether the drivers belong to the process that this one was forked from."""
    return _drivers.lost_to_fork


def open_untried(index: int) -> OpenCLContext:
    from magickcl.runtime.opencl.context import OpenCLContext

    handle = candidates()[index].handle
    with gate.inside(), _drivers.lock:
        if index not in _drivers.contexts:
            _drivers.contexts[index] = OpenCLContext(handle)
        return _drivers.contexts[index]


def candidate_for(device: Description) -> Candidate:
    """Checks the name as well as the index, because `device` may have been pickled in another process."""
    for one in candidates():
        if one.device.target.device == device.target.device and str(one.device) == str(device):
            return one
    raise DeviceError(f"{device} is not among this process's devices. Choose it by name.")


def _discover() -> None:
    with gate.inside(), _drivers.lock:
        if _drivers.candidates is not None:
            return
        try:
            found = sorted(_described(), key=lambda one: one.rank)
        except ImportError as error:
            found, _drivers.problem = [], f"pyopencl does not load ({error}). Run: {pip_install('pyopencl')}"
        _drivers.lost_to_fork = any(is_pocls_cpu(one.handle) and _lacks_threads(one.handle) for one in found)
        _drivers.candidates = [one._replace(device=one.device.restricted(device=i)) for i, one in enumerate(found)]


def _described() -> Iterator[Candidate]:
    handles = load_devices()
    import pyopencl as cl

    for handle in handles:
        with suppress(cl.Error):  # one broken driver must not hide the others
            yield describe(handle)


def _lacks_threads(handle: cl.Device) -> bool:
    """Whether PoCL's workers are gone, because other code started it before a fork that we never saw."""
    try:
        others = len(os.listdir("/proc/self/task")) - len(sys._current_frames()) - started_threads()
        return others < handle.max_compute_units
    except OSError:
        return False


def _finish_all() -> None:
    for context in _drivers.contexts.values():
        context.finish()


def _after_fork() -> None:
    """No driver survives a fork."""
    for context in _drivers.contexts.values():
        context.abandon()
    _drivers.contexts.clear()
    _drivers.lock, _drivers.lost_to_fork = threading.Lock(), bool(_drivers.candidates)


gate.when_drained.append(_finish_all)
on_fork(_after_fork)
