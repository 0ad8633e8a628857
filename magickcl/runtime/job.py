"""One run of one plan: gets each tile's pixels to the device, launches its kernels, and collects the result."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from magickcl.engine.plan import Plan
from magickcl.engine.stages import Stage, Tally
from magickcl.engine.tiling import WORKSPACE, Tile, Tiler, Tiling, pitch_of
from magickcl.engine.windows import pieces
from magickcl.runtime.memory import Block, Lease, Pool
from magickcl.runtime.streams import Resources, Stream, View
from magickcl.runtime.workers import MOST_WORKERS, share
from magickcl.spec import Array, Pixels, Rect, Spec

if TYPE_CHECKING:
    from magickcl.runtime.devices import Device

_MOST_KEPT_TILES = 256
_MOST_SEAMS = 32


class Resident:
    """An image in a device's own memory."""

    def __init__(self, spec: Spec, layout: str, device: Device, resources: Resources) -> None:
        self.spec, self.layout, self.device, self.resources = spec, layout, device, resources
        pitch = pitch_of(spec.width, spec.dtype.itemsize * len(layout))
        self._lease = Lease(resources.resident_memory, pitch * spec.height, device.target.memory)
        self.last_launch: Any = None  # the event after which it is complete, unless it already is
        self.view = View.of(self._lease.block.buffer, pitch, spec.bounds, spec)

    def wait(self) -> None:
        with self.resources.context.busy:
            if self.last_launch:
                self.last_launch.wait()


def rows_in(memory: Array, window: Rect, spec: Spec, samples: int) -> Array:
    """A block's bytes as (H, W, samples)."""
    size = spec.dtype.itemsize
    strides = (pitch_of(window.width, size * samples), size * samples, size)
    return np.ndarray((window.height, window.width, samples), spec.dtype, memory, 0, strides)


def _lies_well(source: object) -> bool:
    """Whether a CPU's kernels can work on this image's own memory."""
    if not isinstance(source, Pixels) or (array := source.array) is None:
        return False
    return bool(array.dtype == source.spec.dtype and array.flags.aligned and array[0].flags.c_contiguous)


def tiling_for(plan: Plan, sources: Mapping[Any, object], stays: bool, area: Rect, budget: int) -> Tiling:
    """The tiles for `area`, given where each source lies and whether the result `stays` on the device."""
    shared = plan.target.works_in_place
    placed = [_lies_well(one) if shared else isinstance(one, Resident) for one in sources.values()]
    first = next(iter(sources.values()))
    seams = first.seams if shared and isinstance(first, Pixels) and len(first.seams) <= _MOST_SEAMS else ()
    key = (area, budget, stays, seams, *placed)
    tiling: Tiling | None = plan.cache.get(key)
    if tiling is None:
        ready = [stage for stage, is_placed in zip(sources, placed, strict=True) if is_placed]
        if shared:
            tiler = Tiler(plan, in_place=ready if isinstance(plan.root, Tally) else [*ready, plan.root])
            workers = min(MOST_WORKERS, plan.target.units)
        else:
            tiler = Tiler(plan, resident=[*ready, plan.root] if stays else ready)
            workers = 0 if (stays or isinstance(plan.root, Tally)) and all(placed) else MOST_WORKERS
        tiling = tiler.tiling(area, budget, workers, seams)
        if len(tiling.tiles) <= _MOST_KEPT_TILES and len(plan.cache) < 16:
            plan.cache[key] = tiling
    return tiling


