"""Keeps fork and interpreter exit away from threads that are inside OpenCL.

A driver's locks don't survive a fork, and its compiler crashes if the process exits under it.
Threads `enter` and `leave` around OpenCL; a fork or an exit shuts the gate and waits for them.
"""

from __future__ import annotations

import atexit

# The last fork hook registered runs first. Ours must run before these modules take their own locks,
# or a thread inside the gate that submits work or logs could never finish.
import concurrent.futures.thread  # noqa: F401
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock, get_ident

from magickcl.errors import DeviceError
from magickcl.runtime.remedies import AFTER_FORK

_PATIENCE_SECONDS = 60.0

_depths: dict[int, int] = {}  # for each thread inside, how often it has entered
_door = Lock()
_closer: int | None = None
_drained = True
_forked_mid_call = False

#: Run once the gate is shut and empty, to wait for work that was left in a queue.
when_drained: list[Callable[[], None]] = []


def enter() -> None:
    me = get_ident()
    if me in _depths:
        _depths[me] += 1
        return
    if _forked_mid_call:
        raise DeviceError(f"This process was forked in the middle of an OpenCL call. {AFTER_FORK}")
    # Announce first and look second, while _shut does the opposite: the usual case needs no lock.
    _depths[me] = 1
    while _closer is not None and _closer != me:
        del _depths[me]
        with _door:
            _depths[me] = 1


def leave() -> None:
    me = get_ident()
    if _depths[me] == 1:
        del _depths[me]
    else:
        _depths[me] -= 1


@contextmanager
def inside() -> Iterator[None]:
    enter()
    try:
        yield
    finally:
        leave()


def on_fork(reset: Callable[[], object]) -> None:
    """Have `reset` called in every forked child."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reset)


def _shut() -> None:
    global _closer, _drained
    _door.acquire()
    _closer, _drained = get_ident(), False
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while _depths.copy().keys() - {_closer}:
        if time.monotonic() > deadline:
            return
        time.sleep(0.001)
    for finish in when_drained:
        finish()
    _drained = True


def _reopen() -> None:
    global _closer
    if _closer == get_ident():  # Ctrl-C may have stopped _shut before it took the door
        _closer = None
        _door.release()


def _reopen_in_child() -> None:
    global _closer, _door, _forked_mid_call
    _forked_mid_call |= not _drained
    _closer, _door = None, Lock()
    for thread in _depths.keys() - {get_ident()}:
        del _depths[thread]


class _AfterExitHandlers:
    """Shuts the gate when atexit drops its handlers, since any of them may still wait for a thread."""

    exiting = False

    def notice_exit(self) -> None:
        self.exiting = True

    def __del__(self) -> None:
        if self.exiting:
            _shut()


atexit.register(_AfterExitHandlers().notice_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_shut, after_in_parent=_reopen, after_in_child=_reopen_in_child)
