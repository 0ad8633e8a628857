"""`Operation.map`: many images through one operation, a few at a time."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from magickcl import dispatch
from magickcl.errors import DeviceError
from magickcl.runtime.devices import Device, current, use
from magickcl.runtime.remedies import AFTER_FORK

if TYPE_CHECKING:
    from magickcl.ops.base import Operation

_IN_FLIGHT = 3


def stream(operation: Operation, images: Iterable[Any]) -> Iterator[Any]:
    # The device is the one chosen at the call, not at the first step of the iterator.
    return _results(operation, iter(images), current())


def _results(operation: Operation, images: Iterator[Any], device: Device) -> Iterator[Any]:
    if device.target.works_in_place:
        # A CPU has no transfers to hide, and one image already takes every core.
        for image in images:
            with use(device):
                result = operation.apply(image)
            yield result
        return
    process = os.getpid()
    for result in _overlapped(operation, images, device):
        yield result
        if os.getpid() != process:  # the threads that owe the next results are gone
            raise DeviceError(f"A map that the parent process began can't go on after a fork. {AFTER_FORK}")


def _overlapped(operation: Operation, images: Iterator[Any], device: Device) -> Iterator[Any]:
    shared = device.restricted(memory=device.target.memory // _IN_FLIGHT)

    def apply(image: Any, read: SimpleQueue[None]) -> Any:
        try:
            with use(shared):
                return dispatch.apply(operation, image, lambda: read.put(None))
        finally:
            read.put(None)

    pending: deque[Future[Any]] = deque()
    with ThreadPoolExecutor(_IN_FLIGHT, thread_name_prefix="magickcl-map") as pool:
        while True:
            try:
                image = next(images)
            except StopIteration:
                break
            except Exception as error:
                # The images before the one that failed to arrive still get their results.
                pending.append(Future())
                pending[-1].set_exception(error)
                break
            read: SimpleQueue[None] = SimpleQueue()
            pending.append(pool.submit(apply, image, read))
            # A source may refill one buffer for every frame, so this one is copied out before we go on.
            read.get()
            if len(pending) == _IN_FLIGHT:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
