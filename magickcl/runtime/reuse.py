"""Keeps what was bound for small or resident images, where binding takes as long as the launch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

from magickcl.engine.plan import Plan
from magickcl.engine.tiling import WORKSPACE, Tiler, Tiling
from magickcl.runtime.binding import BoundLaunch, BoundTile, Built
from magickcl.runtime.job import Resident
from magickcl.runtime.streams import Resources
from magickcl.spec import Array

if TYPE_CHECKING:
    from magickcl.runtime.devices import Device

T = TypeVar("T")

# A kept tile is copied in and out. A GPU does that anyway; on a CPU it must cost less than binding.
_MOST_BYTES = {"tiles": 1 << 20, "strips": 1 << 19}
_MOST_SCRATCH = 1 << 20
_LEAST_BUDGET = 256 << 20
_MOST_KEPT = 16


def _small_tiling(plan: Plan) -> Tiling | None:
    most = _MOST_BYTES[plan.target.schedule]
    if plan.tallies or [stage.source for stage in plan.inputs] != [0] or plan.target.memory < _LEAST_BUDGET:
        return None
    if len(plan.kernels) > 4 or max(one.width * one.height for one in (plan.spec, plan.inputs[0].spec)) > most:
        return None
    tile, *others = (tiling := Tiler(plan).tiling(plan.spec.bounds, plan.target.memory, 0)).tiles
    scratch = max(launch.scratch for launch in tile.launches)
    return None if others or WORKSPACE in tile.slot_bytes or tiling.memory > most or scratch > _MOST_SCRATCH else tiling


def keep_tile(plan: Plan, resources: Resources) -> None:
    """After a plan has run on host pixels. The first call may be the only one, as when a slider moves."""
    calls = plan.cache["calls"] = plan.cache.get("calls", 0) + 1
    if calls == 2:
        plan.cache["small tiling"] = _small_tiling(plan)
    if tiling := plan.cache.get("small tiling"):
        built = Built.of(plan, resources.context, {})
        with resources.context.busy:
            stream = resources.take_stream()
            bound = BoundTile(built, tiling.tiles[0], {}, stream, plan.target.memory, tiling.largest, kept=True)
            resources.give_stream(stream)
        _keep(resources.kept_tiles, plan, bound)


def run_kept_tile(plan: Plan, sources: Sequence[object], resources: Resources) -> Array | None:
    bound: BoundTile | None = resources.kept_tiles.pop(plan, None)  # taking it out keeps other threads off it
    if bound is None:
        return None
    with resources.context.busy:
        stream = resources.take_stream()
        bound.run(stream.queue, sources)
        resources.give_stream(stream)
    result: Array = bound.result.copy()
    resources.kept_tiles[plan] = bound
    return result


def keep_launch(plan: Plan, bound: BoundTile, resources: Resources) -> None:
    """After a plan has run as one tile on a resident image. It is kept if it has no other buffers."""
    (program, launch, buffers, record), *others = bound.launches
    if not (others or plan.tallies) and len(buffers) == 3 and [stage.source for stage in plan.inputs] == [0]:
        _keep(resources.kept_launches, plan, BoundLaunch(program, launch, buffers[:1], record))


def run_kept_launch(plan: Plan, source: Resident, device: Device) -> Resident | None:
    resources = source.resources
    kept: BoundLaunch | None = resources.kept_launches.get(plan)
    if kept is None:
        return None
    with resources.context.busy:
        result = Resident(plan.spec, plan.format.layout, device, resources)
        buffers = (*kept.buffers, result.view.buffer, source.view.buffer)
        with resources.resident_lock:
            resources.resident_stream.queue.launch(kept.program, kept.launch, buffers, kept.record)
            result.complete = resources.submit_resident_work()
    return result


def _keep(kept: dict[Plan, T], plan: Plan, value: T) -> None:
    kept[plan] = value
    for oldest in list(kept)[:-_MOST_KEPT]:
        kept.pop(oldest, None)
