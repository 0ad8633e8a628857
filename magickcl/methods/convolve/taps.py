"""What the methods of summing neighbours share: the weights that they are given, and the estimate that they return."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.engine.stencil import Footprint
from magickcl.spec import Array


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
        parts = (self.grid[self.grid == self.grid],) if self.column is None else (self.grid, self.column)
        return math.prod(float((abs(part) if absolute else part).sum()) for part in parts)

    def dense(self) -> Taps:
        return self if self.column is None else Taps(self.column[:, None] * self.grid, self.x, self.y)

    def is_identity(self) -> bool:
        grid, column = self.grid, self.column
        centre = grid[self.y, self.x] if column is None else grid[0, self.x] * column[self.y]
        return bool(
            centre == 1
            and np.count_nonzero(np.nan_to_num(grid)) == 1
            and (column is None or np.count_nonzero(column) == 1)
        )

    def within(self, width: int, height: int) -> Taps:
        """For a separable mask over a small image: weights that only ever reach past its edge are merged."""

        def merged(weights: Array, origin: int, size: int) -> tuple[Array, int]:
            first = max(0, origin - size)
            return np.bincount(np.clip(np.arange(len(weights)), first, origin + size) - first, weights), origin - first

        assert self.column is not None
        if self.grid.size <= width and len(self.column) <= height:
            return self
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


def is_symmetric(line: Array) -> bool:
    weights = line.tolist()
    return weights == weights[::-1] or bool((abs(line - line[::-1]) <= 1e-14 * abs(line)).all())


class Estimate(NamedTuple):
    """A method's offer to compute a weighted sum."""

    cost: float  # for each sample, in taps of a direct float sum, beyond the one load and store that all methods need
    build: Callable[[], Picture]
    error: float = 0.0  # the most that it changes a result by, in 8-bit levels
    serves_alpha: bool = True  # otherwise it leaves the translucent parts of an image to another method


class Request(NamedTuple):
    """A weighted sum that every method is asked about."""

    image: Picture
    taps: Taps
    edge: Edge
    divided: bool  # small sums will be divided by each other, so even those must be accurate
    offers: list[Estimate]  # of the methods that were asked before, the cheapest first
