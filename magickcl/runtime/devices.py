"""Lists devices, chooses one, and opens it."""

from __future__ import annotations

import os
import threading
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from magickcl.errors import DeviceError
from magickcl.runtime import gate, verdicts
from magickcl.runtime.cache_audit import audited_build
from magickcl.runtime.cache_folder import cache_folder
from magickcl.runtime.choice import Choice, chosen
from magickcl.runtime.discovery import Candidate, Kind, candidates
from magickcl.runtime.remedies import AFTER_FORK, NO_CACHE, mending_command
from magickcl.runtime.settings import memory_limit
from magickcl.target import Target

if TYPE_CHECKING:
    from magickcl.runtime.context import Context

_LEFT_BEHIND = "it was started before this process was forked"

_open_lock = threading.Lock()
_contexts: dict[int, Context] = {}


@dataclass(frozen=True)
class Device:
    """An OpenCL device that has passed its trial."""

    name: str
    kind: Kind
    runtime: str
    target: Target = field(repr=False)
    index: int = field(repr=False)  # its place in the ranking, which tells identical cards apart

    def __str__(self) -> str:
        return _label(self)

    def restricted(self, **target_fields: Any) -> Device:
        """The same device and context, planned for as if it had these `Target` values."""
        return replace(self, target=self.target._replace(**target_fields))

    def open(self) -> Context:
        """The context that all threads share. A forked child gets a new one."""
        return _contexts.get(self.index) or _open(self)


def devices() -> list[Device]:
    """Every usable device, the best first. The list is empty if there is none."""
    return list(_usable(""))


def use(device: Device | str | None) -> Choice:
    """Choose a device: one from `devices()`, "gpu", "cpu" or part of a name. None undoes the choice.

    A plain call sets the default of the whole process. As a `with` block, the choice holds for that
    block alone, and other threads don't see it.
    """
    if isinstance(device, str):
        device = _best(device)
    elif not isinstance(device, Device | None):
        raise TypeError(f"use() takes a device from devices(), or a name, not {type(device).__name__}")
    return Choice(device)


def current() -> Device:
    """The device for the calling thread's next operation, with its memory budget."""
    return _resolve(chosen() or os.environ.get("MAGICKCL_DEVICE", ""), os.environ.get("MAGICKCL_MEMORY", ""))


@lru_cache(maxsize=64)
def _resolve(wanted: Device | str, memory: str) -> Device:
    limit = memory_limit(memory) if memory.strip() else None
    device = _best(wanted) if isinstance(wanted, str) else wanted
    return device.restricted(memory=min(limit, device.target.memory)) if limit else device


def _label(device: Device | Candidate) -> str:
    return f"{device.name} ({device.runtime})"


def _matches(candidate: Candidate, wanted: str) -> bool:
    wanted = wanted.strip().lower()
    return candidate.kind == wanted if wanted in ("gpu", "cpu") else wanted in _label(candidate).lower()


def _fault(candidate: Candidate, afresh: bool = False) -> str:
    return verdicts.fault(candidate, afresh=afresh) if candidate.handle else _LEFT_BEHIND


def _usable(wanted: str) -> Iterator[Device]:
    for index, one in enumerate(candidates()):
        if _matches(one, wanted) and not _fault(one):
            target = one.target._replace(units=1) if one.forked else one.target
            yield Device(one.name, one.kind, one.runtime, target, index)


def _best(wanted: str) -> Device:
    if device := next(_usable(wanted), None):
        return device
    listed = candidates()
    faults = {one: _fault(one) for one in listed if _matches(one, wanted)}
    if listed and not faults:
        names = ", ".join(f"{one.kind} {_label(one)}" for one in listed)
        hint = " A GPU needs its maker's OpenCL driver." if wanted.strip().lower() == "gpu" else ""
        raise DeviceError(f"No OpenCL device matches {wanted!r}. This machine has: {names}.{hint}")
    lines = ["No OpenCL device works." if listed else "No OpenCL driver lists a device."]
    lines += [f"  {_label(one)}: {fault}." for one, fault in faults.items()]
    causes = list(faults.values())
    if not listed and cache_folder() is None:  # which makes PoCL list nothing
        lines.append(f"  {NO_CACHE}.")
        causes.append(NO_CACHE)
    raise DeviceError("\n".join([*lines, _advice(causes)]))


def prove_devices() -> Iterator[tuple[str, Kind, Target, str]]:
    """Give every listed device a new trial. Yields its label, kind, target and fault ("" if it works)."""
    for one in candidates():
        yield _label(one), one.kind, one.target, _fault(one, afresh=True)


def _require_working(candidate: Candidate) -> None:
    if fault := _fault(candidate):
        raise DeviceError(f"{_label(candidate)} can't be used: {fault}.\n{_advice([fault])}")


def _building(candidate: Candidate, program: str) -> AbstractContextManager[None]:
    _require_working(candidate)  # the linker may have gone since
    if not candidate.is_pocl_cpu or (folder := cache_folder()) is None:
        return nullcontext()
    return audited_build(folder / "pocl", repr((candidate.signature, candidate.forked, program)))


def _advice(faults: Collection[str]) -> str:
    return AFTER_FORK if _LEFT_BEHIND in faults else f"To mend this, run: {mending_command(faults)}"


def _open(device: Device) -> Context:
    with gate.inside(), _open_lock:
        if device.index not in _contexts:
            # A Device may have been pickled in another process.
            candidate = dict(enumerate(candidates())).get(device.index)
            if candidate is None or _label(candidate) != _label(device):
                raise DeviceError(f"{device} is not among this process's devices. Choose it by name.")
            _require_working(candidate)
            assert candidate.handle is not None
            from magickcl.runtime.context import Context

            _contexts[device.index] = Context(
                candidate.handle,
                runs_in_caller=candidate.handle is candidate.handle_after_fork,
                around_build=partial(_building, candidate),
            )
        return _contexts[device.index]


def _finish_all() -> None:
    for context in _contexts.values():
        context.finish()


def _after_fork() -> None:
    for context in _contexts.values():
        context.abandon()
    _contexts.clear()
    _resolve.cache_clear()


gate.when_drained.append(_finish_all)
gate.on_fork(_after_fork)
