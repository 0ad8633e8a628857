"""All that the engine asks of a device: allocate, compile, launch and wait. native/ and opencl/ implement it."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, Protocol, TypeAlias

from magickcl.engine.source import Code
from magickcl.engine.tiling import Launch
from magickcl.lru import LRU
from magickcl.runtime.memory import Block
from magickcl.runtime.settings import thread_limit
from magickcl.runtime.workers import share

MAX_PROGRAMS = 256

#: Each back end has types of its own for these.
Buffer: TypeAlias = Any
Program: TypeAlias = Any


class Event(Protocol):
    def wait(self) -> object: ...


class Queue(ABC):
    """Runs work in order, for one thread at a time."""

    #: Waits until all that was started has ended. It must not be Python code, which Ctrl-C can stop as it starts.
    finish: Callable[[], object]

    @abstractmethod
    def launch(self, program: Program, launch: Launch, buffers: Sequence[Buffer], record: bytes) -> None:
        """Start `run` of cl_programs/engine/launch.cl. `record` is its `launch`."""

    def copy(self, to: Any, source: Any) -> Event:
        """Start a transfer between a buffer and pinned bytes. Keep the event until `finish`: dropping it waits."""
        raise NotImplementedError("this device has no memory of its own")

    def submit(self) -> Event:
        """Hand the launches to the device without waiting. The event is the end of the last one."""
        raise NotImplementedError("this device finishes each launch at once")


class Context(ABC):
    """An open device, which all threads share. Hold `busy` around everything but `programs`."""

    def __init__(self) -> None:
        self.busy: AbstractContextManager[None] = nullcontext()
        self.builds = 0
        #: How much of the device's own memory a pool may keep idle.
        self.spare_bytes = 0
        self._programs: LRU[Code, Program] = LRU(MAX_PROGRAMS)
        self._building: dict[Code, threading.Lock] = {}

    @abstractmethod
    def allocate(self, size: int) -> Block:
        """Memory for kernels."""

    @abstractmethod
    def allocate_host(self, size: int) -> Block:
        """Host memory that a CPU's kernels can use too."""

    def allocate_pinned(self, size: int) -> Block:
        """Host memory for `Queue.copy`."""
        raise NotImplementedError("this device has no memory of its own")

    @abstractmethod
    def constant(self, data: bytes) -> Block:
        """Memory for kernels that holds `data`."""

    @abstractmethod
    def borrow(self, address: int, size: int) -> tuple[Buffer, int]:
        """On a CPU: a buffer over memory that the caller keeps alive, and where in it `address` lies."""

    @abstractmethod
    def compile(self, code: Code) -> Program:
        """Raises BuildError with the compiler's log."""

    @abstractmethod
    def new_queue(self) -> Queue: ...

    def programs(self, codes: Collection[Code]) -> dict[Code, Program]:
        """The built programs. Those that are missing are built side by side."""
        found = {code: self._programs.get(code) for code in codes}
        if missing := [code for code, program in found.items() if program is None]:
            tasks = [partial(self._build, code, found) for code in missing] + self._companions()
            share(lambda task: task(), tasks, min(len(tasks), thread_limit()))
        return found

    def _companions(self) -> list[Callable[[], object]]:
        """What else must be built before a program can run."""
        return []

    def _build(self, code: Code, found: dict[Code, Program]) -> None:
        """Only threads that want the same program wait for each other."""
        try:
            with self._building.setdefault(code, threading.Lock()):
                program = self._programs.get(code)
                if program is None:
                    program = self._programs.put(code, self.compile(code))
                    self.builds += 1
                found[code] = program
        finally:
            self._building.pop(code, None)
