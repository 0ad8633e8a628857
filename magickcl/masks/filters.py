"""The named convolution kernels: blurs and edge detectors."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from magickcl.geometry import Numbers
from magickcl.limits import MAX_BINOMIAL_RADIUS
from magickcl.masks import gaussian
from magickcl.masks.mask import Mask, Masks, Weights
from magickcl.masks.patterns import chosen
from magickcl.masks.rotation import rotated

# Each Laplacian's bottom right quarter, centre first; the rest mirrors it.
_LAPLACIAN_QUARTERS = {
    0: [[8, -1], [-1, -1]],
    1: [[4, -1], [-1, 0]],
    2: [[4, 1], [1, -2]],
    3: [[4, -2], [-2, 1]],
    5: [[4, 3, 0], [3, 2, -1], [0, -1, -4]],
    7: [[8, 7, 4, -1], [7, 6, 3, -2], [4, 3, 0, -5], [-1, -2, -5, -10]],
    15: [[16, -2, -1], [-2, -1, 0], [-1, 0, 0]],
    19: [
        [40, 24, 0, -5, -2],
        [24, 12, -3, -5, -2],
        [0, -3, -5, -4, -1],
        [-5, -5, -4, -2, -1],
        [-2, -2, -1, -1, 0],
    ],
}

_ROOT2 = math.sqrt(2)
# Weights and their factor. Types 12 and 17, and the factor 1/√2, are ImageMagick's, not the textbook's.
_FREI_CHEN: dict[int, tuple[list[float], float]] = {
    0: ([1, 0, -1, _ROOT2, 0, -_ROOT2, 1, 0, -1], 1),
    2: ([1, _ROOT2, 0, _ROOT2, 0, -_ROOT2, 0, -_ROOT2, -1], 1 / _ROOT2),
    11: ([1, 0, -1, _ROOT2, 0, -_ROOT2, 1, 0, -1], 1 / _ROOT2),
    12: ([1, _ROOT2, 1, 0, 0, 0, 1, _ROOT2, 1], 1 / _ROOT2),
    13: ([_ROOT2, -1, 0, -1, 0, 1, 0, 1, -_ROOT2], 1 / _ROOT2),
    14: ([0, 1, -_ROOT2, -1, 0, 1, _ROOT2, -1, 0], 1 / _ROOT2),
    15: ([0, -1, 0, 1, 0, 1, 0, -1, 0], 1 / 2),
    16: ([1, 0, -1, 0, 0, 0, -1, 0, 1], 1 / 2),
    17: ([1, -2, 1, -2, 4, -2, -1, -2, 1], 1 / 6),
    18: ([-2, 1, -2, 1, 4, 1, -2, 1, -2], 1 / 6),
    19: ([1] * 9, 1 / 3),
}
_FREI_CHEN_TYPES = {number: [number] for number in _FREI_CHEN} | {1: [11], 10: list(range(11, 20))}


def _grid(weights: Callable[..., Weights], count: int) -> Callable[[Numbers], Masks]:
    return lambda arguments: (Mask(weights(*(arguments.get(index, 0.0) for index in range(count)))),)


def _line(weights: Callable[[float, float], Weights], origin: int | None) -> Callable[[Numbers], Masks]:
    def build(arguments: Numbers) -> Masks:
        row = weights(arguments.get(0, 0), arguments.get(1, 0))
        return (rotated(Mask(row[np.newaxis], origin), arguments.get(2, 0)),)

    return build


def _binomial(radius: float) -> Weights:
    if radius > MAX_BINOMIAL_RADIUS:
        raise ValueError(f"radius {radius:g} is past the limit of {MAX_BINOMIAL_RADIUS}")
    order = 2 * max(1, int(radius))
    row = [float(math.comb(order, index)) for index in range(order + 1)]
    return np.outer(row, row)


def _laplacian(number: float) -> Weights:
    quarter = np.array(chosen(_LAPLACIAN_QUARTERS, number), np.float64)
    return np.pad(quarter, (len(quarter) - 1, 0), mode="reflect")


def _directional(rows: list[list[int]]) -> Callable[[Numbers], Masks]:
    return lambda arguments: (rotated(Mask(rows), arguments.get(0, 0)),)


def _frei_chen(arguments: Numbers) -> Masks:
    number, degrees = arguments.get(0, 0), arguments.get(1, 0)
    if abs(number) > 30:  # Too large for a type, so an angle.
        number, degrees = 0, degrees or number
    members = (_FREI_CHEN[member] for member in chosen(_FREI_CHEN_TYPES, number))
    return tuple(rotated(Mask(np.multiply(values, factor)), degrees) for values, factor in members)


FILTERS: dict[str, Callable[[Numbers], Masks]] = {
    "Unity": lambda arguments: (Mask([arguments.get(0, 1.0)]),),
    "Gaussian": _grid(gaussian.gaussian_grid, 2),
    "DoG": _grid(gaussian.difference_of_gaussians, 3),
    "LoG": _grid(gaussian.laplacian_of_gaussian, 2),
    "Blur": _line(gaussian.blur_weights, origin=None),
    "Comet": _line(gaussian.comet_weights, origin=0),
    "Binomial": _grid(_binomial, 1),
    "Laplacian": _grid(_laplacian, 1),
    "Sobel": _directional([[1, 0, -1], [2, 0, -2], [1, 0, -1]]),
    "Roberts": _directional([[0, 0, 0], [1, -1, 0], [0, 0, 0]]),
    "Prewitt": _directional([[1, 0, -1]] * 3),
    "Compass": _directional([[1, 1, -1], [1, -2, -1], [1, 1, -1]]),
    "Kirsch": _directional([[5, -3, -3], [5, 0, -3], [5, -3, -3]]),
    "FreiChen": _frei_chen,
}
