"""The built-in CPU device. Its buffers are addresses, and a launch has ended when it returns."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

from magickcl.addresses import address_of
from magickcl.engine.source import Code
from magickcl.engine.tiling import Launch
from magickcl.errors import OutOfDeviceMemory
from magickcl.runtime import workers
from magickcl.runtime.interface import Context, Queue
from magickcl.runtime.memory import Block, host_block
from magickcl.runtime.native.libraries import Loaded, load
from magickcl.runtime.native.pool import thread_pool

# A thread with a stack of 64 KiB can spare this much.
_CALLERS_STACK_BYTES = 16 << 10
_MAX_BUFFERS = 16
#: By the number of buffers: `request` in cl_programs/native/pool.cl.
_REQUESTS = [struct.Struct(f"3P2i{count}P") for count in range(_MAX_BUFFERS)]


class _Program(NamedTuple):
    entry: int
    fits_any_stack: bool
    library: Loaded


class NativeContext(Context):
    def __init__(self, isa: str) -> None:
        super().__init__()
        self._isa = isa
        workers.on_fork(self._building.clear)

    def allocate(self, size: int) -> Block:
        try:
            block = host_block(size)
        except MemoryError as error:
            raise OutOfDeviceMemory(f"Out of memory ({error}). MAGICKCL_MEMORY sets a smaller budget.") from error
        block.buffer = address_of(block.array)
        return block

    allocate_host = allocate

    def constant(self, data: bytes) -> Block:
        memory = bytearray(len(data) + 64)
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        start = -address % 64
        memory[start : start + len(data)] = data
        return Block(len(data), address + start, memory)

    def borrow(self, address: int, size: int) -> tuple[int, int]:
        return address, 0

    def _companions(self) -> list[Callable[[], object]]:
        return [] if self.builds else [thread_pool]

    def compile(self, code: Code) -> _Program:
        library = load(code.text, code.options, self._isa)
        needed, limit = library.stack_bytes, workers.STACK_BYTES // 2
        if needed > limit:
            raise ValueError(f"the kernel's variables take {needed:,} bytes, past the limit of {limit:,}")
        return _Program(library.address_of("run"), needed <= _CALLERS_STACK_BYTES, library)

    def new_queue(self) -> Queue:
        return _Queue()


class _Queue(Queue):
    finish = tuple  # nothing to wait for

    def launch(self, program: _Program, launch: Launch, buffers: Sequence[int], record: bytes) -> None:
        pool, threads, count = thread_pool(), launch.global_size[0], len(buffers)
        if threads > 1 and not pool.started:
            pool.start()
        if program.fits_any_stack and not launch.long:
            pool.launch(_REQUESTS[count].pack(pool.address, program.entry, 0, threads, count, *buffers) + record)
            return
        # Python handles signals only between calls, so another thread makes this one.
        control = (ctypes.c_int * 2)()
        request = _REQUESTS[count].pack(
            pool.address, program.entry, ctypes.addressof(control), threads, count, *buffers
        )
        try:
            # The spare argument keeps `control` alive for a thread that starts after we have left.
            workers.in_background(partial(pool.launch, request + record, control))
        finally:
            pool.cancel(control, launch.long)  # a short one may be changing a user's image in place


native_context = cache(NativeContext)
