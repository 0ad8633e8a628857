"""Weighted sums of neighbours, for every plane alike: picks the cheapest method."""

from __future__ import annotations

from collections.abc import Iterable

from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge, Neighbourhood
from magickcl.methods.convolve.byte_products import by_bytes
from magickcl.methods.convolve.coarse_grid import by_coarse_grid
from magickcl.methods.convolve.direct import directly, pass_overhead
from magickcl.methods.convolve.fourier import by_fourier
from magickcl.methods.convolve.low_rank import by_low_rank
from magickcl.methods.convolve.running_sums import by_running_sums
from magickcl.methods.convolve.taps import Estimate, Taps
from magickcl.spec import DOUBLE

# No transform is cheaper than this many taps.
_MIN_FOURIER_COST = 60
# Nor are bytes, for a mask that is wide enough for a coarse grid.
_MIN_WIDE_BYTES_COST = 35


def weighted_sum(image: Picture, taps: Taps, edge: Edge, divided: bool = False) -> Picture:
    """`divided` says that small sums will be divided by each other, so that even those must be accurate."""
    taps = _simplest(image, taps, edge)
    # A method returns None for what it can't sum accurately.
    general = _ranked(method(image, taps, edge, divided) for method in (directly, by_running_sums, by_low_rank))
    if general[0].cost > _MIN_FOURIER_COST:
        general = _ranked([*general, by_fourier(image, taps, edge, divided)])

    def one_core() -> Picture:
        return next(built for one in general if isinstance((built := one.build()).stage, Neighbourhood))

    # These are for 8-bit pixels, and leave the translucent parts of an image to another method.
    coarse = by_coarse_grid(image, taps, edge, one_core)
    quick = coarse if coarse and coarse.cost < _MIN_WIDE_BYTES_COST else by_bytes(image, taps, edge, one_core)
    return _ranked([general[0], quick, coarse])[0].build()


def _ranked(estimates: Iterable[Estimate | None]) -> list[Estimate]:
    """The cheapest first. The earlier wins a tie."""
    return sorted(filter(None, estimates), key=lambda estimate: estimate.cost)


def _simplest(image: Picture, taps: Taps, edge: Edge) -> Taps:
    """As a row and a column, where the mask is one and that pays."""
    _, _, width, height = taps.footprint
    if width * height <= width + height + pass_overhead(image):
        return taps.dense()
    taps = taps.factored(1e-13 if image.real == DOUBLE else 5e-7)
    if taps.column is not None and edge.rule in ("repeat", "fill"):
        return taps.within(image.spec.width, image.spec.height)
    return taps
