"""Queues, kernel objects and buffers: all of a plan's dealings with pyopencl."""

from __future__ import annotations

import ctypes
import math
import struct
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyopencl

from magickcl.addresses import address_of, array_at
from magickcl.engine.arguments import Packed
from magickcl.engine.plan import Plan
from magickcl.engine.source import Code
from magickcl.engine.stages import Stage
from magickcl.engine.tiling import Launch
from magickcl.errors import DeviceError
from magickcl.runtime import gate
from magickcl.runtime.compile_log import describe_errors
from magickcl.runtime.context import MOST_PROGRAMS, Context
from magickcl.runtime.memory import Block, Pool, host_block
from magickcl.spec import Array, Rect, Spec

_FLAGS = pyopencl.mem_flags
_IN_PLACE = _FLAGS.READ_WRITE | _FLAGS.USE_HOST_PTR
_FRAME = struct.Struct("2q6i")  # `frame` in cl_programs/engine/frames.cl
_STATUS = pyopencl.event_info.COMMAND_EXECUTION_STATUS
_MOST_LOOKS = 1000  # about a tenth of a millisecond
_MOST_IDLE_STREAMS = 16
_MOST_TABLES, _MOST_TABLE_BYTES = 64, 32 << 20
_MOST_KEPT_SCRATCH = 64 << 20
_CALLS_A_MARKER = 32


class View(NamedTuple):
    """A buffer that holds a window of an image."""

    buffer: Any
    frame: bytes

    @classmethod
    def of(cls, buffer: Any, pitch: int, window: Rect, image: Spec, offset: int = 0) -> View:
        return cls(buffer, _FRAME.pack(offset, pitch, *window, image.width, image.height))


