"""Keeps fork and interpreter exit away from threads that are inside OpenCL.

A driver's locks don't survive a fork, and its compiler crashes if the process exits under it.
Threads `enter` and `leave` around OpenCL; a fork or an exit shuts the gate and waits for them.
Ctrl-C can arrive just before `leave`, so an entry counts only while the frame that made it is running.
"""

from __future__ import annotations

import atexit

# The last fork hook registered runs first. Ours must run before these modules take their own locks,
# or a thread inside the gate that submits work or logs could never finish.
import concurrent.futures.thread  # noqa: F401
import os
import sys
import time
from collections.abc import Callable
from threading import Lock, get_ident
from types import FrameType

from magickcl.errors import DeviceError
from magickcl.runtime.remedies import AFTER_FORK

_TIMEOUT_SECONDS = 60.0

_entries: dict[int, FrameType] = {}  # for each thread inside, the outermost frame that entered
_door = Lock()
_closer: int | None = None
_drained = True
_forked_mid_call = False

#: Run once the gate is shut and empty, to wait for work that was left in a queue.
when_drained: list[Callable[[], None]] = []


def enter(frame: FrameType) -> None:
    me = get_ident()
    if me in _entries and _is_running(_entries[me], frame):
        return
    if _forked_mid_call:
        raise DeviceError(f"This process was forked in the middle of an OpenCL call. {AFTER_FORK}")
    # This sets its entry and then reads `_closer`, and _shut does the reverse, so the usual case needs no lock.
    _entries[me] = frame
    while _closer is not None and _closer != me:
        del _entries[me]
        with _door:
            _entries[me] = frame


def leave(frame: FrameType) -> None:
    me = get_ident()
    if _entries.get(me) is frame:
        del _entries[me]


def _is_running(frame: FrameType, innermost: FrameType | None) -> bool:
    while innermost is not None and innermost is not frame:
        innermost = innermost.f_back
    return innermost is frame


def _others_inside() -> bool:
    entries = _entries.copy()
    entries.pop(get_ident(), None)
    return any(_is_running(frame, sys._current_frames().get(thread)) for thread, frame in entries.items())


class inside:
    """Enters for the length of a `with` block."""

    def __enter__(self) -> None:
        enter(sys._getframe(1))

    def __exit__(self, *error: object) -> None:
        leave(sys._getframe(1))


def _shut() -> None:
    global _closer, _drained
    _door.acquire()
    _closer, _drained = get_ident(), False
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while _others_inside():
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
    for thread in _entries.keys() - {get_ident()}:
        del _entries[thread]


class _AfterExitHandlers:
    """Shuts the gate when atexit drops its handlers, which is after all have run: one may wait for a thread."""

    exiting = False

    def notice_exit(self) -> None:
        self.exiting = True

    def __del__(self) -> None:
        if self.exiting:
            _shut()


atexit.register(_AfterExitHandlers().notice_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_shut, after_in_parent=_reopen, after_in_child=_reopen_in_child)
