"""Threads that run a call's tiles side by side, so that copies, transfers and kernels overlap."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from queue import SimpleQueue
from typing import TypeVar

from magickcl.runtime import gate

T = TypeVar("T")

# More threads than this add nothing to a host's copying speed.
MOST_WORKERS = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


class _Crew:
    """Not a ThreadPoolExecutor, whose locks are taken in Python: a Ctrl-C there would hang every later call."""

    def __init__(self) -> None:
        self.tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._size = 0

    def grow_to(self, size: int) -> None:
        while self._size < size:
            threading.Thread(target=self._serve, name="magickcl", daemon=True).start()
            self._size += 1

    def _serve(self) -> None:
        while True:
            self.tasks.get()()


_crew = cache(_Crew)
gate.on_fork(_crew.cache_clear)


def share(work: Callable[[T], None], items: Sequence[T], workers: int) -> None:
    """Call `work` on each item, in this thread and others. When this returns or raises, all have stopped."""
    pending = deque(partial(work, item) for item in items)
    errors: list[BaseException] = []
    helping = [threading.Lock() for _ in range(workers - 1)]

    def drain() -> None:
        while True:
            try:
                task = pending.popleft()
            except IndexError:
                return
            task()

    def assist(lock: threading.Lock) -> None:
        with lock:
            try:
                drain()
            except BaseException as error:
                pending.clear()
                errors.append(error)

    def stop() -> None:
        pending.clear()  # so a helper that starts late finds nothing to do
        for lock in helping:
            with lock:
                pass

    try:
        with suppress(RuntimeError):  # no new threads while the interpreter exits
            crew = _crew()
            crew.grow_to(2 * len(helping))  # enough for two calls at once
            for lock in helping:
                crew.tasks.put(partial(assist, lock))
        drain()
        stop()
        if errors:
            raise errors[0]
    except BaseException:
        stop()  # again, if it was the first wait that Ctrl-C ended
        errors.clear()
        raise
