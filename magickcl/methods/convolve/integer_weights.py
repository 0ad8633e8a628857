"""Masks as integers of one or two bytes, and what that costs in accuracy on 8-bit pixels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from magickcl.spec import Array

#: The largest weight that one unsigned byte holds, and two signed ones.
ONE_BYTE, TWO_BYTES = 255, 127 * 256 + 127
# An error that float's own rounding could have made, in levels for each unit of Σ|k|.
_EXACT = 2e-5


class IntegerMask(NamedTuple):
    """A mask as `unit` times integer `weights`. `error` is the most that this changes a result, in levels."""

    weights: Array
    unit: float
    error: float

    @property
    def is_exact(self) -> bool:
        return bool(self.error <= _EXACT * abs(self.unit * self.weights).sum())

    @property
    def inexact(self) -> float:
        """Its error, unless float's own rounding could have made that."""
        return 0.0 if self.is_exact else self.error


def worst_error(misses: Array) -> Array:
    """In levels, on the worst 8-bit pixels, of weights that are off by so much along the last axis."""
    return 127.5 * (abs(misses).sum(axis=-1) + abs(misses.sum(axis=-1)))  # type: ignore[no-any-return]


def _rounded(grid: Array, scales: Array) -> IntegerMask:
    """At the best of these scales."""
    weights = np.rint(np.multiply.outer(scales, grid.ravel()))
    total, sums = grid.sum(), weights.sum(axis=1)
    # A mask that keeps its sum keeps flat areas as they are, and is unbiased.
    if abs(total) > 1e-9 * abs(grid).sum():
        units = total / np.where(sums == 0, np.inf, sums)
    else:
        weights[:, np.argmax(abs(grid))] -= sums
        units = 1 / scales
    errors = worst_error(weights * units[:, None] - grid.ravel())
    best = int(np.argmin(errors))
    return IntegerMask(weights[best].astype(np.int64).reshape(grid.shape), float(units[best]), float(errors[best]))


def in_integers(grid: Array, tops: Sequence[int], allowed: float) -> IntegerMask | None:
    """Exactly if it can be. Otherwise its largest weight is the first of `tops` that keeps to `allowed`."""
    sizes = abs(grid[grid != 0])
    largest = sizes.max()
    # Sums must fit 32 bits, and one weight may have to take up the others' roundings.
    max_weight = min(TWO_BYTES - grid.size, 2**31 / 257 * largest / sizes.sum())
    # Typed masks are small multiples of their least weight, or of a half or a third of it.
    scales = np.arange(1, 9) / max(sizes.min(), largest / max_weight)
    scales = scales[scales * largest <= max_weight + 1]
    if _rounded(grid, scales).is_exact:
        return next(mask for scale in scales if (mask := _rounded(grid, scale[None])).is_exact)
    for top in tops if allowed > 0 else ():
        mask = _rounded(grid, np.linspace(0.85, 1, 24) * min(top, max_weight) / largest)
        if mask.error <= allowed:
            return mask
    return None
