"""Weighted sums of neighbours, for every plane alike: picks the cheapest method."""

from __future__ import annotations

from bisect import insort
from operator import attrgetter

from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.methods.convolve.byte_products import by_bytes
from magickcl.methods.convolve.coarse_grid import by_coarse_grid
from magickcl.methods.convolve.direct import directly, pass_overhead
from magickcl.methods.convolve.fourier import by_fourier
from magickcl.methods.convolve.low_rank import by_low_rank
from magickcl.methods.convolve.partial_sums import by_partial_sums
from magickcl.methods.convolve.running_sums import by_running_sums
from magickcl.methods.convolve.taps import Request, Taps
from magickcl.spec import DOUBLE

#: Each returns an Estimate, or None if it can't be accurate or can't win. The earlier wins a tie.
METHODS = (directly, by_running_sums, by_partial_sums, by_low_rank, by_fourier, by_coarse_grid, by_bytes)
# Their cost hardly grows with the mask, but merging its ends would spoil the shape that they rely on.
_NEED_WHOLE_MASK = (by_running_sums, by_partial_sums, by_coarse_grid)
_cost = attrgetter("cost")


def weighted_sum(image: Picture, taps: Taps, edge: Edge, divided: bool = False) -> Picture:
    """`divided` says that small sums will be divided by each other, so that even those must be accurate."""
    taps = merged = _simplest(image, taps)
    if taps.column is not None and edge.rule in ("repeat", "fill"):
        merged = taps.within(image.spec.width, image.spec.height)
    request = Request(image, merged, edge, divided, [])
    for method in METHODS:
        if merged is taps or method not in _NEED_WHOLE_MASK:
            offer = method(request)
        elif offer := method(request._replace(taps=taps)):
            margins = 1 if method is by_coarse_grid else _pixels_read(image, taps) / _pixels_read(image, merged)
            offer = offer._replace(cost=offer.cost * margins)
        if offer and offer.error <= image.error_budget:
            insort(request.offers, offer, key=_cost)
    return request.offers[0].build()


def _pixels_read(image: Picture, taps: Taps) -> int:
    _, _, width, height = taps.footprint
    return (image.spec.width + width - 1) * (image.spec.height + height - 1)


def _simplest(image: Picture, taps: Taps) -> Taps:
    """As a row and a column, where the mask is one and that pays."""
    _, _, width, height = taps.footprint
    if width * height <= width + height + pass_overhead(image):
        return taps.dense()
    return taps.factored(1e-13 if image.real == DOUBLE else 5e-7)
