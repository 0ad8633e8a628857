"""Passes of Pillow's box, at a cost that hardly depends on its size: picks the method and its schedule."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.groups import fitted_group
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Neighbourhood, Schedule
from magickcl.engine.stencil import CPU_LANES, GPU_LANES, Footprint
from magickcl.spec import UCHAR, round_up

# As in cl_programs/box/lines.cl.
_RUN, _SLACK = 15, 16
# With wider margins than this, one strip's rings would outgrow the caches, so each axis gets a kernel.
_WIDEST_FUSED_MARGIN = 256
# Up to here Pillow's box of a whole radius is exactly the rounded mean, and 16 bits can divide exactly.
_LONGEST_PLAIN_REACH = 64


class _Boxes(NamedTuple):
    """Passes along one axis, with the weight `inner` nearer than `reach` and `outer` at that distance."""

    passes: int
    reach: int
    inner: float
    outer: float
    is_whole: bool = True

    @classmethod
    def of(cls, radius: float, passes: int, in_bytes: bool) -> _Boxes:
        single = np.float32(radius)
        if not single:
            return _NO_BOXES
        if not in_bytes:
            return cls(passes, int(radius) + 1, 1 / (2 * radius + 1), radius % 1 / (2 * radius + 1))
        inner = int(np.float32(1 << 24) / (single * 2 + 1))
        outer = ((1 << 24) - (2 * int(single) + 1) * inner) // 2
        return cls(passes, int(single) + 1, inner, outer, float(single).is_integer())

    @property
    def margin(self) -> int:
        return self.passes * self.reach

    def as_mean(self) -> _Boxes:
        """With the multiplier and shift that divide by the window's size in place of the weights."""
        size = 2 * self.reach - 1
        shift = size.bit_length() - 1
        return self._replace(inner=-(-(1 << 16 + shift) // size), outer=shift)


_NO_BOXES = _Boxes(0, 1, 0, 0)


def box_blurred(image: Picture, x_radius: float, y_radius: float, passes: int) -> Picture:
    """All the passes across and then all those down. Each repeats the edge, and in 8 bits each rounds."""
    in_bytes = image.spec.dtype == UCHAR
    across, down = (_Boxes.of(radius, passes, in_bytes) for radius in (x_radius, y_radius))
    if not (across.passes or down.passes):
        return image
    if not (in_bytes and image.on_cpu):
        return _along(_along(image, across, is_across=True), down, is_across=False)
    if across.passes and down.passes and max(across.margin, down.margin) > _WIDEST_FUSED_MARGIN:
        return _in_strips(_in_strips(image, across, _NO_BOXES).stored(), _NO_BOXES, down)
    return _in_strips(image, across, down)


def _footprint(across: int, down: int) -> Footprint:
    return Footprint.centred(2 * across + 1, 2 * down + 1)


def _in_strips(image: Picture, across: _Boxes, down: _Boxes) -> Picture:
    spec, defines = image.spec, {"ROWS_AHEAD": CPU_LANES}
    if all(boxes.is_whole and boxes.reach <= _LONGEST_PLAIN_REACH for boxes in (across, down)):
        across, down, defines = across.as_mean(), down.as_mean(), defines | {"PLAIN_MEAN": 1}
    widest = max(512, 16 * across.margin) if down.margin <= _WIDEST_FUSED_MARGIN else 128
    across_vectors = -(-spec.width // (-(-spec.width // widest) * CPU_LANES))
    ring_rows = 1 << (2 * down.margin + CPU_LANES - 1).bit_length()
    # A ring is followed by its totals, and the line is shifted by one more margin as it is blurred.
    vectors = across_vectors * (ring_rows + CPU_LANES) + (across_vectors + 2) * CPU_LANES + 3 * across.margin
    axes = [(spec.width, *across[:4]), (spec.height, *down[:4])]
    schedule = Schedule(
        call("box/strips.blur_strip", axes=axes, ring_rows=ring_rows),
        _footprint(across.margin, down.margin).needs(),
        block=(across_vectors * CPU_LANES, round_up(max(1, 16 * down.margin), CPU_LANES)),
        scratch=vectors * 4 * CPU_LANES,
        cost=10 * spec.channels * (1 + across.passes + down.passes),
        defines=defines,
    )
    return image.neighbourhood(schedule)


class _Lines(NamedTuple):
    """The room in scratch memory of cl_programs/box/lines.cl."""

    side: int  # how many lines
    length: int
    results: int  # along a line; not positive if the margins leave no room
    bytes: int

    @classmethod
    def around(cls, image: Picture, margin: int, is_across: bool) -> _Lines:
        channels, in_bytes = image.spec.channels, image.spec.dtype == UCHAR
        pixel_bytes = 4 if in_bytes else channels * image.real.itemsize
        position_bytes = 2 * pixel_bytes + -(-channels * (4 if in_bytes else image.real.itemsize) // _RUN)
        overhead = round_up(margin, GPU_LANES) + margin + 2 * _SLACK
        if image.on_cpu:
            count = CPU_LANES if is_across else 4 * CPU_LANES
            along = image.spec.width if is_across else image.spec.height
            results = round_up(min(along, max(256, 16 * margin)), CPU_LANES)
            return cls(count, results + overhead, results, count * (results + overhead) * position_bytes)
        # Always the same size, so that a new radius compiles nothing.
        room = min(image.target.local_memory, 32 << 10) - 1024
        count = 2 * GPU_LANES if pixel_bytes == 4 and margin <= 48 else GPU_LANES
        length = room // (count * position_bytes)
        return cls(count, length, (length - overhead) // GPU_LANES * GPU_LANES, room)


def _along(image: Picture, boxes: _Boxes, is_across: bool) -> Picture:
    if not boxes.passes:
        return image
    in_bytes = image.spec.dtype == UCHAR
    lines = _Lines.around(image, boxes.margin, is_across)
    if boxes.passes > 1 and not image.on_cpu and lines.results < lines.length // 3:
        for _ in range(boxes.passes):
            image = _along(image, boxes._replace(passes=1), is_across)
        return image
    # Between kernels, 8-bit results stay 8-bit.
    image = image.stored() if in_bytes and isinstance(image.stage, Neighbourhood) else image
    needs = (_footprint(boxes.margin, 0) if is_across else _footprint(0, boxes.margin)).needs()
    box = {"reach": boxes.reach, "inner": boxes.inner, "outer": boxes.outer}
    if lines.results < CPU_LANES:
        entry = call("box/taps.blur_tap_by_tap", dx=is_across, dy=not is_across, **box)
        cost = 20 * image.spec.channels * boxes.reach
        group = fitted_group(image.target, 8, 8)
        return image.neighbourhood(
            Schedule(entry, needs, (32, group[1]), group, cost=cost, defines={"IN_BYTES": in_bytes})
        )
    block = (lines.results, lines.side) if is_across else (lines.side, lines.results)
    entry = call(
        "box/lines.blur_lines",
        block_height=block[1],
        length=lines.length,
        size=image.spec.width if is_across else image.spec.height,
        passes=boxes.passes,
        **box,
    )
    schedule = Schedule(
        entry,
        needs,
        block,
        group=(256, 1),
        scratch=lines.bytes,
        cost=15 * image.spec.channels * boxes.passes * lines.length / lines.results,
        defines={"ACROSS": is_across, "IN_BYTES": in_bytes, "LINES": lines.side, "ROWS_AHEAD": CPU_LANES},
    )
    return image.neighbourhood(schedule)