class Job:
    """`result` is an array that holds `area`, a Resident, or for a tally a list that collects its counts."""

    def __init__(
        self,
        plan: Plan,
        resources: Resources,
        sources: Mapping[Stage, Pixels | Resident],
        result: Array | Resident | list[Array],
        area: Rect,
        budget: int,
    ) -> None:
        self._plan, self._resources, self._sources = plan, resources, sources
        self._result, self._area, self._budget = result, area, budget
        self._shared = plan.target.works_in_place
        self._views = {stage: end.view for stage, end in sources.items() if isinstance(end, Resident)}
        if isinstance(result, Resident):
            self._views[plan.root] = result.view
        self._tiling = tiling_for(plan, sources, isinstance(result, Resident), area, budget)
        self._unread = list(self._tiling.tiles)

    @property
    def launches(self) -> int:
        return sum(len(tile.launches) for tile in self._tiling.tiles)

    def run(self, counts: Mapping[Stage, Array], on_read: Callable[[], None] | None = None) -> None:
        """`on_read` is called as soon as the sources are no longer needed, if that is before the end."""
        resources = self._resources
        self._on_read = None if self._shared else on_read
        self._arguments = {one: one.packed(counts) for kernel in self._plan.kernels for one in kernel.attempts}
        if len(self._views) > len(self._sources):
            with resources.resident_lock:
                for tile in self._tiling.tiles:
                    self._launch(resources.resident_stream, tile, dict(self._views), resources.resident_memory, [])
                resources.resident_stream.queue.flush()
                assert isinstance(self._result, Resident)
                self._result.last_launch = resources.resident_stream.last_launch
            resources.pace_resident_work()
            return
        if self._views:
            resources.wait_for_resident_work()
        # A device chosen before a fork still plans for several threads.
        if self._tiling.workers == 1 or resources.context.runs_in_caller:
            for tile in self._tiling.tiles:
                self._run_tile(tile)
        else:
            share(self._run_tile, self._tiling.tiles, self._tiling.workers)

    def _launch(self, stream: Stream, tile: Tile, views: dict[Stage, View], pool: Pool, leases: list[Lease]) -> None:
        workspace = None
        if tile.slot_bytes:
            slots = {slot: self._borrow(pool, size, leases, stream) for slot, size in tile.slot_bytes.items()}
            workspace = slots[WORKSPACE].buffer if WORKSPACE in slots else None
            for stage, slot in self._plan.slots.items():
                views[stage] = self._view(slots[slot], stage, tile.windows[stage])
        for launch in tile.launches:
            stream.launch(launch, views, self._arguments[launch.kernel], workspace)

    def _borrow(self, pool: Pool, size: int, leases: list[Lease], stream: Stream | None = None) -> Block:
        owned = pool in (self._resources.device_memory, self._resources.pinned_memory)
        leases.append(Lease(pool, size, self._budget, stream if owned else None))
        return leases[-1].block

    def _view(self, block: Block, stage: Stage, window: Rect) -> View:
        pitch = pitch_of(window.width, self._plan.formats[stage].pixel_bytes)
        return View.of(block.buffer, pitch, window, stage.spec)

    def _staging(
        self, stream: Stream, stage: Stage, size: int, leases: list[Lease], last: bool = False
    ) -> tuple[Block, Array]:
        """A buffer for the kernels, and host bytes for us: on a CPU, the same memory.

        What comes back `last` may use the host bytes that a source has by then left.
        """
        if self._shared:
            block = self._borrow(self._resources.host_memory, size, leases)
            return block, block.array[:size]
        block = self._borrow(self._resources.device_memory, size, leases, stream)
        # Pinning is slow, so a stream's block is one that serves every tile.
        most = self._tiling.largest[stage]
        vacated = [one.block for one in leases if last and one.block.array is not None and one.block.size >= most]
        pinned = vacated[0] if vacated else self._borrow(self._resources.pinned_memory, most, leases, stream)
        return block, pinned.array[:size]

    def _run_tile(self, tile: Tile) -> None:
        resources = self._resources
        stream = resources.take_stream()
        leases: list[Lease] = []
        views = dict(self._views)
        try:
            for stage, source in self._sources.items():
                if isinstance(source, Pixels):
                    views[stage] = self._send(stream, stage, source, tile.windows[stage], leases)
            collect = self._prepare_result(stream, tile, views, leases)
            pool = resources.host_memory if self._shared else resources.device_memory
            self._launch(stream, tile, views, pool, leases)
            # Only now, since running out of memory above means reading the sources again.
            self._unread.pop()
            if self._on_read and not self._unread:
                self._on_read()
            if collect:
                collect()
        finally:
            # Nothing may be freed or reused while a kernel could still touch it.
            stream.queue.finish()
            stream.tidy()
            leases.clear()
        resources.give_stream(stream)

    def _send(self, stream: Stream, stage: Stage, source: Pixels, window: Rect, leases: list[Lease]) -> View:
        spec = stage.spec
        if stage in self._tiling.in_place:
            assert source.array is not None
            # A window that wraps around is served by the whole image.
            held = window if window.right <= spec.width and window.bottom <= spec.height else spec.bounds
            rows = held.of(source.array)
            if self._spans_one_buffer(rows):
                return self._resources.in_place(rows, held, spec)
        part = source.view(window) if self._shared and spec.bounds.contains(window) else None
        if part is not None and part.flags.aligned and self._spans_one_buffer(part):
            return self._resources.in_place(part, window, spec)
        pixel_bytes = self._plan.formats[stage].pixel_bytes
        block, memory = self._staging(stream, stage, pitch_of(window.width, pixel_bytes) * window.height, leases)
        rows = rows_in(memory, window, spec, len(source.layout))
        for piece, held in pieces(window, spec):
            source.read(piece, held.of(rows))
        if not self._shared:
            stream.copy(block.buffer, memory)
        return self._view(block, stage, window)

    def _spans_one_buffer(self, rows: Array) -> bool:
        span: int = abs(rows.strides[0]) * (len(rows) - 1) + rows[0].nbytes
        return span + 128 <= self._plan.target.max_allocation

    def _prepare_result(
        self, stream: Stream, tile: Tile, views: dict[Stage, View], leases: list[Lease]
    ) -> Callable[[], None] | None:
        """Adds the result's view. Returns what brings the result home once the kernels are queued."""
        root, result, area = self._plan.root, self._result, tile.area
        if isinstance(result, Resident):
            return None
        if isinstance(root, Tally):
            block, memory = self._staging(stream, root, 4 * root.copies * root.shape[0] * root.shape[1], leases)
            memory[:] = 0
            if not self._shared:
                stream.copy(block.buffer, memory)
            views[root] = View.of(block.buffer, 0, area, root.spec)
        else:
            assert not isinstance(result, list)
            rows = area.moved(-self._area.x, -self._area.y).of(result)
            if self._shared and self._spans_one_buffer(rows):
                views[root] = self._resources.in_place(rows, area, root.spec)
                return None
            block, memory = self._staging(
                stream, root, pitch_of(area.width, self._plan.format.pixel_bytes) * area.height, leases, last=True
            )
            views[root] = self._view(block, root, area)

        def collect() -> None:
            if not self._shared:
                stream.copy(memory, block.buffer)
            stream.queue.finish()
            if isinstance(root, Tally):
                counts: Any = memory.view(np.uint32).reshape(root.copies, *root.shape)
                result.append(counts.sum(axis=0, dtype=np.int64))  # type: ignore[union-attr]
            else:
                stored = root.spec._replace(dtype=self._plan.format.dtype)
                np.copyto(rows, rows_in(memory, area, stored, rows.shape[2]))

        return collect
