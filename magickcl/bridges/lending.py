"""Keeps arrays that C code holds from being freed by it.

Arrow may release an exported Pillow image in a thread that lacks the GIL. Pillow then drops its reference to the array
behind the image. If that were the last one, freeing the array would abort the process.
"""

from __future__ import annotations

import gc
import sys
from collections import deque
from contextlib import suppress

from magickcl.spec import Array

_lent: deque[Array] = deque()


def keep_past_release(array: Array) -> None:
    """It is let go after everyone else has: by `collect`, or by the garbage collector."""
    if not _lent and _on_collection not in gc.callbacks:
        gc.callbacks.append(_on_collection)
    _lent.append(array)


def collect(count: int = 4) -> None:
    """Looks at so many arrays, the newest first. Call it before allocating, so that their memory can serve again."""
    if not _lent:
        return
    alone = [None]  # has as many references as an array that only we hold
    with suppress(IndexError):  # Another thread has taken the rest.
        for _ in range(min(count, len(_lent))):
            array = _lent.pop()
            if sys.getrefcount(array) > sys.getrefcount(alone):
                _lent.appendleft(array)


def _on_collection(phase: str, info: dict[str, int]) -> None:
    if phase == "stop" and info["generation"]:
        collect(len(_lent) if info["generation"] > 1 else 64)
