"""The minimum or maximum over a neighbourhood of any shape, from partial extremes that its taps share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.engine.stencil import GPU_LANES, Footprint, stencil
from magickcl.methods.extremes.schedules import sweepable, swept, too_little_memory
from magickcl.methods.extremes.sweeps import Op, Program, Tap
from magickcl.spec import FLOAT, Array, Rect

# A shape with more run lengths than this builds only powers of two, and reads two of them for each run.
_MAX_LENGTHS = 8
# Runs repeated on more rows than these are reduced down the columns: by doubling, then by van Herk's method.
_TALL, _VERY_TALL = 5, 16
# A GPU sweeps floats one at a time, so it is quicker to compare this many directly.
_MAX_DIRECT = 9


class Shape(NamedTuple):
    """A set of offsets from a pixel, as rectangles that don't overlap."""

    parts: tuple[Rect, ...]

    @classmethod
    def of(cls, members: Array, x: int, y: int) -> Shape:
        """From a grid of booleans, with the pixel itself at (x, y)."""
        parts: list[Rect] = []
        growing: dict[tuple[int, int], int] = {}
        for row, line in enumerate(np.pad(members, ((0, 1), (1, 1)))):
            ends = np.flatnonzero(line[1:] != line[:-1]).tolist()
            runs = {run: growing.pop(run, row) for run in zip(ends[::2], ends[1::2], strict=True)}
            parts += (Rect(start - x, top - y, end - start, row - top) for (start, end), top in growing.items())
            growing = runs
        return cls(tuple(parts))

    @property
    def bounds(self) -> Rect:
        x, y = min(part.x for part in self.parts), min(part.y for part in self.parts)
        return Rect(x, y, max(part.right for part in self.parts) - x, max(part.bottom for part in self.parts) - y)

    @property
    def footprint(self) -> Footprint:
        """The smallest footprint that holds the shape and the pixel itself."""
        x, y, width, height = Shape((*self.parts, Rect(0, 0, 1, 1))).bounds
        return Footprint(-x, -y, width, height)

    def within(self, area: Rect) -> Shape:
        def clipped(part: Rect) -> Rect:
            x, y = max(part.x, area.x), max(part.y, area.y)
            return Rect(x, y, min(part.right, area.right) - x, min(part.bottom, area.bottom) - y)

        return Shape(tuple(part for part in map(clipped, self.parts) if part.width > 0 and part.height > 0))

    @property
    def is_rectangle(self) -> bool:
        """Whether it fills its footprint."""
        return len(self.parts) == 1 and self.parts[0].contains(Rect(0, 0, 1, 1))

    def runs(self) -> list[tuple[int, int, int]]:
        """Each run's row, first column and length, in reading order."""
        return sorted((y, part.x, part.width) for part in self.parts for y in range(part.y, part.bottom))


def rectangle(footprint: Footprint) -> Shape:
    return Shape((Rect(-footprint.left, -footprint.top, footprint.width, footprint.height),))


def _covering(length: int, piece: int) -> list[int]:
    """The starts of the fewest pieces that cover `length`. The last two may overlap."""
    return [*range(0, length - piece, piece), length - piece]


def _merged(program: Program, op: Op, taps: list[Tap]) -> Tap:
    return taps[0] if len(taps) == 1 else program.add(op, *taps)


def _column(program: Program, op: Op, row: list[Tap], height: int, on_cpu: bool) -> list[Tap]:
    """Taps that cover `height` rows, given those that cover the first."""
    if on_cpu and height > _VERY_TALL:
        own = program.add(op, *row)
        return [program.add(op, own, own.moved(0, height - 1), span=height)]
    source, covered = _merged(program, op, row), 1
    if height > _TALL:
        while 4 * covered < height:
            source, covered = program.add(op, *(source.moved(0, n * covered) for n in range(4))), 4 * covered
    return [source.moved(0, dy) for dy in _covering(height, covered)]


def add_extreme(program: Program, shape: Shape, *, maximum: bool, on_cpu: bool) -> Tap:
    """Adds the sweeps for the input's extreme over a shape that is not empty."""
    op = Op.MAXIMUM if maximum else Op.MINIMUM
    exact = len({part.width for part in shape.parts}) <= _MAX_LENGTHS
    by_length: dict[int, list[Rect]] = defaultdict(list)
    for part in shape.parts:
        by_length[part.width if exact else 1 << (part.width.bit_length() - 1)].append(part)

    # `run` is the extreme of `length` pixels from each one on. Sweeps are centred, which keeps margins small.
    run, length = Tap(), 1
    pending: list[Tap] = []
    for wanted, parts in sorted(by_length.items()):
        while length < wanted:
            longer = min(wanted, 4 * length)
            middle = (longer - 1) // 2
            run = program.add(op, *(run.moved(dx - middle, 0) for dx in _covering(longer, length))).moved(middle, 0)
            length = longer
        for part in parts:
            row = [run.moved(part.x + dx, 0) for dx in _covering(part.width, length)]
            for tap in _column(program, op, row, part.height, on_cpu) if part.height > 1 else row:
                if len(pending) == 4:
                    pending = [program.add(op, *pending)]
                pending.append(tap.moved(0, part.y))
    return _merged(program, op, pending)


