"""Gives a tile its buffers and its launches their arguments, and runs them. Every launch goes through here."""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from magickcl.engine.arguments import Packed
from magickcl.engine.plan import Kernel, Plan
from magickcl.engine.source import Code
from magickcl.engine.stages import Histogram, Input, Stage
from magickcl.engine.tiling import WORKSPACE, Launch, Tile, pitch_of
from magickcl.engine.windows import pieces
from magickcl.errors import BuildError
from magickcl.runtime.interface import Buffer, Context, Program, Queue
from magickcl.runtime.memory import Block, Lease, Pool
from magickcl.runtime.streams import Stream
from magickcl.runtime.workers import raise_if_cancelled
from magickcl.spec import Array, Pixels, Rect, Spec

_FRAME = struct.Struct("2q6i")  # `frame` in cl_programs/engine/frames.cl


class View(NamedTuple):
    """A buffer that holds a window of an image."""

    buffer: Buffer
    frame: bytes

    @classmethod
    def of(cls, buffer: Buffer, pitch: int, window: Rect, image: Spec, offset: int = 0) -> View:
        return cls(buffer, _FRAME.pack(offset, pitch, *window, image.width, image.height))


class Built(NamedTuple):
    """A plan with its programs, and its arguments as the device reads them."""

    plan: Plan
    programs: Mapping[Code, Program]
    arguments: Mapping[Kernel, Packed]

    @classmethod
    def of(cls, plan: Plan, context: Context, counts: Mapping[Stage, Array]) -> Built:
        try:
            programs = context.programs(plan.codes)
        except BuildError as error:
            from magickcl.runtime.compile_log import describe_errors

            snippets = {name: text for kernel in plan.kernels for name, text in kernel.template.snippets.items()}
            if snippets and (complaint := describe_errors(error.log, snippets, error.source)):
                raise ValueError(f"the kernel's code does not compile:\n{complaint}") from None
            raise
        return cls(plan, programs, {one: one.packed(counts) for kernel in plan.kernels for one in kernel.attempts})


class BoundLaunch(NamedTuple):
    """The arguments of `Queue.launch`."""

    program: Program
    launch: Launch
    buffers: Sequence[Buffer]  # the tables, the output, the inputs, and then any scratch
    record: bytes


