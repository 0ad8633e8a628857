"""An open OpenCL device: its buffers, programs and queues, and the guard around their use."""

from __future__ import annotations

import ctypes
import sys
import threading
import warnings
import weakref
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from types import TracebackType
from typing import Any

import numpy as np
import pyopencl

from magickcl.addresses import array_at
from magickcl.engine.groups import MIN_GROUP
from magickcl.engine.source import Code
from magickcl.engine.tiling import Launch
from magickcl.errors import BuildError, DeviceError, OutOfDeviceMemory
from magickcl.runtime.interface import Context, Event, Queue
from magickcl.runtime.memory import Block, host_block
from magickcl.runtime.opencl import gate
from magickcl.runtime.opencl.building import build
from magickcl.runtime.opencl.survey import is_oclgrind
from magickcl.runtime.remedies import AFTER_FORK
from magickcl.runtime.workers import in_background

_FLAGS = pyopencl.mem_flags
_IN_PLACE = _FLAGS.READ_WRITE | _FLAGS.USE_HOST_PTR
_QUIET = ("ignore", None, pyopencl.CompilerWarning, None, 0)
_OUT_OF_MEMORY = (
    pyopencl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
    pyopencl.status_code.OUT_OF_HOST_MEMORY,
    pyopencl.status_code.OUT_OF_RESOURCES,
    pyopencl.status_code.INVALID_BUFFER_SIZE,
)


class Busy:
    """Held around every use of OpenCL, by any number of threads, and never across a `yield`.

    The function that enters it must also leave it: use a plain `with`.

    Fork and exit wait until nobody holds it. It turns pyopencl's errors into DeviceError.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self.inherited = False

    def __enter__(self) -> None:
        if self.inherited:
            raise DeviceError(
                f"What the parent process left on {self._name} can't be used after a fork. "
                f"Upload it again in the child. {AFTER_FORK}"
            )
        gate.enter(sys._getframe(1))

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        gate.leave(sys._getframe(1))
        # A CPU's buffers come from NumPy, which raises Python's own MemoryError.
        if isinstance(error, (pyopencl.Error, MemoryError)):
            # An error that pyopencl raises from Python carries only text, and asking for its code fails.
            if isinstance(error, (pyopencl.MemoryError, MemoryError)) or getattr(error, "code", None) in _OUT_OF_MEMORY:
                raise OutOfDeviceMemory(
                    f"{self._name} is out of memory ({error}). MAGICKCL_MEMORY sets a smaller budget."
                ) from error
            raise DeviceError(f"OpenCL failed on {self._name}: {error}") from error


# pyopencl writes Python code for each kernel object, and warns if two threads do so at once.
_making_kernels = threading.Lock()


class Program:
    """A built program. All queues share its kernel objects, which are slow to make. Hold `lock` while using one."""

    def __init__(self, program: pyopencl.Program) -> None:
        self.cl = program
        self.lock = threading.Lock()
        self.kernels: dict[str, pyopencl.Kernel] = {}
        self.checked_group = (1, 1)

    def kernel(self, name: str, argument_types: Sequence[Any] = ()) -> pyopencl.Kernel:
        if name not in self.kernels:
            with _making_kernels:
                kernel = pyopencl.Kernel(self.cl, name)
                if argument_types:
                    kernel.set_scalar_arg_dtypes(argument_types)
                self.kernels[name] = kernel
        return self.kernels[name]


class _Queue(Queue):
    def __init__(self, context: OpenCLContext) -> None:
        self._cl = pyopencl.CommandQueue(context.cl, context.cl_device)
        self.finish = self._cl.finish

    def launch(self, program: Program, launch: Launch, buffers: Sequence[Any], record: bytes) -> None:
        with program.lock:
            # Unless it is told that the record is plain bytes, pyopencl takes 6 µs to find that out.
            run = program.kernels.get("run") or program.kernel("run", [f"V{len(record)}", *[None] * len(buffers)])
            if launch.group != program.checked_group:
                self._check_group(run, launch.group)
                program.checked_group = launch.group
            run.set_args(record, *buffers)
            self._last = pyopencl.enqueue_nd_range_kernel(self._cl, run, launch.global_size, launch.group)
        if launch.long:
            self._cl.finish()  # lets Ctrl-C in

    def _check_group(self, kernel: pyopencl.Kernel, group: tuple[int, int]) -> None:
        """A kernel that needs many registers may be allowed fewer work-items than the device's limit."""
        device, needed = self._cl.device, group[0] * group[1]
        allowed = kernel.get_work_group_info(pyopencl.kernel_work_group_info.WORK_GROUP_SIZE, device)
        if allowed < needed:
            smaller = f", or the device's restricted(max_group={allowed})" if allowed >= MIN_GROUP else ""
            raise DeviceError(
                f"{device.name.strip()} allows this kernel {allowed} work-items in a group, and it needs {needed}. "
                f"Use the CPU{smaller}."
            )

    def copy(self, to: Any, source: Any) -> Event:
        return pyopencl.enqueue_copy(self._cl, to, source, is_blocking=False)

    def submit(self) -> Event:
        self._cl.flush()
        return self._last


