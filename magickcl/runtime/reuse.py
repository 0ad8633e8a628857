"""Keeps what was bound for small or resident images, where binding takes as long as the launch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from magickcl.engine.plan import Plan
from magickcl.engine.stages import Input, Repeat
from magickcl.engine.tiling import WORKSPACE, Tiler, Tiling
from magickcl.runtime.binding import BoundLaunch, BoundTile, Built
from magickcl.runtime.interface import Buffer
from magickcl.runtime.job import Resident
from magickcl.runtime.memo import memo_of
from magickcl.runtime.memory import Lease
from magickcl.runtime.streams import Resources
from magickcl.spec import Array

if TYPE_CHECKING:
    from magickcl.runtime.devices import Device


# A kept tile is copied in and out. A GPU does that anyway; on a CPU it must cost less than binding.
_MAX_BYTES = {"tiles": 1 << 20, "strips": 1 << 19}
_MAX_SCRATCH = 1 << 20
_MIN_BUDGET = 256 << 20


def _small_tiling(plan: Plan) -> Tiling | None:
    most = _MAX_BYTES[plan.target.schedule]
    if plan.histograms or [stage.source for stage in plan.inputs] != [0] or plan.target.memory < _MIN_BUDGET:
        return None
    if len(plan.kernels) > 4 or max(one.width * one.height for one in (plan.spec, plan.inputs[0].spec)) > most:
        return None
    tile, *others = (tiling := Tiler(plan).tiling(plan.spec.bounds, plan.target.memory, 0)).tiles
    scratch = max(launch.scratch for launch in tile.launches)
    return None if others or WORKSPACE in tile.slot_bytes or tiling.memory > most or scratch > _MAX_SCRATCH else tiling


def keep_tile(plan: Plan, resources: Resources) -> None:
    """After a plan has run on host pixels. The first call may be the only one, as when a slider moves."""
    memo = memo_of(plan)
    memo.calls += 1
    if memo.calls == 2:
        memo.small_tiling = _small_tiling(plan)
    if tiling := memo.small_tiling:
        built = Built.of(plan, resources.context, {})
        with resources.context.busy:
            stream = resources.take_stream()
            bound = BoundTile(built, tiling.tiles[0], {}, stream, plan.target.memory, tiling.largest, kept=True)
            resources.give_stream(stream)
        resources.kept_tiles.put(plan, bound)


def run_kept_tile(plan: Plan, sources: Sequence[object], resources: Resources) -> Array | None:
    bound: BoundTile | None = resources.kept_tiles.pop(plan)  # taking it out keeps other threads off it
    if bound is None:
        return None
    with resources.context.busy:
        stream = resources.take_stream()
        bound.run(stream.queue, sources)
        resources.give_stream(stream)
    result: Array = bound.result.copy()
    resources.kept_tiles.put(plan, bound)
    return result


class _KeptLaunches(NamedTuple):
    """Each launch's buffers are places in a list: the result, the source, the intermediates, and then `fixed`."""

    launches: list[BoundLaunch]
    slot_bytes: list[int]
    fixed: list[Buffer]


def keep_launches(plan: Plan, bound: BoundTile, sources: Mapping[Input, object], result: Resident) -> None:
    """After a plan has run as one tile on resident images. Only the first one and the result differ the next time."""
    own = [stage for stage in plan.inputs if isinstance(stage.source, int | Repeat)]
    source = sources[own[0]] if [stage.source for stage in own] == [0] else None
    if plan.histograms or not isinstance(source, Resident) or sum(one is source for one in sources.values()) > 1:
        return
    varying = [result.view.buffer, source.view.buffer, *(block.buffer for block in bound.slots)]
    buffers = {id(one): one for one in (*varying, *(one for launch in bound.launches for one in launch.buffers))}
    places = {key: place for place, key in enumerate(buffers)}
    launches = [one._replace(buffers=[places[id(buffer)] for buffer in one.buffers]) for one in bound.launches]
    kept = _KeptLaunches(launches, [block.size for block in bound.slots], list(buffers.values())[len(varying) :])
    result.resources.kept_launches.put(plan, kept)


def run_kept_launches(plan: Plan, source: Resident, device: Device) -> Resident | None:
    resources = source.resources
    kept: _KeptLaunches | None = resources.kept_launches.get(plan)
    if kept is None:
        return None
    with resources.context.busy, resources.resident_lock:
        result = Resident(plan.spec, plan.format.layout, device, resources)
        slots = [Lease(resources.resident_memory, size, plan.target.memory) for size in kept.slot_bytes]
        buffers = [result.view.buffer, source.view.buffer, *[one.block.buffer for one in slots], *kept.fixed]
        for program, launch, places, record in kept.launches:
            resources.resident_stream.queue.launch(program, launch, [buffers[place] for place in places], record)
        result.complete = resources.submit_resident_work()
    return result
