"""Weighted sums of a few neighbours along a line, which a dense mask would be mostly empty for."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.groups import fitted_group
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge, Schedule
from magickcl.engine.stencil import CPU_LANES, GPU_LANES, Footprint
from magickcl.masks.mask import EPSILON
from magickcl.spec import DOUBLE, Array

_CPU_BLOCK, _CPU_MARGIN = (256, 32), 32


class SparseTaps(NamedTuple):
    """`weights` at (dx, dy) `offsets` from the output pixel. Consecutive taps should lie close together."""

    offsets: Array
    weights: Array

    @classmethod
    def along(cls, offsets: Array, weights: Array) -> SparseTaps:
        """With consecutive taps on one pixel merged, and those of no consequence dropped."""
        starts = np.flatnonzero(np.r_[True, np.diff(offsets, axis=0).any(axis=1)])
        merged = np.add.reduceat(weights, starts)
        kept = abs(merged) >= EPSILON * abs(merged).max()
        return cls(offsets[starts[kept]].astype(int), merged[kept])

    def total(self, absolute: bool = False) -> float:
        return float((abs(self.weights) if absolute else self.weights).sum())

    def is_identity(self) -> bool:
        return not self.offsets.any() and abs(self.total() - 1) < EPSILON

    def summed(self, image: Picture, edge: Edge) -> Picture:
        row_bytes = image.spec.channels * image.real.itemsize
        if image.on_cpu:
            block, margin = _CPU_BLOCK, _CPU_MARGIN
            pitch, rows = block[0] + margin + CPU_LANES, 2 * block[1] + margin
            # As many sums as leave registers for the weight.
            layout = {"ROWS": block[1], "ABREAST": 4 if image.target.avx512 and image.real != DOUBLE else 1}
        else:
            down, margin = (8, 8) if image.real == DOUBLE else (16, 16 if row_bytes <= 16 else 12)
            across, down = fitted_group(image.target, 8, down)
            block = (across * GPU_LANES, down)
            pitch, rows = block[0] + margin + GPU_LANES, block[1] + margin
            layout = {"TILE_ROWS": rows, "ABREAST": 1}
        pieces, offsets = self._pieces(margin)
        (left, top), (right, bottom) = np.minimum(self.offsets.min(0), 0).tolist(), self.offsets.max(0).tolist()
        schedule = Schedule(
            call("convolve/sparse.sparse_sum", count=len(pieces), pieces=pieces, offsets=offsets, weights=self.weights),
            Footprint(-left, -top, right - left + 1, bottom - top + 1).needs(),
            block,
            group=(block[0] // GPU_LANES, block[1]),
            scratch=pitch * rows * row_bytes,
            cost=4 * image.spec.channels * len(offsets),
            defines=layout | {"PITCH": pitch},
        )
        return image.neighbourhood(schedule, edge=edge)

    def _pieces(self, margin: int) -> tuple[list[tuple[int, ...]], Array]:
        """Runs of taps that span at most `margin`, as `tap_piece` in sparse.cl, and each tap's offset in its own."""
        pieces: list[tuple[int, ...]] = []
        offsets, first = self.offsets.copy(), 0
        while first < len(offsets):
            ahead = offsets[first : first + 2 * margin + 1]
            spans = (np.maximum.accumulate(ahead) - np.minimum.accumulate(ahead)).max(axis=1)
            run = ahead[: np.count_nonzero(spans <= margin)]
            x, y = run.min(axis=0)
            x -= x % GPU_LANES  # keeps a GPU's loads aligned
            run -= (x, y)
            pieces.append((x, y, *(run.max(axis=0) + 1), first, first + len(run)))
            first += len(run)
        return pieces, offsets
