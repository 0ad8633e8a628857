"""Weighted sums of neighbours, for every plane alike: picks the method and its schedule."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from magickcl.engine.calls import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge, Schedule, upstream
from magickcl.engine.stencil import CPU_LANES, GPU_LANES, Footprint, Strip
from magickcl.ops.fourier import best_transform, fourier_schedule
from magickcl.spec import DOUBLE, UINT, Array, round_up

# Masks up to this size have their size compiled in.
_SMALL = 9
# No transform is cheaper than this many taps.
_LEAST_FOURIER_COST = 100


class Taps(NamedTuple):
    """Weights that lie over the image as written, with the output pixel under (x, y).

    Either `grid` is the mask, with NaN for holes, or it is one row, and the mask is `column` times it.
    """

    grid: Array
    x: int
    y: int
    column: Array | None = None

    @classmethod
    def separable(cls, row: Array, column: Array) -> Taps:
        """Centred."""
        return cls(row[None], (len(row) - 1) // 2, (len(column) - 1) // 2, column)

    @property
    def footprint(self) -> Footprint:
        height = len(self.grid if self.column is None else self.column)
        return Footprint(self.x, self.y, self.grid.shape[1], height)

    def total(self, absolute: bool = False) -> float:
        parts = (self.grid,) if self.column is None else (self.grid, self.column)
        return float(np.prod([np.nansum(abs(part) if absolute else part) for part in parts]))

    def dense(self) -> Taps:
        return self if self.column is None else Taps(self.column[:, None] * self.grid, self.x, self.y)

    def is_identity(self) -> bool:
        grid, column = np.nan_to_num(self.grid), self.column
        if column is None:
            return bool(np.count_nonzero(grid) == 1 and grid[self.y, self.x] == 1)
        return bool(np.count_nonzero(grid) == np.count_nonzero(column) == 1 and grid[0, self.x] * column[self.y] == 1)

    def within(self, width: int, height: int) -> Taps:
        """For a separable mask over a small image: weights that only ever reach past its edge are merged."""

        def merged(weights: Array, origin: int, size: int) -> tuple[Array, int]:
            first = max(0, origin - size)
            return np.bincount(np.clip(np.arange(len(weights)), first, origin + size) - first, weights), origin - first

        assert self.column is not None
        (row, x), (column, y) = merged(self.grid[0], self.x, width), merged(self.column, self.y, height)
        return Taps(row[None], x, y, column)

    def factored(self, tolerance: float) -> Taps:
        """As a row and a column, if their product gives every weight to within `tolerance` of itself."""
        grid = self.grid
        if self.column is not None or np.isnan(grid).any() or not grid.any():
            return self
        v, u = np.unravel_index(np.argmax(abs(grid)), grid.shape)
        column = grid[:, u] / grid[v, u]
        # Weights too small for a float to hold exactly may differ.
        if (abs(column[:, None] * grid[v] - grid) > tolerance * abs(grid) + 1e-37 * abs(grid[v, u])).any():
            return self
        return Taps(grid[v : v + 1], self.x, self.y, column)


def weighted_sum(image: Picture, taps: Taps, edge: Edge, divided: bool = False) -> Picture:
    """`divided` says that small sums will be divided by each other, so that even those must be accurate."""
    _, _, width, height = taps.footprint
    # Two passes have an overhead of their own.
    if width * height <= width + height + (12 if image.on_cpu else 40):
        return _direct(image, taps.dense(), edge)
    taps = taps.factored(1e-13 if image.real == DOUBLE else 5e-7)
    if taps.column is not None and edge.rule in ("repeat", "fill"):
        taps = taps.within(image.spec.width, image.spec.height)
        _, _, width, height = taps.footprint
    tap_cost = width * height if taps.column is None else (0.9 if image.on_cpu else 2) * (width + height)
    direct_cost = tap_cost * image.real.itemsize / 4
    if direct_cost > _LEAST_FOURIER_COST:
        # Float's error is a millionth of the block's largest value: enough only for whole numbers.
        checked = may_be_infinite(image) or image.spec.dtype == UINT
        double = checked or divided or image.real == DOUBLE
        size = best_transform(image, taps.footprint, double)
        if size.cost * (1.5 if checked and not image.on_cpu else 1) < direct_cost and (
            image.target.doubles or not double
        ):
            schedule = fourier_schedule(image, taps.grid, taps.column, taps.footprint, size, double, checked)
            return image.core(schedule, edge=edge)
    if taps.column is None or image.on_cpu or max(width, height) <= _gpu_part(image) + 1:
        return _direct(image, taps, edge)
    # Too large for one tile. The second pass finds the first one's sum of the fill outside.
    across = _direct(image, _padded(image, Taps(taps.grid, taps.x, 0)), edge)
    edge = edge._replace(fill=tuple(value * taps.grid.sum() for value in edge.fill))
    return _direct(across, Taps(taps.column[:, None], 0, taps.y), edge)


def _padded(image: Picture, row: Taps) -> Taps:
    """With zeros out to whole lanes on the left and whole eights in all, so that one program serves every width."""
    if may_be_infinite(image) or row.grid.size <= _SMALL:
        return row
    lead = -row.x % GPU_LANES
    return Taps(np.pad(row.grid, ((0, 0), (lead, -(lead + row.grid.size) % 8))), row.x + lead, 0)


def may_be_infinite(image: Picture) -> bool:
    return any(stage.spec.dtype.kind == "f" for stage in upstream(image.stage))


def _direct(image: Picture, taps: Taps, edge: Edge) -> Picture:
    footprint = taps.footprint
    _, _, width, height = footprint
    defines = {}
    grid = taps.grid
    if np.isnan(grid).any():
        # Zero times a NaN or an infinity is not zero.
        if may_be_infinite(image):
            defines["HOLES"] = 1
        else:
            grid = np.nan_to_num(grid)
    weights = np.zeros((len(grid), round_up(width, 4)))
    weights[:, :width] = grid
    if taps.column is not None:
        defines["SEPARABLE"] = 1
        weights = np.concatenate([weights[0], taps.column])
        if image.on_cpu and all(np.allclose(one, one[::-1], rtol=1e-14, atol=0) for one in (grid[0], taps.column)):
            defines["SYMMETRIC"] = 1
    elif max(width, height) <= _SMALL:
        defines |= {"MASK_WIDTH": width, "MASK_HEIGHT": height}
    arguments = {"weights": weights, **footprint._asdict()}
    schedule = (_strips if image.on_cpu else _tiles)(image, footprint, defines, arguments)
    cost = image.spec.channels * (width * height if taps.column is None else width + height)
    return image.core(schedule._replace(cost=cost), edge=edge)


def _strips(image: Picture, footprint: Footprint, defines: dict[str, int], arguments: dict[str, object]) -> Schedule:
    _, _, width, height = footprint
    # As many sums as leave registers for the pixels and weights.
    rows = 8 if image.target.isa and image.real != DOUBLE else 4
    if "SEPARABLE" in defines:
        strip = Strip.around(image, 0, height, rows, least_width=256)
        line = image.spec.channels * (strip.pitch + round_up(width, CPU_LANES) + CPU_LANES) * image.real.itemsize
    else:
        strip, line = Strip.around(image, width - 1, height, rows, 1024 if height <= _SMALL else 512), 0
    return Schedule(
        call("convolve_strips.convolve", capacity=strip.capacity, **arguments),
        footprint.needs(),
        block=(strip.width, round_up(4 * height, rows)),
        scratch=strip.bytes + line,
        defines=defines | {"ROWS": rows, "PITCH": strip.pitch, "ROWS_AHEAD": rows},
    )


def _gpu_part(image: Picture) -> int:
    """The side of the largest piece of a mask for which a tile has room."""
    return 16 if image.real == DOUBLE else 32


def _tiles(image: Picture, footprint: Footprint, defines: dict[str, int], arguments: dict[str, object]) -> Schedule:
    left, _, width, height = footprint
    planes, part, lead = image.spec.channels, _gpu_part(image), -left % GPU_LANES
    small = "MASK_WIDTH" in defines
    # Work-items across and down, the rows that each computes, and the planes in the tile: the first that fits.
    shapes = [(part // 2, part // 4, 4, 1)]
    piece, margin = (part, part), (part + GPU_LANES, part)
    if small:
        margin = (lead + width - 1, height - 1)
        if planes > 1:
            preferred = (32, 4) if height <= 3 else (16, 8) if height <= 5 else (16, 16)
            shapes = [(*preferred, 2, planes), (16, 8, 2, planes), *shapes]
    elif height == 1:
        # A line needs a margin only along itself, which can then be longer.
        shapes, piece, margin = [(part // 2, 8, 4, 1)], (4 * part, 1), (4 * part + GPU_LANES, 0)
    elif width == 1:
        shapes, piece, margin = [(8, part, 4, 1)], (1, 3 * part), (0, 3 * part)
    for across, down, rows, held in shapes:
        group, block = (across, down), (across * GPU_LANES, down * rows)
        pitch, tile_rows = block[0] + round_up(margin[0], GPU_LANES), block[1] + margin[1]
        scratch = held * pitch * tile_rows * image.real.itemsize
        if scratch <= image.target.local_memory - 1024:
            break
    layout = {"ROWS": rows, "PITCH": pitch, "TILE_ROWS": tile_rows, "TILE_PLANES": held}
    layout["BATCH"] = min(6, -(-pitch // GPU_LANES * tile_rows // (across * down))) if small else 3
    mask = {"LEAD": lead, "PART_X": piece[0], "PART_Y": piece[1], "TAIL": (width - 2) % 8 + 2 if width > 1 else 1}
    return Schedule(
        call("convolve_tiles.convolve", **arguments),
        footprint.needs(),
        block,
        group,
        scratch=scratch,
        defines=defines | layout | mask,
    )
