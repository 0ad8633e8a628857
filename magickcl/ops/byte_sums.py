"""Weighted sums of 8-bit pixels under whole-number weights, four products to an instruction."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from magickcl.engine.calls import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge, Schedule
from magickcl.engine.stencil import CPU_LANES
from magickcl.ops.opaque import stored_bytes, where_opaque
from magickcl.ops.taps import ROUGH_LEVELS, Estimate, Taps
from magickcl.spec import Array, round_up

_ROWS = 8
_LONGEST_RUN = 16
# Past this a transform is always cheaper.
_WIDEST = 36
# In bytes: odd numbers of cache lines, and few enough that the window stays in the first cache.
_PITCH = 576
# Masks this small wait for memory, so a second byte of each weight is free.
_FREE_TAPS = 12
_LARGEST_PAIR = 127 * 256 + 127
# An error that float's own rounding could have made, in levels for each unit of Σ|k|.
_EXACT = 2e-5


class _Whole(NamedTuple):
    """The mask as `unit` times whole `weights`. `error` is the most that this changes a result, in levels."""

    weights: Array
    unit: float
    error: float

    @property
    def is_exact(self) -> bool:
        return bool(self.error <= _EXACT * abs(self.unit * self.weights).sum())


def _rounded(grid: Array, scales: Array) -> _Whole:
    """At the best of these scales."""
    weights = np.rint(np.multiply.outer(scales, grid.ravel()))
    total, sums = grid.sum(), weights.sum(axis=1)
    # A mask that keeps its sum keeps flat areas as they are, and is unbiased.
    if abs(total) > 1e-9 * abs(grid).sum():
        units = total / np.where(sums == 0, np.inf, sums)
    else:
        weights[:, np.argmax(abs(grid))] -= sums
        units = 1 / scales
    misses = weights * units[:, None] - grid.ravel()
    errors = 127.5 * (abs(misses).sum(axis=1) + abs(misses.sum(axis=1)))
    best = int(np.argmin(errors))
    return _Whole(weights[best].astype(np.int64).reshape(grid.shape), float(units[best]), float(errors[best]))


def _in_whole_numbers(grid: Array, exact: bool) -> _Whole | None:
    sizes = abs(grid[grid != 0])
    one_byte, largest = 255 if grid.min() >= 0 else 127, sizes.max()
    # Typed masks are small multiples of a half, a third... of their least weight.
    most = min(_LARGEST_PAIR - grid.size, 2**31 / 256 * largest / sizes.sum())
    scales = np.arange(1, 9) / max(sizes.min(), largest / most)
    scales = scales[scales * largest <= most + 1]
    if _rounded(grid, scales).is_exact:
        return next(whole for scale in scales if (whole := _rounded(grid, scale[None])).is_exact)
    if exact:
        return None
    if grid.size > _FREE_TAPS:
        found = _rounded(grid, np.linspace(0.9, 1, 16) * one_byte / largest)
        if found.error <= ROUGH_LEVELS and abs(found.weights).max() <= one_byte:
            return found
    found = _rounded(grid, np.array([most / largest]))
    return found if found.error <= ROUGH_LEVELS else None


def _pieces(weights: Array, run: int, row_bytes: int) -> Array:
    """For cl_programs/convolve_bytes.cl. Those of only zeros are left out."""
    height, width = weights.shape
    padded = np.zeros((round_up(height, run), round_up(width, 4)), np.uint8)
    padded[:height, :width] = weights & 255
    words = padded.view(np.int32).reshape(-1, run, padded.shape[1] // 4).transpose(0, 2, 1)
    down, across = np.nonzero(words.any(axis=2))
    return np.column_stack([down * run * row_bytes + 4 * across, words[down, across]])


def by_bytes(image: Picture, taps: Taps, edge: Edge, otherwise: Callable[[], Picture]) -> Estimate | None:
    footprint = taps.footprint
    _, _, width, height = footprint
    source = stored_bytes(image) if image.target.isa == "avx512vbmi" and max(width, height) <= _WIDEST else None
    if source is None or any(value not in range(256) for value in edge.fill):
        return None
    grid = np.nan_to_num(taps.dense().grid)
    whole = _in_whole_numbers(grid, image.notes.get("exact", True)) if grid.any() else None
    if whole is None:
        return None
    weighted, weights = source is not image, whole.weights
    unsigned = weights.min() >= 0 and 127 < weights.max() <= 255
    run = -(-height // -(-height // _LONGEST_RUN))
    row_bytes = (image.spec.colours + 1 if weighted else image.spec.channels) * _PITCH
    high, low = (_pieces(part, run, row_bytes) for part in ((weights + 128 >> 8) * (not unsigned), weights))
    cost = (len(high) + len(low)) * (run + 1) - 3
    capacity = _ROWS + round_up(height, run) - 1 + (round_up(height, _ROWS) if height > 9 else 0)

    def build() -> Picture:
        entry = call(
            "convolve_bytes.convolve_bytes",
            capacity=capacity,
            pieces=np.concatenate([high, low]),
            high=len(high),
            low=len(low),
            start=128 * int(weights.sum()) * unsigned,
            unit=whole.unit,
            opaque_sum=255 * grid.sum(),
            **footprint._asdict(),
        )
        flags = {"UNSIGNED": unsigned, "SELF_CHECKED": weighted}
        schedule = Schedule(
            entry,
            footprint.needs(),
            block=(_PITCH - round_up(width - 1, CPU_LANES) - 64, round_up(4 * height, _ROWS)),
            # A step that moves no rows down lets the pieces' padding reach further.
            scratch=(capacity + run + 1) * row_bytes,
            cost=image.spec.channels * cost,
            defines={"RUN": run, "ROWS": _ROWS, "PITCH": _PITCH // 4, "ROWS_AHEAD": _ROWS}
            | {name: 1 for name, wanted in flags.items() if wanted},
            rough=not whole.is_exact,
        )
        if weighted:
            return where_opaque(source, schedule, otherwise(), footprint, (1, 1), 255)
        return image.core(schedule, edge=edge)

    return Estimate(cost, build)
