"""Threads that run a call's tiles side by side, so that copies, transfers and kernels overlap."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from typing import TypeVar

from magickcl.runtime import gate

T = TypeVar("T")

# More threads than this add nothing to a host's copying speed.
MOST_WORKERS = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(2 * MOST_WORKERS, thread_name_prefix="magickcl")


gate.on_fork(_pool.cache_clear)


def share(work: Callable[[T], None], items: Sequence[T], workers: int) -> None:
    """Call `work` on each item, in this thread and others. When this returns or raises, all have stopped."""
    pending = deque(items)

    def drain() -> None:
        try:
            while True:
                try:
                    item = pending.popleft()
                except IndexError:
                    return
                work(item)
        finally:
            pending.clear()

    helpers: list[Future[None]] = []
    try:
        with suppress(RuntimeError):  # no new threads while the interpreter exits
            for _ in range(workers - 1):
                helpers.append(_pool().submit(drain))
        drain()
    finally:
        pending.clear()
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
