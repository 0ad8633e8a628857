"""An open device: its OpenCL context, its built programs, and the guard around their use."""

from __future__ import annotations

import ctypes
import sys
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from types import TracebackType

import pyopencl

from magickcl.errors import DeviceError, OutOfDeviceMemory
from magickcl.runtime import gate
from magickcl.runtime.remedies import AFTER_FORK
from magickcl.runtime.stacks import on_large_stack, stack_bytes
from magickcl.runtime.turns import Turns

MOST_PROGRAMS = 256
_LEAST_STACK_BYTES = 1_000_000
_OUT_OF_MEMORY = (
    pyopencl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
    pyopencl.status_code.OUT_OF_HOST_MEMORY,
    pyopencl.status_code.OUT_OF_RESOURCES,
    pyopencl.status_code.INVALID_BUFFER_SIZE,
)


class Busy:
    """Held around every use of OpenCL, by any number of threads, and never across a `yield`.

    The function that enters it must also leave it: use a plain `with`.

    Fork and exit wait until nobody holds it. pyopencl's errors leave it as DeviceError.
    """

    def __init__(self, name: str, runs_in_caller: bool) -> None:
        self._name = name
        # PoCL's single-threaded device compiles and runs on the caller's stack, with shared scratch space.
        self._turn = Turns() if runs_in_caller else None
        self.inherited = False

    def __enter__(self) -> None:
        if self.inherited:
            raise DeviceError(
                f"What the parent process left on {self._name} can't be used after a fork. "
                f"Upload it again in the child. {AFTER_FORK}"
            )
        if self._turn and stack_bytes() < _LEAST_STACK_BYTES:
            raise DeviceError(
                f"{self._name} runs kernels in the calling thread, whose stack is too small. "
                "Allow at least 1 MiB, with threading.stack_size() or ulimit -s."
            )
        gate.enter(sys._getframe(1))
        if self._turn:
            self._turn.take(sys._getframe(1))

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._turn:
            self._turn.give_back(sys._getframe(1))
        gate.leave(sys._getframe(1))
        # A CPU's buffers come from NumPy, which raises Python's own MemoryError.
        if isinstance(error, (pyopencl.Error, MemoryError)):
            # An error that pyopencl raises from Python carries only text, and asking for its code fails.
            if isinstance(error, (pyopencl.MemoryError, MemoryError)) or getattr(error, "code", None) in _OUT_OF_MEMORY:
                raise OutOfDeviceMemory(
                    f"{self._name} is out of memory ({error}). MAGICKCL_MEMORY sets a smaller budget."
                ) from error
            raise DeviceError(f"OpenCL failed on {self._name}: {error}") from error


class _Queue(pyopencl.CommandQueue):
    """A queue that can be referred to weakly."""


class Context:
    """What all threads share of one device. Hold `busy` while using any of it."""

    def __init__(
        self,
        device: pyopencl.Device,
        *,
        runs_in_caller: bool = False,
        around_build: Callable[[str], AbstractContextManager[None]] = lambda key: nullcontext(),
    ) -> None:
        self._around_build = around_build
        self._name = device.name.strip()
        self.busy = Busy(self._name, runs_in_caller)
        self.runs_in_caller = runs_in_caller
        self.builds = 0
        self._programs: OrderedDict[tuple[str, tuple[str, ...]], pyopencl.Program] = OrderedDict()
        self._build_lock = threading.Lock()
        self._queues: weakref.WeakSet[_Queue] = weakref.WeakSet()
        self.cl_device = device
        with self.busy:
            self.cl = on_large_stack(lambda: pyopencl.Context([device]))

    def build(self, source: str, options: tuple[str, ...] = ()) -> pyopencl.Program:
        """The built program. PoCL counts warnings aloud on stderr unless `options` has "-w"."""
        key = (source, options)
        with suppress(KeyError):  # a hit doesn't wait for another thread's build
            self._programs.move_to_end(key)
            return self._programs[key]
        with self._build_lock:
            program = self._programs.get(key)
            if program is None:
                with self._around_build("\n".join((*options, source))):
                    program = self._programs[key] = on_large_stack(lambda: self._compile(source, options))
                self.builds += 1
                if len(self._programs) > MOST_PROGRAMS:
                    self._programs.popitem(last=False)
            return program

    def _compile(self, source: str, options: tuple[str, ...]) -> pyopencl.Program:
        # Program.build would add options of its own, and turn the log into a warning.
        program = pyopencl._cl._Program(self.cl, source)
        try:
            program._build(options=" ".join(options).encode(), devices=None)
        except pyopencl.Error as error:
            log = program.get_build_info(self.cl_device, pyopencl.program_build_info.LOG)
            raise DeviceError(f"A kernel did not build on {self._name} ({error}):\n{log}") from None
        return pyopencl.Program(program)

    def new_queue(self) -> pyopencl.CommandQueue:
        """An in-order queue that fork and exit wait for, so work may stay in it after `busy` is let go."""
        queue = _Queue(self.cl, self.cl_device)
        self._queues.add(queue)
        return queue

    def finish(self) -> None:
        """Wait for every queue that `new_queue` made."""
        for queue in list(self._queues):
            with suppress(pyopencl.Error):
                queue.finish()

    def abandon(self) -> None:
        """In a forked child: refuse all further use, and never release what belongs to the parent."""
        self.busy.inherited = True
        ctypes.pythonapi.Py_IncRef(ctypes.py_object((self, list(self._queues))))