class OpenCLContext(Context):
    busy: Busy

    def __init__(self, device: pyopencl.Device) -> None:
        """Call it on a large stack: drivers may compile as they start."""
        super().__init__()
        self.cl_device, self._name = device, device.name.strip()
        self.busy = Busy(self._name)
        self.spare_bytes = min(device.global_mem_size // 16, 4 << 30)
        # Oclgrind's compiler crashes if two threads use it.
        self._compiler = threading.Lock() if is_oclgrind(device) else nullcontext()
        self._queues: weakref.WeakSet[Queue] = weakref.WeakSet()
        with self.busy:
            self.cl = pyopencl.Context([device])
            # On a shared queue, mapping would wait for others' kernels.
            self._mapping_queue = pyopencl.CommandQueue(self.cl, device)

    def allocate(self, size: int) -> Block:
        return Block(size, pyopencl.Buffer(self.cl, _FLAGS.READ_WRITE, size))

    def allocate_host(self, size: int) -> Block:
        block = host_block(size)
        block.buffer = pyopencl.Buffer(self.cl, _IN_PLACE, 0, block.array)
        return block

    def allocate_pinned(self, size: int) -> Block:
        buffer = pyopencl.Buffer(self.cl, _FLAGS.READ_WRITE | _FLAGS.ALLOC_HOST_PTR, size)
        map_buffer: Any = pyopencl.enqueue_map_buffer  # its stub doesn't match what it returns
        access = pyopencl.map_flags.READ | pyopencl.map_flags.WRITE
        array, _ = map_buffer(self._mapping_queue, buffer, access, 0, (size,), np.uint8)
        return Block(size, buffer, array)

    def constant(self, data: bytes) -> Block:
        return Block(len(data), pyopencl.Buffer(self.cl, _FLAGS.READ_ONLY | _FLAGS.COPY_HOST_PTR, 0, data))

    def borrow(self, address: int, size: int) -> tuple[pyopencl.Buffer, int]:
        # Some runtimes copy a buffer that isn't aligned. Starting earlier stays within the same page.
        offset = address % 128
        return pyopencl.Buffer(self.cl, _IN_PLACE, 0, array_at(address - offset, (offset + size,))), offset

    def compile(self, code: Code) -> Program:
        """A driver's compiler can't be stopped, and overflows a small stack. So it gets a thread of its own."""
        return in_background(lambda: self._compile(code))

    def _compile(self, code: Code) -> Program:
        with self.busy, self._compiler:
            # pyopencl turns any log into a warning. catch_warnings would disturb other threads.
            filters: Any = warnings.filters
            filters.insert(0, _QUIET)
            try:
                return Program(build(self.cl, self.cl_device, code))
            except pyopencl.Error as error:
                if getattr(error, "code", None) in _OUT_OF_MEMORY:
                    raise
                raise BuildError(self._name, str(error), code.text) from None
            finally:
                with suppress(ValueError):
                    filters.remove(_QUIET)

    def new_queue(self) -> Queue:
        """Fork and exit wait for it, so work may stay in it after `busy` is released."""
        self._queues.add(queue := _Queue(self))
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
