"""The one pool of Python threads. It runs tiles, builds, `map`'s images, a command's files and interruptible waits."""

from __future__ import annotations

import _thread
import atexit
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar, copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
#: Where tasks put their result or their exception as they end.
Outcomes = SimpleQueue[tuple[Any, BaseException | None]]

#: Drivers' compilers and users' kernels may need this much, whatever `ulimit -s` says.
STACK_BYTES = 16 << 20
#: How often a wait looks for signals and cancellation.
POLL_SECONDS = 0.05
_MAX_IDLE = 16

_idle: list[SimpleQueue[Callable[[], None]]] = []
_stack_size_lock = threading.Lock()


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
    """Raised in work whose result is no longer wanted."""


class Cancellation:
    """Passes a signal, which only the main thread gets, on to the work that `run` calls in other threads."""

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

    ThreadPoolExecutor and Thread take their locks in Python code, where a Ctrl-C can leave one held for good.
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
    while True:
        tasks.get()()
        if len(_idle) >= _MAX_IDLE:
            return
        _idle.append(tasks)


def _report(work: Callable[[], object], outcomes: Outcomes) -> None:
    try:
        outcomes.put((work(), None))
    except BaseException as error:
        outcomes.put((None, error))


def next_result(outcomes: Outcomes) -> Any:
    """Wait for a task to end, and return or raise what it did. A signal or a cancellation ends the wait."""
    while True:
        with suppress(Empty):
            result, error = outcomes.get(timeout=POLL_SECONDS)
            break
        raise_if_cancelled()
    if error:
        raise error
    return result


def in_background(work: Callable[[], T]) -> T:
    """Call `work` on a large stack. A signal or a cancellation ends the wait, but not the work."""
    outcomes = Outcomes()
    return next_result(outcomes) if _begin(partial(_report, work, outcomes)) else work()


class TaskGroup:
    """Tasks that are cancelled together. Each starts at once, with a copy of the caller's context variables."""

    def __init__(self) -> None:
        self._scope = Cancellation()
        # A task holds its lock as it runs. The garbage collector may close the group from within a task.
        self._locks: set[threading.RLock] = set()
        self._process = os.getpid()
        self._holds_exit = False

    def begin(self, task: Callable[[], object]) -> bool:
        """`task` must not raise. False if no thread could be started."""
        self._locks.add(lock := threading.RLock())
        return _begin(partial(copy_context().run, self._run, task, lock))

    def submit(self, work: Callable[[], object], outcomes: Outcomes) -> None:
        """For work that goes on after its caller returns or yields. Until `close`, the interpreter's exit waits."""
        if not self._holds_exit:
            self._holds_exit = True
            atexit.register(self.wait)  # only now, so that it runs before Wand's handler shuts ImageMagick down
        if not self.begin(task := partial(_report, work, outcomes)):
            copy_context().run(task)

    def wait(self) -> None:
        """For the tasks that are running."""
        if os.getpid() == self._process and not sys.is_finalizing():  # otherwise the threads are gone
            for lock in self._locks.copy():
                with lock:
                    pass

    def close(self) -> None:
        """When this returns, no task is running and none will."""
        self._scope.cancelled = True
        self.wait()
        atexit.unregister(self.wait)

    def _run(self, task: Callable[[], object], lock: threading.RLock) -> None:
        with lock:
            if not self._scope.cancelled:
                self._scope.run(task)
        self._locks.remove(lock)


def share(work: Callable[[T], object], items: Sequence[T], workers: int) -> None:
    """Call `work` on each item, in this thread and others. When this returns or raises, all have stopped."""
    pending = deque(items)
    errors: list[BaseException] = []
    helpers = TaskGroup()

    def drain() -> None:
        while True:
            raise_if_cancelled()
            try:
                item = pending.popleft()
            except IndexError:
                return
            work(item)

    def assist() -> None:
        try:
            drain()
        except BaseException as error:
            pending.clear()
            errors.append(error)

    try:
        for _ in range(workers - 1):
            helpers.begin(assist)
        drain()
        helpers.wait()
        if errors:
            raise errors[0]
    except BaseException:
        helpers.close()
        errors.clear()
        raise


def _after_fork() -> None:
    global _stack_size_lock
    _stack_size_lock = threading.Lock()
    _idle.clear()


on_fork(_after_fork)
