"""Gives a tile its buffers and its launches their arguments, and runs them. Every launch goes through here."""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from magickcl.addresses import address_of
from magickcl.engine.arguments import Packed
from magickcl.engine.plan import Plan
from magickcl.engine.source import Code
from magickcl.engine.stages import Histogram, Input, Stage
from magickcl.engine.tiling import WORKSPACE, Launch, Tile, pitch_of
from magickcl.engine.windows import pieces
from magickcl.errors import BuildError
from magickcl.runtime.interface import Buffer, Context, Program
from magickcl.runtime.memory import Block, Lease, Pool
from magickcl.runtime.streams import Resources, Stream
from magickcl.runtime.workers import raise_if_cancelled
from magickcl.spec import Array, Pixels, Rect, Spec
from magickcl.target import Target

_FRAME = struct.Struct("2q6i")  # `frame` in cl_programs/engine/frames.cl


class View(NamedTuple):
    """A buffer that holds a window of an image."""

    buffer: Buffer
    frame: bytes

    @classmethod
    def of(cls, buffer: Buffer, pitch: int, window: Rect, image: Spec | Rect, offset: int = 0) -> View:
        return cls(buffer, _FRAME.pack(offset, pitch, *window, image.width, image.height))


class Built(NamedTuple):
    """A plan with its programs, and its arguments as the device reads them."""

    plan: Plan
    programs: Mapping[Code, Program]
    arguments: Sequence[Packed]  # one for each of its `attempts`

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
        return cls(plan, programs, [kernel.packed(counts) for kernel in plan.attempts])


def can_borrow(source: object) -> bool:
    """Whether a CPU's kernels can work on this image's own memory."""
    if not isinstance(source, Pixels) or (array := source.array) is None:
        return False
    flags = array.flags
    return bool(
        array.dtype == source.spec.dtype and flags.aligned and (flags.c_contiguous or array[0].flags.c_contiguous)
    )


def borrowed(context: Context, target: Target, rows: Array, window: Rect, image: Spec) -> View | None:
    """A CPU's view of part of an array whose rows are each contiguous, if one buffer can span it."""
    (height, width, samples), pitch = rows.shape, rows.strides[0]
    reach = (height - 1) * pitch
    size, back = abs(reach) + width * samples * rows.itemsize, min(0, reach)
    if size + 128 > target.max_allocation:
        return None
    buffer, offset = context.borrow(address_of(rows) + back, size)
    return View.of(buffer, pitch, window, image, offset - back)


def launch_all(
    stream: Stream,
    launches: Sequence[tuple[Program, Launch]],
    arguments: Sequence[Packed],
    views: Sequence[Any],
    workspace: Buffer = None,
) -> None:
    """`views` are in the order of the plan's `formats`."""
    held = stream.in_use
    for program, launch in launches:
        raise_if_cancelled()
        packed = arguments[launch.number]
        held.append(tables := stream.tables(packed))
        buffers, record = [tables.buffer], launch.head
        for number in launch.buffers:
            buffer, frame = views[number]
            if launch.corner and len(buffers) == 1:
                fields = _FRAME.unpack(frame)
                frame = _FRAME.pack(*fields[:2], *launch.corner, *fields[4:])
            buffers.append(buffer)
            record += frame
        if launch.scratch:
            held.append(scratch := stream.scratch_of(launch.scratch))
            buffers.append(scratch.buffer)
        elif launch.workspace:
            buffers.append(workspace)
        stream.queue.launch(program, launch, buffers, record + packed.direct)


class BoundTile:
    """`views` has the inputs and the result that kernels can use where they lie. The others are staged.

    `largest` has the bytes that each of those takes in any tile of the call. Without an `owner`, the tile may run on
    any stream. One that is `resident` is never waited for, and so must be for the resident stream.
    """

    def __init__(
        self,
        built: Built,
        tile: Tile,
        views: dict[Stage, Any],
        resources: Resources,
        budget: float,
        largest: Mapping[Stage, int],
        *,
        owner: Stream | None = None,
        resident: bool = False,
    ) -> None:
        plan = built.plan
        self._shared, self._resources, self._budget = plan.target.works_in_place, resources, budget
        self._owner = None if self._shared else owner
        self._pool = (
            resources.resident_memory
            if resident
            else resources.host_memory
            if self._shared
            else resources.device_memory
        )
        self._held: list[Lease] = []
        self._pinned: list[Block] = []
        self._reads: list[tuple[int, Rect, Array]] = []
        self._uploads: list[tuple[Buffer, Array]] = []
        self._download: tuple[Array, Buffer] | None = None
        self._counters: Array | None = None
        #: The result's rows or counters after `run`, if it is staged.
        self.result: Any = None
        for number, source in enumerate(plan.inputs):
            if source not in views:
                views[source] = self._stage_input(number, source, tile.windows[source], largest[source])
        if plan.root not in views:
            views[plan.root] = self._stage_result(plan, tile.area, largest[plan.root])
        blocks = {slot: self._lease(self._pool, size) for slot, size in tile.slot_bytes.items()}
        slots = {slot: block.buffer for slot, block in blocks.items()}
        for stage, slot in plan.slots.items():
            window = tile.windows[stage]
            views[stage] = View.of(
                slots[slot], pitch_of(window.width, plan.formats[stage].pixel_bytes), window, stage.spec
            )
        self._workspace = slots.get(WORKSPACE)
        #: In the order of the plan's `formats`.
        self.views = [views[stage] for stage in plan.formats]
        self.launches = [(built.programs[launch.code], launch) for launch in tile.launches]

    def launch(self, stream: Stream, arguments: Sequence[Packed]) -> None:
        launch_all(stream, self.launches, arguments, self.views, self._workspace)

    def run(
        self,
        stream: Stream,
        arguments: Sequence[Packed],
        sources: Sequence[Any],
        on_read: Callable[[], None] | None = None,
    ) -> None:
        """`sources` are in the order of the plan's inputs."""
        queue = stream.queue
        for number, piece, rows in self._reads:
            source: Pixels = sources[number]
            source.read(piece, rows)
        if self._counters is not None:
            self._counters.fill(0)
        transfers = []
        try:
            for buffer, memory in self._uploads:
                transfers.append(queue.copy(buffer, memory))
            self.launch(stream, arguments)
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
            self._counters = memory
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


def _rows_in(memory: Array, window: Rect, pitch: int, dtype: np.dtype[Any], samples: int) -> Array:
    size = dtype.itemsize
    return np.ndarray((window.height, window.width, samples), dtype, memory, 0, (pitch, size * samples, size))
