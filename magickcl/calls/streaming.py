"""`Operation.map`: many images through one operation, a few at a time."""

from __future__ import annotations

import _thread
import atexit
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from magickcl.calls import dispatch
from magickcl.errors import DeviceError
from magickcl.runtime.devices import Device, gpu_sharers, selection, use
from magickcl.runtime.remedies import AFTER_FORK
from magickcl.runtime.workers import Cancellation

if TYPE_CHECKING:
    from magickcl.ops.base import Operation

_IN_FLIGHT = 3


def stream(operation: Operation, images: Iterable[Any]) -> Iterator[Any]:
    # The device is the one chosen at the call, not at the first step of the iterator.
    device, is_fixed = selection()
    return _results(operation, iter(images), device if is_fixed else None)


def _results(operation: Operation, images: Iterator[Any], device: Device | None) -> Iterator[Any]:
    # A CPU has no transfers to hide, and one image already takes every core. So images go one at a time,
    # until one shows that it went to a GPU: only there is an image read before the call ends.
    on_gpu = [True] if device and not device.target.works_in_place else []
    for image in () if on_gpu else images:
        with use(device):
            result = dispatch.apply(operation, image, lambda: on_gpu.append(True))
        yield result
        if on_gpu:
            break
    if not on_gpu:
        return
    process = os.getpid()
    for result in _overlapped(operation, images, device):
        yield result
        if os.getpid() != process:  # the threads that owe the next results are gone
            raise DeviceError(f"A map that the parent process began can't go on after a fork. {AFTER_FORK}")


def _overlapped(operation: Operation, images: Iterator[Any], device: Device | None) -> Iterator[Any]:
    shared = device and device.restricted(memory=device.target.memory // _IN_FLIGHT)

    def apply(image: Any, read: SimpleQueue[None]) -> Any:
        gpu_sharers.set(_IN_FLIGHT)  # in one of the pool's threads
        try:
            with use(shared):
                return dispatch.apply(operation, image, lambda: read.put(None))
        finally:
            read.put(None)

    pending: deque[Callable[[], Any]] = deque()
    failure, pool = None, _Pool()
    try:
        while True:
            try:
                image = next(images)
            except StopIteration:
                break
            except Exception as error:
                failure = error  # the images before the one that failed to arrive still get their results
                break
            read: SimpleQueue[None] = SimpleQueue()
            pending.append(pool.begin(partial(apply, image, read)))
            # A source may refill one buffer for every frame, so this one is copied out before we go on.
            read.get()
            if len(pending) == _IN_FLIGHT:
                yield pending.popleft()()
        while pending:
            yield pending.popleft()()
        if failure:
            raise failure
        pool.close()
    except BaseException:
        pool.close()  # again, if it was the first close that Ctrl-C ended
        raise


class _Pool:
    """Not a ThreadPoolExecutor, whose locks are taken in Python: a Ctrl-C there would hang its threads and us."""

    def __init__(self) -> None:
        self._tasks: SimpleQueue[tuple[Callable[[], Any], SimpleQueue[Any]] | None] = SimpleQueue()
        self._working: list[threading.RLock] = []
        self._process = os.getpid()
        self._calls = Cancellation()

    def begin(self, task: Callable[[], Any]) -> Callable[[], Any]:
        """Returns a function that waits for the task's result."""
        if len(self._working) < _IN_FLIGHT:
            atexit.register(self._wait)  # before ImageMagick, which a task may be using, shuts down
            self._working.append(lock := threading.RLock())
            _thread.start_new_thread(self._serve, (lock,))  # Thread.start takes such a lock too
        outcome: SimpleQueue[Any] = SimpleQueue()
        self._tasks.put((task, outcome))
        return partial(_result_in, outcome)

    def close(self) -> None:
        """When this returns, no task is running and none will."""
        self._calls.cancelled = True
        self._tasks.put(None)
        self._wait()
        atexit.unregister(self._wait)

    def _serve(self, working: threading.RLock) -> None:
        for task, outcome in iter(self._tasks.get, None):
            with working:
                try:
                    outcome.put(None if self._calls.cancelled else self._calls.run(task))
                except BaseException as error:
                    outcome.put(error)
            del task, outcome  # which hold images
        self._tasks.put(None)  # for the next thread

    def _wait(self) -> None:
        if os.getpid() == self._process and not sys.is_finalizing():  # or the threads are gone
            for lock in self._working:
                with lock:
                    pass


def _result_in(outcome: SimpleQueue[Any]) -> Any:
    if isinstance(result := outcome.get(), BaseException):
        raise result
    return result
