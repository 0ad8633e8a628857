"""Weighted sums of neighbours, for every plane alike: picks the cheapest method."""

from __future__ import annotations

from collections.abc import Callable

from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.ops.direct import direct_cost, directly, pass_overhead
from magickcl.ops.fourier import best_transform, fourier_schedule
from magickcl.ops.low_rank import by_low_rank
from magickcl.ops.running_sums import by_running_sums
from magickcl.ops.taps import Estimate, Taps, may_be_infinite
from magickcl.spec import DOUBLE, UINT

# No transform is cheaper than this many taps.
_LEAST_FOURIER_COST = 100


def _by_fourier(image: Picture, taps: Taps, edge: Edge, divided: bool) -> Estimate | None:
    if direct_cost(image, taps) <= _LEAST_FOURIER_COST:
        return None
    # Float's error is a millionth of the block's largest value: enough only for whole numbers.
    checked = may_be_infinite(image) or image.spec.dtype == UINT
    double = checked or divided or image.real == DOUBLE
    if double and not image.target.doubles:
        return None
    size = best_transform(image, taps.footprint, double)

    def build() -> Picture:
        schedule = fourier_schedule(image, taps.grid, taps.column, taps.footprint, size, double, checked)
        return image.core(schedule, edge=edge)

    return Estimate(size.cost * (1.5 if checked and not image.on_cpu else 1), build)


#: Each returns None for what it can't sum accurately. The earlier wins a tie.
METHODS: list[Callable[[Picture, Taps, Edge, bool], Estimate | None]] = [
    directly,
    by_running_sums,
    by_low_rank,
    _by_fourier,
]


def weighted_sum(image: Picture, taps: Taps, edge: Edge, divided: bool = False) -> Picture:
    """`divided` says that small sums will be divided by each other, so that even those must be accurate."""
    taps = _simplest(image, taps, edge)
    estimates = filter(None, (method(image, taps, edge, divided) for method in METHODS))
    return min(estimates, key=lambda estimate: estimate.cost).build()


def _simplest(image: Picture, taps: Taps, edge: Edge) -> Taps:
    """As a row and a column, where the mask is one and that pays."""
    _, _, width, height = taps.footprint
    if width * height <= width + height + pass_overhead(image):
        return taps.dense()
    taps = taps.factored(1e-13 if image.real == DOUBLE else 5e-7)
    if taps.column is not None and edge.rule in ("repeat", "fill"):
        return taps.within(image.spec.width, image.spec.height)
    return taps
