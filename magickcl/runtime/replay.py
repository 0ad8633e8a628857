"""Small or resident images, where setting up a launch takes as long as the launch: the set-up is used again."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

from magickcl.engine.plan import Plan
from magickcl.engine.stages import Stage
from magickcl.engine.tiling import WORKSPACE, Tile, Tiler, pitch_of
from magickcl.engine.windows import pieces
from magickcl.runtime.job import Resident, rows_in, tiling_for
from magickcl.runtime.memory import Lease, Pool
from magickcl.runtime.streams import Resources, Stream, View, bind, scratch_block, watch
from magickcl.spec import Array, Pixels

if TYPE_CHECKING:
    from magickcl.runtime.devices import Device

T = TypeVar("T")

_MOST_PIXELS = 512 * 512
_MOST_BYTES = 1 << 20
_MOST_KEPT = 16
# A first call may be the only one, as when a slider moves.
_CALLS_BEFORE = 1


class Replay:
    """A one-tile plan with buffers of its own, and kernel objects whose arguments are already set."""

    def __init__(self, plan: Plan, tile: Tile, resources: Resources, stream: Stream) -> None:
        self._shared = plan.target.works_in_place
        self._has_spare_core = plan.target.units > 1
        self._leases: list[Lease] = []
        views: dict[Stage, View] = {}
        ends = []
        for stage, window in tile.windows.items():
            format = plan.formats[stage]
            pitch = pitch_of(window.width, format.pixel_bytes)
            size = pitch * window.height
            block = self._keep(resources.host_memory if self._shared else resources.device_memory, size).block
            views[stage] = View.of(block.buffer, pitch, window, stage.spec)
            if stage is plan.root or stage in plan.inputs:
                memory = (block if self._shared else self._keep(resources.pinned_memory, size).block).array[:size]
                rows = rows_in(memory, window, stage.spec._replace(dtype=format.dtype), len(format.layout))
                ends.append((block.buffer, memory, rows))
        self._result, self._source = ends  # the root's window comes first
        image = plan.inputs[0]
        self._pieces = [(piece, held.of(self._source[2])) for piece, held in pieces(tile.windows[image], image.spec)]
        most_scratch = max(launch.scratch for launch in tile.launches)
        self._scratch = scratch_block(resources.context, most_scratch) if most_scratch else None
        self._launches = []
        for launch in tile.launches:
            kernel, packed = stream.new_kernel(launch), launch.kernel.packed({})
            tables = stream.tables(packed)
            bind(kernel, launch, views, packed, tables, self._scratch and self._scratch.buffer)
            self._launches.append((kernel, launch, tables))

    def _keep(self, pool: Pool, size: int) -> Lease:
        self._leases.append(Lease(pool, size))
        return self._leases[-1]

    def run(self, stream: Stream, source: Pixels) -> Array:
        for piece, rows in self._pieces:
            source.read(piece, rows)
        try:
            if not self._shared:
                stream.copy(self._source[0], self._source[1])
            for kernel, launch, _ in self._launches:
                last = stream.enqueue(kernel, launch)
            if not self._shared:
                stream.copy(self._result[1], self._result[0])
            elif self._has_spare_core:
                watch(last)
        finally:
            stream.queue.finish()
        stream.tidy()
        return self._result[2].copy()


def _small_tile(plan: Plan) -> Tile | None:
    if plan.tallies or len(plan.inputs) > 1 or plan.inputs[0].source != 0 or plan.target.memory < 256 * _MOST_BYTES:
        return None
    if max(one.width * one.height for one in (plan.spec, plan.inputs[0].spec)) > _MOST_PIXELS:
        return None
    tile, *others = (tiling := Tiler(plan).tiling(plan.spec.bounds, plan.target.memory, 0)).tiles
    scratch = max(launch.scratch for launch in tile.launches)
    return (
        None
        if others or WORKSPACE in tile.slot_bytes or len(plan.kernels) > 4 or max(tiling.memory, scratch) > _MOST_BYTES
        else tile
    )


def replayed(plan: Plan, source: Pixels, resources: Resources) -> Array | None:
    """The result, if this plan is small and has run before."""
    # Taking it out keeps other threads off it.
    replay = resources.replays.pop(plan, None)
    if replay is None:
        calls = plan.cache["calls"] = plan.cache.get("calls", 0) + 1
        if calls == _CALLS_BEFORE + 1:
            plan.cache["small tile"] = _small_tile(plan)
    tile = plan.cache.get("small tile")
    if tile is None:
        return None
    stream = resources.take_stream()
    replay = replay or Replay(plan, tile, resources, stream)
    result = replay.run(stream, source)
    resources.give_stream(stream)
    _keep(resources.replays, plan, replay)
    return result


def _keep(kept: dict[Plan, T], plan: Plan, value: T) -> None:
    kept[plan] = value
    if len(kept) > _MOST_KEPT:
        for oldest in list(kept)[:-_MOST_KEPT]:
            kept.pop(oldest, None)


def keep_for_relaunch(plan: Plan, source: Resident, result: Resident) -> None:
    """After a plan has run on a resident image. One that is a single launch gets a kernel object of its own."""
    calls = plan.cache["resident calls"] = plan.cache.get("resident calls", 0) + 1
    if calls <= _CALLS_BEFORE or plan.tallies or [stage.source for stage in plan.inputs] != [0]:
        return
    tile, *others = tiling_for(plan, {plan.inputs[0]: source}, True, plan.spec.bounds, plan.target.memory).tiles
    if others or tile.slot_bytes or len(tile.launches) > 1 or tile.launches[0].scratch:
        return
    launch, resources = tile.launches[0], result.resources
    with resources.resident_lock:
        kernel, packed = resources.resident_stream.new_kernel(launch), launch.kernel.packed({})
        tables = resources.resident_stream.tables(packed)
        bind(kernel, launch, {plan.inputs[0]: source.view, plan.root: result.view}, packed, tables, None)
        _keep(resources.relaunches, plan, (kernel, launch, tables))


def relaunched(plan: Plan, source: Resident, device: Device) -> Resident | None:
    """The result, if `keep_for_relaunch` kept this plan. Only the two buffers are new."""
    resources = source.resources
    kept = resources.relaunches.get(plan)
    if kept is None:
        return None
    (kernel, launch, _), stream = kept, resources.resident_stream
    result = Resident(plan.spec, plan.format.layout, device, resources)
    with resources.resident_lock:
        kernel.set_arg(1, result.view.buffer)
        kernel.set_arg(2, source.view.buffer)
        result.last_launch = stream.enqueue(kernel, launch)
        stream.queue.flush()
    resources.pace_resident_work()
    return result
