"""Schedules for kernels that have only point stages."""

from __future__ import annotations

from collections.abc import Mapping

from magickcl.engine.functions import call, program_text
from magickcl.engine.fusion import Fused, Path
from magickcl.engine.groups import fitted_group
from magickcl.engine.stages import Format, Point, Rearrangement, Schedule, Shift, Stage, Stored
from magickcl.spec import UCHAR
from magickcl.target import Target

_WHOLE_ROWS = (1 << 16, 1)


def point_schedule(fused: Fused, formats: Mapping[Stage, Format], target: Target) -> Schedule:
    """Also for the margins of a kernel that has a neighbourhood stage, where nothing reads that."""
    each_pixel = Schedule(call("engine/copy.each_pixel"), lambda area: (), _WHOLE_ROWS)
    if target.schedule == "tiles":
        return each_pixel._replace(block=(128, 8), group=fitted_group(target, 32, 4))
    if fused.has_margins:
        return each_pixel
    if copies_bytes(fused, formats, target):
        return each_pixel._replace(entry=call("engine/copy.copy_rows"))
    if _maps_bytes(fused, formats):
        return each_pixel._replace(entry=call("engine/byte_tables.through_tables"), scratch=8192)
    return each_pixel


def loop_starts(fused: Fused, target: Target) -> list[int]:
    """Loop fission: the positions in `fused.after` at which a CPU's kernel of point stages starts another loop.

    A processor can work on several vectors at once only while a loop is short. Just one pixel passes between loops.
    """
    calls = [stage.call for stage, _ in fused.after if isinstance(stage, Point) and stage not in fused.buffers]
    is_plain = target.schedule == "strips" and not (fused.neighbourhood or any(one.function.snippets for one in calls))
    if not is_plain or not any(one.function.has_long_latency for one in calls):
        return []
    starts: list[int] = []
    wanted: set[tuple[Stage, Path]] = set()
    for position, (stage, path) in reversed(list(enumerate(fused.after))):
        wanted.discard((stage, path))
        if stage not in fused.buffers:
            wanted |= {(source, (*path, stage) if isinstance(stage, Shift) else path) for source in stage.inputs}
        before = fused.after[position - 1]
        if isinstance(stage, Point) and wanted == {before} and _is_worth_a_loop(before[0], fused):
            starts.insert(0, position)
    return starts


def _is_worth_a_loop(stage: Stage, fused: Fused) -> bool:
    """The engine's own steps, such as rescaling, are not."""
    own = program_text("engine/pixels.cl")
    return isinstance(stage, Point) and stage not in fused.buffers and stage.call.function.text != own


def copies_bytes(fused: Fused, formats: Mapping[Stage, Format], target: Target) -> bool:
    """Whether a CPU can move the only input's pixels as they are stored."""
    (source, *others), around = fused.buffers, fused.neighbourhood
    between = {stage for part in (*fused.before, fused.after) for stage, _ in part} - {source, around, fused.root}
    return (
        target.schedule == "strips"
        and isinstance(fused.root, Stored)
        and isinstance(around, Rearrangement | None)
        and not others
        and all(isinstance(stage, Shift) and not (around and stage.pads) for stage in between)
        and (formats[source], source.spec[2:4]) == (formats[fused.root], fused.root.spec[2:4])
    )


def _maps_bytes(fused: Fused, formats: Mapping[Stage, Format]) -> bool:
    """Whether each byte of the result is a function of the same byte of the only input."""
    source, *others = fused.buffers
    between = [stage for stage, _ in fused.after if stage not in (source, fused.root)]
    return (
        not others
        and formats[source] == formats[fused.root]
        and formats[source].dtype == UCHAR
        and all(stage.spec[:4] == source.spec[:4] for stage in (*between, fused.root))
        and all(isinstance(stage, Point) and _is_curve(stage) for stage in between)
        and bool(between)
    )


def _is_curve(stage: Point) -> bool:
    """On one channel, any function is, unless it knows where the pixel lies."""
    function = stage.call.function
    sees_place = function.snippets or any(one.type == "place" for one in function.parameters)
    return function.channelwise or (stage.spec.channels == 1 and not sees_place)
