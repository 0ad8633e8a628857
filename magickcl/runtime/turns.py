"""A lock that Ctrl-C can't leave held, for a device that only one thread may use at a time."""

from __future__ import annotations

import sys
from threading import Lock, get_ident
from traceback import walk_stack
from types import FrameType

# How soon a turn that was never given back is noticed.
_LOOK_SECONDS = 0.05


class Turns:
    """First come, first served, and re-entrant. A turn lasts only while the frame that took it is running."""

    def __init__(self) -> None:
        # In order of arrival: each frame's thread, and a lock that only serves to wake those behind it.
        self._line: dict[FrameType, tuple[int, Lock]] = {}

    def take(self, frame: FrameType) -> None:
        me, ended = get_ident(), Lock()
        if any(thread == me and self._lasts(other, me) for other, (thread, _) in self._line.copy().items()):
            return
        ended.acquire()
        self._line[frame] = me, ended
        for earlier, place in self._line.copy().items():
            if earlier is frame:
                return
            thread, ended = place
            while self._line.get(earlier) is place and self._lasts(earlier, thread):
                if ended.acquire(timeout=_LOOK_SECONDS):
                    ended.release()

    def give_back(self, frame: FrameType) -> None:
        if place := self._line.pop(frame, None):
            place[1].release()

    def _lasts(self, frame: FrameType, thread: int) -> bool:
        innermost = sys._current_frames().get(thread)
        if innermost and any(one is frame for one, _ in walk_stack(innermost)):
            return True
        self._line.pop(frame, None)
        return False