class BoundTile:
    """`views` has the inputs and the result that kernels can use where they lie. The others are staged.

    `largest` has the bytes that each of those takes in any tile of the call. A tile that is `kept` may be run again,
    on any stream. One that is `resident` is never waited for, and so must be for the resident stream.
    """

    def __init__(
        self,
        built: Built,
        tile: Tile,
        views: dict[Stage, View],
        stream: Stream,
        budget: float,
        largest: Mapping[Stage, int],
        *,
        kept: bool = False,
        resident: bool = False,
    ) -> None:
        plan, resources = built.plan, stream.resources
        self._shared, self._resources, self._budget = plan.target.works_in_place, resources, budget
        self._owner = None if kept or resident or self._shared else stream
        self._pool = (
            resources.resident_memory
            if resident
            else resources.host_memory
            if self._shared
            else resources.device_memory
        )
        self._held: list[Lease | Block] = []
        self._pinned: list[Block] = []
        self._reads: list[tuple[int, Rect, Array]] = []
        self._uploads: list[tuple[Buffer, Array]] = []
        self._download: tuple[Array, Buffer] | None = None
        #: The result's rows or counters after `run`, if it is staged.
        self.result: Any = None
        for number, source in enumerate(plan.inputs):
            if source not in views:
                views[source] = self._stage_input(number, source, tile.windows[source], largest[source])
        if plan.root not in views:
            views[plan.root] = self._stage_result(plan, tile.area, largest[plan.root])
        blocks = {slot: self._lease(self._pool, size) for slot, size in tile.slot_bytes.items()}
        #: The intermediate buffers, and a GPU's workspace.
        self.slots = list(blocks.values())
        slots = {slot: block.buffer for slot, block in blocks.items()}
        for stage, slot in plan.slots.items():
            window = tile.windows[stage]
            views[stage] = View.of(
                slots[slot], pitch_of(window.width, plan.formats[stage].pixel_bytes), window, stage.spec
            )
        scratch = slots.get(WORKSPACE)
        if size := max([launch.scratch for launch in tile.launches]):
            self._held.append(block := resources.new_scratch(size) if kept else stream.scratch_of(size))
            scratch = block.buffer
        self.launches = [self._bind(built, launch, views, stream, scratch) for launch in tile.launches]

    def launch(self, queue: Queue) -> None:
        for program, launch, buffers, record in self.launches:
            raise_if_cancelled()
            queue.launch(program, launch, buffers, record)

    def run(self, queue: Queue, sources: Sequence[Any], on_read: Callable[[], None] | None = None) -> None:
        """`sources` are in the order of the plan's inputs."""
        for number, piece, rows in self._reads:
            source: Pixels = sources[number]
            source.read(piece, rows)
        transfers = []
        try:
            for buffer, memory in self._uploads:
                transfers.append(queue.copy(buffer, memory))
            self.launch(queue)
            # Only now, since running out of memory above means reading the sources again.
            if on_read:
                on_read()
            if self._download:
                transfers.append(queue.copy(*self._download))
        finally:
            queue.finish()  # nothing may be freed or reused while a kernel could still touch it

    def _lease(self, pool: Pool, size: int) -> Block:
        self._held.append(lease := Lease(pool, size, self._budget, self._owner))
        return lease.block

    def _staging(self, size: int, largest: int, after_inputs: bool = False) -> tuple[Buffer, Array]:
        """A buffer for the kernels, and host bytes for us: on a CPU, the same memory."""
        block = self._lease(self._pool, size)
        if self._shared:
            return block.buffer, block.array[:size]
        # Pinning is slow, so a stream's block is one that serves every tile, and a result takes an input's if it can.
        vacated = [one for one in self._pinned if after_inputs and one.size >= largest]
        self._pinned.append(vacated[0] if vacated else self._lease(self._resources.pinned_memory, largest))
        return block.buffer, self._pinned[-1].array[:size]

    def _stage_input(self, number: int, stage: Input, window: Rect, largest: int) -> View:
        pitch = pitch_of(window.width, stage.format.pixel_bytes)
        buffer, memory = self._staging(pitch * window.height, largest)
        rows = _rows_in(memory, window, pitch, stage.spec.dtype, len(stage.format.layout))
        self._reads += [(number, piece, held.of(rows)) for piece, held in pieces(window, stage.spec)]
        if not self._shared:
            self._uploads.append((buffer, memory))
        return View.of(buffer, pitch, window, stage.spec)

    def _stage_result(self, plan: Plan, area: Rect, largest: int) -> View:
        root = plan.root
        if isinstance(root, Histogram):
            pitch, (buffer, memory) = 0, self._staging(largest, largest)
            memory[:] = 0
            self.result = memory.view(np.uint32).reshape(root.copies, *root.shape)
            if not self._shared:
                self._uploads.append((buffer, memory))
        else:
            pitch = pitch_of(area.width, plan.format.pixel_bytes)
            buffer, memory = self._staging(pitch * area.height, largest, after_inputs=True)
            self.result = _rows_in(memory, area, pitch, plan.format.dtype, len(plan.format.layout))
        if not self._shared:
            self._download = memory, buffer
        return View.of(buffer, pitch, area, root.spec)

    def _bind(
        self, built: Built, launch: Launch, views: Mapping[Stage, View], stream: Stream, scratch: Buffer
    ) -> BoundLaunch:
        packed = built.arguments[launch.kernel]
        self._held.append(tables := stream.tables(packed))
        out, frames = views[launch.kernel.root]
        if launch.corner:
            fields = _FRAME.unpack(frames)
            frames = _FRAME.pack(*fields[:2], *launch.corner, *fields[4:])
        buffers = [tables.buffer, out]
        for stage in launch.kernel.buffers:
            buffer, frame = views[stage]
            buffers.append(buffer)
            frames += frame
        if launch.scratch or launch.workspace:
            buffers.append(scratch)
        return BoundLaunch(built.programs[launch.code], launch, buffers, launch.head + frames + packed.direct)


def _rows_in(memory: Array, window: Rect, pitch: int, dtype: np.dtype[Any], samples: int) -> Array:
    size = dtype.itemsize
    return np.ndarray((window.height, window.width, samples), dtype, memory, 0, (pitch, size * samples, size))