class Resources:
    """The pools and streams of one context."""

    def __init__(self, context: Context) -> None:
        self.context = context
        spare = min(context.cl_device.global_mem_size // 16, 4 << 30)
        self.device_memory = Pool(self._device_block, spare)
        self.host_memory = Pool(self._host_block, 128 << 20)
        self.pinned_memory = Pool(self._pinned_block, 512 << 20)
        # Work on resident images is not waited for. It all goes through one queue, with a pool of its own,
        # so a block that is given back can be used again at once.
        self.resident_memory = Pool(self._device_block, spare)
        self.resident_stream = Stream(self)
        self.resident_lock = threading.Lock()
        self._mapping_queue = context.new_queue()  # on a shared one, mapping would wait for others' kernels
        self._unmarked_calls = 0
        self._marker: pyopencl.Event | None = None
        self._idle: list[Stream] = []
        #: See runtime/replay.py.
        self.replays: dict[Plan, Any] = {}
        self.relaunches: dict[Plan, Any] = {}

    @property
    def pools(self) -> tuple[Pool, ...]:
        return self.device_memory, self.host_memory, self.pinned_memory, self.resident_memory

    def pace_resident_work(self) -> None:
        """Keeps a caller from running far ahead of the device: queued work takes memory, and holds up fork and exit."""
        self._unmarked_calls += 1
        if self._unmarked_calls >= _CALLS_A_MARKER:
            earlier, self._unmarked_calls = self._marker, 0
            self._marker = pyopencl.enqueue_marker(self.resident_stream.queue)
            if earlier:
                earlier.wait()

    def wait_for_resident_work(self) -> None:
        """Only what is queued by now. PoCL's `finish` never returns while another thread keeps the queue fed."""
        pyopencl.enqueue_marker(self.resident_stream.queue).wait()

    def take_stream(self) -> Stream:
        try:
            return self._idle.pop()
        except IndexError:
            return Stream(self)

    def give_stream(self, stream: Stream) -> None:
        if len(self._idle) < _MOST_IDLE_STREAMS:
            self._idle.append(stream)

    def _device_block(self, size: int) -> Block:
        return Block(size, pyopencl.Buffer(self.context.cl, _FLAGS.READ_WRITE, size))

    def _host_block(self, size: int) -> Block:
        block = host_block(size)
        block.buffer = pyopencl.Buffer(self.context.cl, _IN_PLACE, 0, block.array)
        return block

    def _pinned_block(self, size: int) -> Block:
        buffer = pyopencl.Buffer(self.context.cl, _FLAGS.READ_WRITE | _FLAGS.ALLOC_HOST_PTR, size)
        map_buffer: Any = pyopencl.enqueue_map_buffer  # its stub doesn't match what it returns
        access = pyopencl.map_flags.READ | pyopencl.map_flags.WRITE
        array, _ = map_buffer(self._mapping_queue, buffer, access, 0, (size,), np.uint8)
        return Block(size, buffer, array)

    def in_place(self, rows: Array, window: Rect, image: Spec) -> View:
        """A CPU's view of part of an array whose rows are each contiguous. The caller keeps the array alive."""
        pitch, first = rows.strides[0], address_of(rows)
        reach = (window.height - 1) * pitch
        # Some runtimes copy a buffer that isn't aligned. Starting earlier stays within the same page.
        start = (first + min(0, reach)) & -128
        size = first + max(0, reach) + rows[0].nbytes - start
        buffer = pyopencl.Buffer(self.context.cl, _IN_PLACE, 0, array_at(start, (size,)))
        return View.of(buffer, pitch, window, image, first - start)


def watch(event: Any) -> None:
    """Waits briefly for a CPU's kernel without sleeping, since waking again takes longer than a small one."""
    for _ in range(_MOST_LOOKS):
        if event.get_info(_STATUS) <= 0:
            return


def scratch_block(context: Context, size: int) -> Block:
    block = host_block(size)
    # The block counter starts at zero, and stray denormals would slow the lanes that are thrown away.
    block.array[:] = 0
    block.buffer = pyopencl.Buffer(context.cl, _IN_PLACE, 0, block.array)
    return block


def bind(kernel: Any, launch: Launch, views: Mapping[Stage, View], packed: Packed, tables: Any, scratch: Any) -> None:
    """Sets the arguments of `run` in cl_programs/engine/launch.cl."""
    out, frames = views[launch.kernel.root]
    if launch.corner:
        fields = _FRAME.unpack(frames)
        frames = _FRAME.pack(*fields[:2], *launch.corner, *fields[4:])
    kernel.set_arg(0, tables)
    kernel.set_arg(1, out)
    number = 2
    for stage in launch.kernel.buffers:
        buffer, frame = views[stage]
        kernel.set_arg(number, buffer)
        frames += frame
        number += 1
    # set_arg() takes eighty times as long over bytes, trying other types first.
    kernel._set_arg_buf(number, launch.head + frames + packed.direct)
    if scratch:
        kernel.set_arg(number + 1, scratch)


class Stream:
    """A queue and its own kernel objects, for one thread at a time."""

    def __init__(self, resources: Resources) -> None:
        self._context = resources.context
        self.queue = self._context.new_queue()
        self.last_launch: Any = None  # its event
        self._kernels: dict[Code, Any] = {}
        self._tables: dict[Packed | None, Any] = {}
        self._scratch = Block(0)
        # Dropping a transfer's event waits for it, so they are kept until the queue is done.
        self._transfers: list[Any] = []

    def launch(self, launch: Launch, views: Mapping[Stage, View], packed: Packed, workspace: Any) -> None:
        code = launch.code
        kernel = self._kernels.get(code)
        if kernel is None:
            if len(self._kernels) >= MOST_PROGRAMS:
                del self._kernels[next(iter(self._kernels))]
            kernel = self._kernels[code] = self.new_kernel(launch)
        scratch = self._scratch_of(launch.scratch) if launch.scratch else launch.workspace and workspace
        bind(kernel, launch, views, packed, self.tables(packed), scratch)
        self.last_launch = self.enqueue(kernel, launch)
        if launch.long:
            self.queue.finish()  # lets Ctrl-C in

    def enqueue(self, kernel: Any, launch: Launch) -> Any:
        return pyopencl.enqueue_nd_range_kernel(self.queue, kernel, launch.global_size, launch.group)

    def new_kernel(self, launch: Launch) -> Any:
        step = launch.kernel
        try:
            program = self._context.build(launch.code.text, launch.code.options)
        except DeviceError as error:
            if step.snippets and (complaint := describe_errors(str(error), step.snippets, launch.code.text)):
                raise ValueError(f"the kernel's code does not compile:\n{complaint}") from None
            raise
        return pyopencl.Kernel(program, "run")

    def tables(self, packed: Packed) -> Any:
        """The buffer of a kernel's tables. Each stream has its own, since queues that share one take turns."""
        key = packed if packed.tables else None
        buffer = self._tables.get(key)
        if buffer is None:
            kept = self._tables
            while len(kept) > _MOST_TABLES or sum(len(one.tables) for one in kept if one) > _MOST_TABLE_BYTES:
                del kept[next(iter(kept))]
            flags = _FLAGS.READ_ONLY | _FLAGS.COPY_HOST_PTR
            buffer = kept[key] = pyopencl.Buffer(self._context.cl, flags, 0, packed.tables or bytes(64))
        return buffer

    def _scratch_of(self, size: int) -> Any:
        if self._scratch.size < size:
            self._transfers.append(self._scratch)  # earlier launches may still be using it
            self._scratch = scratch_block(self._context, size)
        return self._scratch.buffer

    def copy(self, to: Any, source: Any) -> None:
        """Start a transfer between a buffer and pinned bytes."""
        self._transfers.append(pyopencl.enqueue_copy(self.queue, to, source, is_blocking=False))

    def tidy(self) -> None:
        """Call after `queue.finish()`. That is not done here, because Ctrl-C can stop a Python call as it starts."""
        self._transfers.clear()
        if self._scratch.size > _MOST_KEPT_SCRATCH:
            self._scratch = Block(0)


_resources: dict[Context, Resources] = {}


def resources_of(context: Context) -> Resources:
    return _resources.get(context) or _resources.setdefault(context, Resources(context))


def _keep_the_parents() -> None:
    """A forked child must never release what belongs to its parent."""
    for resources in _resources.values():
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(resources))
        for pool in resources.pools:
            pool.idle_limit, pool.lock = math.inf, threading.RLock()


gate.on_fork(_keep_the_parents)
