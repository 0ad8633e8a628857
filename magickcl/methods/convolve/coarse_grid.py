"""Smooth masks on 8-bit pixels, at a cost that doesn't grow with the mask: shrink, convolve, and enlarge again.

Both resamplings use the cubic B-spline. The small mask between them is fitted so that the three steps together
are the wanted mask, and what they miss bounds the error.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.engine.stencil import Footprint
from magickcl.methods.convolve.direct import summed_terms
from magickcl.methods.convolve.opaque import where_opaque
from magickcl.methods.convolve.taps import Estimate, Request, Taps
from magickcl.methods.resample.passes import enlargement, resampled
from magickcl.methods.resample.weights import FILTERS, Axis
from magickcl.methods.stored_bytes import in_byte_range
from magickcl.spec import Array

# Cells before the first pixel. The first of them holds only what lies beyond the edge, so it can be repeated.
_LEAD = 2
# Cells on either side of the small mask's centre.
_MAX_REACH = 12
# Cell sizes to try, in standard deviations of the mask, and the largest in pixels.
_STEPS, _LARGEST_STEP = (0.69, 0.6, 0.5, 0.4), 256
# Of the direct sums for the narrowest Gaussian that this serves.
_USUAL_COST = 60
# Where less is opaque, dividing by alpha would enlarge the error.
_MIN_OPACITY = 0.99
# Undoes three smoothings by the spline: the series of (x / sin x)¹² in sin² x, which is a second difference.
_SHARPENING = np.array([-0.0500661, 0.4712302, -1.9343254, 4.0263226, -1.9343254, 0.4712302, -0.0500661])


class _Fit(NamedTuple):
    step: int  # pixels to a cell
    weights: Array  # of cells, centred
    miss: float  # the largest Σ|wanted - achieved| of any pixel's mask


@lru_cache(maxsize=16)
def _spline(step: int) -> Array:
    """At each pixel from two cells before its centre to just short of two after."""
    return FILTERS["spline"].weight(abs(np.arange(-2 * step, 2 * step) / step))


def _fitted(line: Array, origin: int, step: int) -> _Fit:
    reach = min(_MAX_REACH, max(origin, len(line) - origin) // step)
    # Pixels are counted from the centre of a cell, and so is every cell's mask here.
    half = max((reach + 5) * step, len(line) + step)
    wanted, spline = np.zeros(2 * half), _spline(step)
    wanted[half - origin : half - origin + len(line)] = line

    def moved(shape: Array, starts: Array) -> Array:
        rows = np.zeros((len(starts), 2 * half))
        np.put_along_axis(rows, half + starts[:, None] + np.arange(len(shape)), shape, axis=1)
        return rows

    cells = np.arange(-reach, reach + 1) * step
    both = moved(np.convolve(spline, spline) / step**2, cells - 4 * step)
    weights = np.linalg.solve(both @ both.T, both @ wanted)
    weights *= line.sum() / weights.sum()
    # Each pixel of a cell takes its own mixture of four filtered cells.
    filtered = weights @ moved(spline / step, cells - 2 * step)
    achieved = spline.reshape(4, step)[::-1].T @ [np.roll(filtered, cell * step) for cell in (-1, 0, 1, 2)]
    shifted = np.lib.stride_tricks.sliding_window_view(np.pad(wanted, (step - 1, 0)), 2 * half)[::-1]
    return _Fit(step, weights, float(abs(achieved - shifted).sum(axis=1).max()))


@lru_cache(maxsize=16)
def _fit(weights: bytes, origin: int, allowed: float) -> _Fit | None:
    """With the largest cells that keep to the `allowed` error. Images of any size share it."""
    line = np.frombuffer(weights)
    line = line / line.sum()
    offsets = np.arange(len(line)) - origin
    deviation = (line @ offsets**2 - (line @ offsets) ** 2) ** 0.5
    for step in dict.fromkeys(min(_LARGEST_STEP, int(deviation * share)) for share in _STEPS):
        if step > 1 and 127.5 * (fit := _fitted(line, origin, step)).miss <= allowed:
            return fit
    return None


@lru_cache(maxsize=4)
def _shrinking(size: int, step: int) -> Axis:
    starts = (np.arange((size - 1) // step + 2 * _LEAD + 2) - _LEAD - 2) * step
    taps = min(size, 4 * step)
    first = np.clip(starts, 0, size - taps)
    # What lies beyond an edge repeats the edge.
    slots = (
        np.clip(starts[:, None] + np.arange(4 * step), 0, size - 1) + (np.arange(len(first)) * taps - first)[:, None]
    )
    weights = np.bincount(slots.ravel(), np.tile(_spline(step) / step, len(first)), len(first) * taps)
    return Axis(size, first, weights.reshape(-1, taps))


@lru_cache(maxsize=4)
def _enlarging(size: int, step: int, cells: int) -> Axis:
    pixels = np.arange(size)
    return Axis(cells, pixels // step + _LEAD - 1, _spline(step).reshape(4, step)[::-1].T[pixels % step])


def on_fine_grid(image: Picture, line: Array, step: int) -> Picture:
    """A Gaussian blur of any pixels, with the edge repeated. Cells of a fifth of its deviation err by about 1e-6."""
    spread = np.convolve(line, _spline(step)[1:])
    cells = spread[len(spread) // 2 % step :: step]
    weights = np.convolve(cells, _SHARPENING)
    width, height = image.spec[:2]
    small = resampled(image, _shrinking(width, step), _shrinking(height, step), support=2)
    small = summed_terms(small, [Taps.separable(weights, weights).within(*small.spec[:2])], Edge())
    axes = _enlarging(width, step, small.spec.width), _enlarging(height, step, small.spec.height)
    return resampled(small, *axes, support=2)


def by_coarse_grid(request: Request) -> Estimate | None:
    image, taps, edge, _, _ = request
    row, column = taps.grid[0], taps.column
    weight = max(1, request.offers[0].cost / _USUAL_COST)
    source = in_byte_range(image, weight) if column is not None and edge.rule == "repeat" else None
    allowed = _MIN_OPACITY * image.error_budget / 2
    if column is None or source is None or not allowed:
        return None
    if min(row.min(), column.min()) < 0 or not 0 < taps.total() <= 1 + 1e-6:
        return None
    across = _fit(row.astype(np.float64).tobytes(), taps.x, allowed)
    down = across and _fit(column.astype(np.float64).tobytes(), taps.y, allowed)
    if across is None or down is None:
        return None
    width, height = image.spec.width, image.spec.height

    error = 127.5 * (across.miss + down.miss) / _MIN_OPACITY

    def build() -> Picture:
        small = resampled(image, _shrinking(width, across.step), _shrinking(height, down.step), support=2)
        small = summed_terms(small, [Taps.separable(across.weights * taps.total(), down.weights)], edge)
        axes = _enlarging(width, across.step, small.spec.width), _enlarging(height, down.step, small.spec.height)
        schedule = enlargement(small, *axes)._replace(error=error)
        if source is image:
            return small.neighbourhood(schedule, width=width, height=height)
        opaque = 255 * taps.total() * _MIN_OPACITY
        reads = Footprint(1 - _LEAD, 1 - _LEAD, 4, 4)
        return where_opaque(request, small, schedule, reads, (across.step, down.step), opaque)

    return Estimate(8 + 150 / (across.step + down.step), build, error, serves_alpha=False)
