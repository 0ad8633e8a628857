"""Decides whether a device works, by a trial, and remembers the answer for as long as it should hold."""

from __future__ import annotations

import json
import math
import shutil
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from magickcl.engine.functions import program_text
from magickcl.errors import DeviceError
from magickcl.runtime import cache
from magickcl.runtime.description import Description
from magickcl.runtime.interface import Context
from magickcl.runtime.opencl import child, discovery, findings
from magickcl.runtime.opencl.findings import Verdict
from magickcl.runtime.opencl.loader import compiler_settings
from magickcl.runtime.opencl.survey import Candidate, is_intels_cpu, is_pocls_cpu
from magickcl.runtime.remedies import AFTER_FORK
from magickcl.runtime.workers import Cancellation, Cancelled, in_background, on_fork, raise_if_cancelled

T = TypeVar("T")

TRIAL_SECONDS = 120.0
# A process caches even a transient fault this long, or every call would wait for a trial.
_MIN_SECONDS = 60.0
_TRIAL = Path(__file__).parents[2] / "trial.py"

_locks: dict[object, threading.Lock] = {}
#: For each device, its fault and when that expires.
_known: dict[object, tuple[str, float]] = {}
#: The contexts of the devices that have passed, by `Target.device`.
_proven: dict[int, Context] = {}
on_fork(_locks.clear)
on_fork(_proven.clear)


class _Deadline(Cancellation):
    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._end = time.monotonic() + seconds

    @property
    def cancelled(self) -> bool:
        return time.monotonic() > self._end

    @cancelled.setter
    def cancelled(self, now: bool) -> None:
        self._end = -math.inf if now else math.inf


def open_device(device: Description) -> Context:
    """Raises DeviceError unless it passes its trial."""
    index = device.target.device
    assert index is not None
    if index not in _proven:
        if found := fault(discovery.candidate_for(device)):
            advice = AFTER_FORK if discovery.lost_to_fork() else ""
            raise DeviceError(f"{device} can't be used: {found}. {advice}".strip())
        _proven[index] = in_background(lambda: discovery.open_untried(index))
    return _proven[index]


def fault(candidate: Candidate, *, afresh: bool = False) -> str:
    """Why the device can't be used, or "" if it can. `afresh` ignores what is remembered."""
    if discovery.lost_to_fork():
        return "it was started before this process was forked"
    if candidate.unmet_limit:
        return candidate.unmet_limit
    found = None if afresh else _known_fault(candidate)
    return _cancellably(partial(_decide, candidate, afresh)) if found is None else found


def _cancellably(work: Callable[[], T]) -> T:
    """Runs `work` in another thread, where no signal can leak a lock or a process. Ending the wait cancels it."""
    scope = Cancellation()
    try:
        return in_background(partial(scope.run, work))
    finally:
        scope.cancelled = True


def _known_fault(candidate: Candidate) -> str | None:
    found, end = _known.get(candidate.device, ("", -math.inf))
    return found if time.monotonic() < end else None


def _decide(candidate: Candidate, afresh: bool) -> str:
    with _locks.setdefault(candidate.device, threading.Lock()):
        if not afresh and (found := _known_fault(candidate)) is not None:
            return found
        raise_if_cancelled()
        key = _key(candidate)
        verdict = None if afresh else _cached(key)
        if verdict is None:
            verdict = _try(candidate)
            cache.write(key, json.dumps([time.time(), *verdict]).encode())
        _known[candidate.device] = verdict.fault, time.monotonic() + max(verdict.seconds, _MIN_SECONDS)
        return verdict.fault


def _key(candidate: Candidate) -> str:
    """Changes whenever the verdict might."""
    target = candidate.device.target
    facts: list[object] = [*candidate.signature, target.schedule, target.isa, target.max_group, *compiler_settings()]
    facts.append(program_text("engine/prelude.cl"))
    with suppress(OSError):  # a frozen program has no source
        facts.append(_TRIAL.read_bytes())
    if is_pocls_cpu(candidate.handle):
        # It aborts or skips kernels if it can't run the linker, or can't wait for it.
        facts += [shutil.which("ld"), hasattr(signal, "SIGCHLD") and signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN]
    return cache.key_of("verdict", *facts)


def _cached(key: str) -> Verdict | None:
    for file in cache.find(key):
        with suppress(OSError, TypeError, ValueError):
            when, found, seconds = json.loads(file.read_bytes())
            if (left := seconds - abs(time.time() - when)) > 0:
                return Verdict(found, left)
    return None


def _try(candidate: Candidate) -> Verdict:
    try:
        deadline = _Deadline(TRIAL_SECONDS)
        return deadline.run(lambda: child.try_in_child(candidate, TRIAL_SECONDS) or _try_here(candidate))
    except Cancelled:
        raise_if_cancelled()
        return Verdict(f"it hung: its trial did not end in {TRIAL_SECONDS:g} seconds", findings.DOUBTFUL_SECONDS)


def _try_here(candidate: Candidate) -> Verdict:
    """Only for drivers that are not known to abort."""
    if candidate.device.kind == "cpu" and not is_intels_cpu(candidate.handle):
        return Verdict("it needs a trial in another process, and no Python could be started that sees it", 0)
    assert candidate.device.target.device is not None
    return _cancellably(partial(findings.try_here, candidate.device.target.device))
