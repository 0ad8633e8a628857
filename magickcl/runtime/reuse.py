"""Runs a plan as one tile of whole images, and keeps what was bound for later plans of the same shape.

For small or resident images, tiling and binding would take as long as the launch.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from magickcl.engine.plan import Plan
from magickcl.engine.stages import Histogram, Stage
from magickcl.engine.tiling import WORKSPACE, Launch, Tile, Tiler
from magickcl.errors import OutOfDeviceMemory
from magickcl.runtime.binding import BoundTile, Built, borrowed, can_borrow, launch_all
from magickcl.runtime.devices import Device
from magickcl.runtime.interface import Program
from magickcl.runtime.job import Resident, given
from magickcl.runtime.memo import Ready, memo_of
from magickcl.runtime.memory import Lease, result_array
from magickcl.runtime.streams import Resources
from magickcl.spec import Array, Pixels

# A kept tile holds at most the first, and tiles are kept only if the memory budget is at least the second.
_MAX_BYTES, _MIN_BUDGET_TO_KEEP = 1 << 20, 256 << 20
# Below this, copying an image is quicker than borrowing its memory.
_MIN_BORROWED_PIXELS = 1 << 13


def _ready(plan: Plan) -> Ready:
    memo = plan.memo or memo_of(plan)
    if memo.ready is None:
        several = plan.inputs if len(plan.inputs) > 1 else ()
        stages = plan.inputs if isinstance(plan.root, Histogram) else (*plan.inputs, plan.root)
        worth = [one for one in stages if one in several or one.spec.width * one.spec.height >= _MIN_BORROWED_PIXELS]
        arguments = [] if plan.histograms else [kernel.packed({}) for kernel in plan.attempts]
        memo.ready = Ready(plan.shape(), arguments, worth if plan.target.works_in_place else [])
    ready: Ready = memo.ready
    return ready


def run_whole(plan: Plan, sources: Sequence[Any], resources: Resources, counts: Mapping[Stage, Array]) -> Array | None:
    """The result or the counters in a host array, or None if that needs tiles.

    `sources` are in the order of the plan's inputs, and `counts` has the histograms that it depends on.
    """
    spec, target, context = plan.spec, plan.target, resources.context
    if target.memory < _MIN_BUDGET_TO_KEEP:
        return None
    shape, arguments, to_borrow = _ready(plan)
    lent: dict[Stage, Any] = {}
    for stage, source in zip(plan.inputs, sources, strict=True):
        if not isinstance(source, Pixels):
            return None
        if stage in to_borrow and can_borrow(source):
            lent[stage] = source.array
    key = (shape, *map(lent.__contains__, plan.inputs)) if lent else shape
    if plan.root in to_borrow:
        lent[plan.root] = None
    idle: list[BoundTile] = resources.kept_tiles.get(key) or []
    try:
        bound = idle.pop()  # Taking it out keeps other threads off it.
    except IndexError:
        if not (tiling := Tiler(plan, in_place=lent).whole(min(_MAX_BYTES, target.max_allocation // 2))):
            return None
        built = Built.of(plan, context, counts)
        arguments = built.arguments
        with context.busy:
            bound = BoundTile(built, tiling.tiles[0], dict.fromkeys(lent), resources, target.memory, tiling.largest)
            idle = resources.kept_tiles.put(key, idle)
    arguments = arguments or [kernel.packed(counts) for kernel in plan.attempts]
    if plan.root in lent:
        lent[plan.root] = result_array((spec.height, spec.width, len(plan.format.layout)), spec.dtype)
    with context.busy:
        own = bound.views
        if lent:
            bound.views = [
                view or borrowed(context, target, lent[stage], stage.spec.bounds, stage.spec)
                for stage, view in zip(plan.formats, own, strict=True)
            ]
            if None in bound.views:
                return None
        stream = resources.take_stream()
        bound.run(stream, arguments, sources)
        resources.give_stream(stream)
        bound.views = own
    result: Array = lent[plan.root] if plan.root in lent else bound.result.copy()
    if not idle:
        idle.append(bound)
    return result


class _KeptLaunches(NamedTuple):
    launches: list[tuple[Program, Launch]]
    slot_bytes: dict[int, int]
    intermediates: list[tuple[int, bytes]]  # the slot and the frame of each
    order: list[int]  # where each of the plan's `formats` is among the result, the inputs and the intermediates


def keep_launches(plan: Plan, tile: Tile, bound: BoundTile, resources: Resources) -> None:
    """After a plan has run as one tile on resident images."""
    if all(tile.windows[stage] == stage.spec.bounds for stage in plan.slots):
        views = dict(zip(plan.formats, bound.views, strict=True))
        intermediates = [(slot, views[stage].frame) for stage, slot in plan.slots.items()]
        order = list(map([plan.root, *plan.inputs, *plan.slots].index, plan.formats))
        kept = _KeptLaunches(bound.launches, tile.slot_bytes, intermediates, order)
        resources.kept_launches.put(_ready(plan).shape, kept)


def run_kept_launches(plan: Plan, images: Sequence[Any], device: Device) -> Resident | None:
    """None unless launches were kept for it. The GPU is idle until they start, so every microsecond here counts."""
    first = images[0]
    if type(first) is not Resident or first.device is not device or plan.histograms:
        return None
    resources = first.resources
    shape, arguments, _ = _ready(plan)
    kept: _KeptLaunches | None = resources.kept_launches.get(shape)
    if kept is None:
        return None
    views: list[Any] = [None]
    for stage in plan.inputs:
        source = first if stage.source == 0 else given(stage, images, device)
        if type(source) is not Resident or source.resources is not resources:
            return None
        views.append(source.view)
    try:
        with resources.context.busy, resources.resident_lock:
            result = Resident(plan.spec, plan.format.layout, device, resources)
            views[0], workspace = result.view, None
            if kept.slot_bytes:
                pool, budget = resources.resident_memory, plan.target.memory
                leases = {slot: Lease(pool, size, budget) for slot, size in kept.slot_bytes.items()}
                views += [(leases[slot].block.buffer, frame) for slot, frame in kept.intermediates]
                workspace = leases[WORKSPACE].block.buffer if WORKSPACE in leases else None
            launch_all(resources.resident_stream, kept.launches, arguments, [views[n] for n in kept.order], workspace)
            result.complete = resources.submit_resident_work()
    except OutOfDeviceMemory:
        return None
    return result
