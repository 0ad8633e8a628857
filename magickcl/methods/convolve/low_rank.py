"""Weighted sums under a mask that is a few separable ones added together, perhaps with a spike at its origin."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.methods.convolve.direct import direct_cost, fits_one_kernel, pass_overhead, separable_cost, summed_terms
from magickcl.methods.convolve.taps import Estimate, Request, Taps
from magickcl.spec import DOUBLE, FLOAT, Array

_MAX_TERMS = 4
# A transform is cheaper than this, so the search stops here.
_DEAREST = 450
# A second look at the pixel itself.
_SPIKE_COST = 6
# The roundings that a term's product meets: of its two weights, and in its two sums.
_ROUNDINGS = 8
# The error allowed, as a share of each weight and of Σ|k|. The second is what the matte rule still takes for opaque.
_TOLERANCES = {FLOAT: (5e-6, 3e-6), DOUBLE: (1e-10, 2e-14)}


def by_low_rank(request: Request) -> Estimate | None:
    """`divided` is always assumed, so that an opaque image takes the same method as its RGB twin."""
    image, taps, edge, _, _ = request
    budget = min(direct_cost(image, taps), _DEAREST)
    if taps.column is not None or _cost(image, taps, 1) + _SPIKE_COST >= budget:
        return None
    floats, holes = not image.stage.finite, np.isnan(taps.grid)
    if floats and holes.any():
        return None
    taps = taps._replace(grid=np.where(holes, 0, taps.grid))
    # Where terms cancel, double can keep the accuracy that float loses.
    pictures = [image, image._replace(real=DOUBLE)] if image.target.doubles and image.real != DOUBLE else [image]
    max_terms = min(_MAX_TERMS, int(budget // _cost(image, taps, 1)))
    for terms, rest in _cross_approximations(taps, max_terms):
        for picture in pictures:
            spike = _spike_if_accurate(picture, taps, terms, rest, floats)
            if spike is not None and (len(terms) == 1 or fits_one_kernel(picture, taps)):
                cost = _cost(picture, taps, len(terms)) + _SPIKE_COST * bool(spike)
                return Estimate(cost, partial(_summed, image, terms, spike, edge, picture.real == DOUBLE))
    return None


def _cost(image: Picture, taps: Taps, terms: int) -> float:
    return terms * (separable_cost(image, taps) + pass_overhead(image))


def _cross_approximations(taps: Taps, max_terms: int) -> Iterator[tuple[list[Taps], Array]]:
    """One term, two and so on, each through the largest weight left. Yields those that leave little but a spike."""
    rest, terms = taps.grid, list[Taps]()
    negligible = 1e-5 * abs(rest).max()
    for _ in range(max_terms + 1):
        sizes = abs(rest)
        sizes[taps.y, taps.x] = 0
        if terms and sizes.max() <= negligible:
            yield terms, rest
        # The origin's row and column come last, since they would spread a spike over the mask.
        sizes[taps.y] *= 1e-5
        sizes[:, taps.x] *= 1e-5
        v, u = np.unravel_index(sizes.argmax(), sizes.shape)
        if len(terms) == max_terms or not sizes[v, u]:
            return
        terms = [*terms, Taps(rest[v : v + 1], taps.x, taps.y, rest[:, u] / rest[v, u])]
        rest = rest - terms[-1].dense().grid


def _spike_if_accurate(image: Picture, taps: Taps, terms: list[Taps], rest: Array, floats: bool) -> float | None:
    """What to add at the origin, or None if the worst pixels would make the terms' error too large."""
    each, overall = _TOLERANCES[image.real]
    rounding, sizes, origin = _ROUNDINGS * np.finfo(image.real).epsneg, abs(taps.grid), (taps.y, taps.x)
    errors = abs(rest) + rounding * sum(abs(term.dense().grid) for term in terms)
    # Not for a remainder that is no larger than the rounding.
    spike = float(rest[origin]) if 2 * abs(rest[origin]) > errors[origin] else 0.0
    errors[origin] -= abs(spike) * (1 - rounding)
    if errors.sum() > overall * sizes.sum():
        return None
    # One bright float, or one visible pixel, meets a single weight. Under negative weights only colour times alpha
    # need be accurate, so there integers can do with the bound on the total.
    if floats or taps.grid.min() >= 0 or taps.grid.max() <= 0:
        return spike if (errors <= each * sizes + 1e-37 * sizes.max()).all() else None
    return spike


def _summed(image: Picture, terms: list[Taps], spike: float, edge: Edge, doubles: bool) -> Picture:
    sums = summed_terms(image, terms, edge, doubles)
    return sums.point(call("points/linear.add_centre", weight=spike), image) if spike else sums
