"""`Operation.map`: many images through one operation, a few at a time."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from queue import SimpleQueue
from typing import Any

from magickcl.calls import dispatch
from magickcl.calls.recipe import Recipe
from magickcl.errors import DeviceError
from magickcl.runtime.devices import Device, gpu_sharers, selection, use
from magickcl.runtime.remedies import AFTER_FORK
from magickcl.runtime.workers import Outcomes, TaskGroup, next_result

_IN_FLIGHT = 3


def stream(operation: Recipe, images: Iterable[Any]) -> Iterator[Any]:
    # The device is the one chosen at the call, not at the first step of the iterator.
    device, is_fixed = selection()
    return _results(operation, iter(images), device if is_fixed else None)


def _results(operation: Recipe, images: Iterator[Any], device: Device | None) -> Iterator[Any]:
    # A CPU has no transfers to hide, and one image already takes every core. So images go one at a time
    # until one is placed on a GPU, which is the only device that calls back when it has read its input.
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


def _overlapped(operation: Recipe, images: Iterator[Any], device: Device | None) -> Iterator[Any]:
    shared = device and device.restricted(memory=device.target.memory // _IN_FLIGHT)

    def apply(image: Any, read: SimpleQueue[None]) -> Any:
        gpu_sharers.set(_IN_FLIGHT)
        try:
            with use(shared):
                return dispatch.apply(operation, image, lambda: read.put(None))
        finally:
            read.put(None)

    pending: deque[Outcomes] = deque()
    failure, tasks = None, TaskGroup()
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
            pending.append(Outcomes())
            tasks.submit(partial(apply, image, read), pending[-1])
            # A source may refill one buffer for every frame, so this one is copied out before we go on.
            read.get()
            if len(pending) == _IN_FLIGHT:
                yield next_result(pending.popleft())
        while pending:
            yield next_result(pending.popleft())
        if failure:
            raise failure
        tasks.close()
    except BaseException:
        tasks.close()  # again, if it was the first close that Ctrl-C ended
        raise
