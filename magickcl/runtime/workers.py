"""Python threads that work for a call: on its tiles, its builds, or a wait that a signal must be able to end."""

from __future__ import annotations

import _thread
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

#: Drivers' compilers and users' kernels may need this much, whatever `ulimit -s` says.
STACK_BYTES = 16 << 20
#: How often a wait looks for signals and cancellation.
POLL_SECONDS = 0.05
_MAX_IDLE = 16

_idle: list[SimpleQueue[Callable[[], None]]] = []
_stack_size_lock = threading.Lock()
#: An item for each thread of ours, none of which the `threading` module knows.
own_threads: list[object] = []


def on_fork(reset: Callable[[], object]) -> None:
    """Have `reset` called in every forked child."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reset)


#: Makes a fork wait. A module that was half imported at a fork would hang the child's own import of it.
no_fork = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=no_fork.acquire,
        after_in_parent=no_fork.release,
        after_in_child=no_fork._at_fork_reinit,  # type: ignore[attr-defined]
    )


class Cancelled(BaseException):
    """Ends work whose result nobody wants any more."""


class Cancellation:
    """Signals reach only the main thread. This passes one on to the calls that `run` makes in others."""

    def __init__(self) -> None:
        self.cancelled = False
        self.outer = _cancellation.get()

    def run(self, work: Callable[[], T]) -> T:
        token = _cancellation.set(self)
        try:
            return work()
        finally:
            _cancellation.reset(token)


_cancellation: ContextVar[Cancellation | None] = ContextVar("magickcl_cancellation", default=None)


def raise_if_cancelled() -> None:
    scope = _cancellation.get()
    while scope:
        if scope.cancelled:
            raise Cancelled
        scope = scope.outer


def with_large_stacks(start_threads: Callable[[], T]) -> T:
    with _stack_size_lock:
        usual = threading.stack_size()  # which also resets it
        try:
            threading.stack_size(STACK_BYTES)
            return start_threads()
        finally:
            threading.stack_size(usual)


def _begin(task: Callable[[], None]) -> bool:
    """Starts `task` in another thread at once. False while the interpreter exits, or at a limit on threads.

    Neither a ThreadPoolExecutor nor a Thread, whose locks are taken in Python: a Ctrl-C there would hang later calls.
    """
    try:
        tasks = _idle.pop()
    except IndexError:
        tasks = SimpleQueue()
        try:
            with_large_stacks(partial(_thread.start_new_thread, _serve, (tasks,)))
        except RuntimeError:
            return False
    tasks.put(task)
    return True


def _serve(tasks: SimpleQueue[Callable[[], None]]) -> None:
    own_threads.append(tasks)
    while True:
        tasks.get()()
        if len(_idle) >= _MAX_IDLE:
            own_threads.remove(tasks)
            return
        _idle.append(tasks)


def in_background(work: Callable[[], T]) -> T:
    """Call `work` on a large stack. A signal or a cancellation ends the wait, but not the work."""
    outcome: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()

    def run() -> None:
        try:
            outcome.put((work(), None))
        except BaseException as error:
            outcome.put((None, error))

    if not _begin(run):
        return work()
    while True:
        with suppress(Empty):
            result, error = outcome.get(timeout=POLL_SECONDS)
            break
        raise_if_cancelled()
    if error:
        raise error
    return result  # type: ignore[no-any-return]


def share(work: Callable[[T], object], items: Sequence[T], workers: int) -> None:
    """Call `work` on each item, in this thread and others. When this returns or raises, all have stopped."""
    pending = deque(partial(work, item) for item in items)
    errors: list[BaseException] = []
    helping = [threading.Lock() for _ in range(workers - 1)]
    helpers = Cancellation()

    def drain() -> None:
        while True:
            raise_if_cancelled()
            try:
                task = pending.popleft()
            except IndexError:
                return
            task()

    def assist(lock: threading.Lock) -> None:
        with lock:
            try:
                helpers.run(drain)
            except BaseException as error:
                pending.clear()
                errors.append(error)

    def join() -> None:
        for lock in helping:
            with lock:
                pass

    try:
        for lock in helping:
            _begin(partial(assist, lock))
        drain()
        join()
        if errors:
            raise errors[0]
    except BaseException:
        helpers.cancelled = True  # also for one that starts late
        join()
        errors.clear()
        raise


def _after_fork() -> None:
    global _stack_size_lock
    _stack_size_lock = threading.Lock()
    _idle.clear()
    own_threads.clear()


on_fork(_after_fork)