def _in_one_kernel(image: Picture, shape: Shape, edge: Edge, maximum: bool, only_if_roomy: bool) -> Picture | None:
    # Read from the shape's middle, in whole vectors, so that one far from the pixel needs no more scratch memory.
    bounds = shape.bounds
    dx, dy = int((bounds.x + bounds.width // 2) / GPU_LANES) * GPU_LANES, bounds.y + bounds.height // 2
    program = Program(offset=(dx, dy))
    centred = Shape(tuple(part.moved(-dx, -dy) for part in shape.parts))
    result = add_extreme(program, centred, maximum=maximum, on_cpu=image.on_cpu)
    return swept(image, program.ending_in(result), edge, only_if_roomy=only_if_roomy)


def _in_pieces(image: Picture, shape: Shape, edge: Edge, maximum: bool) -> Picture:
    """Halves the shape until its pieces fit a kernel each."""
    image = sweepable(image)
    if result := _in_one_kernel(image, shape, edge, maximum, only_if_roomy=False):
        return result
    x, y, width, height = shape.bounds
    if width == height == 1:
        raise too_little_memory(image)
    if width > height:
        halves = Rect(x, y, width // 2, height), Rect(x + width // 2, y, width - width // 2, height)
    else:
        halves = Rect(x, y, width, height // 2), Rect(x, y + height // 2, width, height - height // 2)
    first, second = (_in_pieces(image, shape.within(half), edge, maximum) for half in halves)
    return first.point(call("extremes/merge.more_extreme", sign=1.0 if maximum else -1.0), second)


def shape_extreme(image: Picture, shape: Shape, edge: Edge, *, maximum: bool) -> Picture:
    """Each channel's minimum or maximum over a shape that is not empty, not weighted by alpha. NaN propagates."""
    if shape.is_rectangle:
        return rectangle_extreme(image, shape.footprint, edge, maximum=maximum)
    return _in_pieces(image, shape, edge, maximum)


def _halves(footprint: Footprint) -> Iterator[Footprint]:
    """Two smaller rectangles that, applied in turn, equal this one under any edge rule. There may be none."""
    left, top, width, height = footprint
    if width > 1 and height > 1:
        yield from (Footprint(left, 0, width, 1), Footprint(0, top, 1, height))
        return
    # The first must be symmetrical, so that its result still mirrors at the edge.
    across, down = min(left, width - 1 - left, width // 4), min(top, height - 1 - top, height // 4)
    if across or down:
        yield Footprint(across, down, 2 * across + 1, 2 * down + 1)
        yield Footprint(left - across, top - down, width - 2 * across, height - 2 * down)


def rectangle_extreme(image: Picture, footprint: Footprint, edge: Edge, *, maximum: bool) -> Picture:
    """Each channel's minimum or maximum over a rectangle, not weighted by alpha. NaN propagates."""

    def clipped(before: int, length: int, size: int) -> tuple[int, int]:
        # Farther than this, every pixel that the edge rule can give has been seen.
        limit = 2 * size if edge.rule in ("mirror", "reflect") else size
        return min(before, limit), min(before, limit) + 1 + min(length - 1 - before, limit)

    left, width = clipped(footprint.left, footprint.width, image.spec.width)
    top, height = clipped(footprint.top, footprint.height, image.spec.height)
    if width == height == 1:
        return image
    footprint = Footprint(left, top, width, height)
    if not image.on_cpu and image.spec.dtype == FLOAT and width * height <= _MAX_DIRECT:
        extreme = call("extremes/window.window_extreme", maximum=maximum, **footprint._asdict())
        return stencil(image, extreme, footprint, edge)
    if result := _in_one_kernel(image, rectangle(footprint), edge, maximum, only_if_roomy=True):
        return result
    # A CPU's cost for a line does not depend on its length.
    halves = [] if image.on_cpu and 1 in (width, height) else list(_halves(footprint))
    for half in halves:
        image = rectangle_extreme(image, half, edge, maximum=maximum)
    return image if halves else _in_pieces(image, rectangle(footprint), edge, maximum)
