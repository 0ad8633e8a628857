"""The named kernels that are flat shapes, or distances from the centre."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from magickcl.geometry import Numbers
from magickcl.limits import check_mask_size
from magickcl.masks.gaussian import QUANTUM_RANGE
from magickcl.masks.mask import Mask, Masks

_Grid = NDArray[Any]


def declared_size(arguments: Numbers, default: int) -> tuple[int, int, int | None, int | None]:
    """Width, height and origin from `WxH+X+Y`, in which one side alone means a square."""
    width = arguments.get(0, arguments.get(1, 0)) or default
    height = arguments.get(1, 0) or width
    if width < 1 or height < 1:
        raise ValueError(f"a mask is at least 1x1, not {width:g}x{height:g}")
    check_mask_size(width, height)
    x, y = arguments.get(2, None), arguments.get(3, None)
    return int(width), int(height), None if x is None else int(x), None if y is None else int(y)


def _offsets(radius: float) -> tuple[_Grid, _Grid]:
    """Each column's and each row's distance from the centre, shaped to broadcast."""
    check_mask_size(2 * (radius // 1) + 1, 2 * (radius // 1) + 1)
    across = np.abs(np.arange(-int(radius), int(radius) + 1))
    return across, across[:, np.newaxis]


def _radius(arguments: Numbers, default: float, minimum: float = 1) -> float:
    radius = arguments.get(0, 0)
    return radius if radius >= minimum else default


def _shape(
    inside: Callable[[_Grid, _Grid, float], _Grid], default_radius: float, min_radius: float = 1
) -> Callable[[Numbers], Masks]:
    def build(arguments: Numbers) -> Masks:
        radius = _radius(arguments, default_radius, min_radius)
        return (Mask(np.where(inside(*_offsets(radius), radius), arguments.get(1, 1.0), np.nan)),)

    return build


def _square(arguments: Numbers) -> Masks:
    side = 2 * _radius(arguments, 1) + 1
    check_mask_size(side, side)
    return (Mask(np.full((int(side), int(side)), arguments.get(1, 1.0))),)


def _rectangle(arguments: Numbers) -> Masks:
    width, height, x, y = declared_size(arguments, default=3)
    return (Mask(np.ones((height, width)), x, y),)


def _annulus(arguments: Numbers, ring: float, centre: float) -> Masks:
    inner, outer = sorted((abs(arguments.get(0, 0)), abs(arguments.get(1, 0))))
    if outer < 1:
        inner, outer = 2.7, 3.4
    u, v = _offsets(outer)
    squares = u * u + v * v
    weights = np.where((inner * inner < squares) & (squares <= outer * outer), ring, np.nan)
    weights[squares == 0] = centre
    return (Mask(weights),)


def _distance(metric: Callable[[_Grid, _Grid], _Grid], min_radius: int = 1) -> Callable[[Numbers], Masks]:
    def build(arguments: Numbers) -> Masks:
        step = arguments.get(1, None)
        if step is None:
            step = 100.0
        elif "!" in arguments.flags:  # This many steps reach white.
            if step < 0:
                raise ValueError(f"the number of steps before '!' cannot be {step:g}")
            step = QUANTUM_RANGE / (step + 1)
        elif "%" in arguments.flags:
            step *= QUANTUM_RANGE / 100
        distances = metric(*_offsets(_radius(arguments, min_radius, min_radius)))
        with np.errstate(over="ignore", invalid="ignore"):  # Mask refuses the infinities.
            return (Mask(step * distances),)

    return build


SHAPES: dict[str, Callable[[Numbers], Masks]] = {
    "Diamond": _shape(lambda u, v, radius: u + v <= int(radius), 1),
    "Square": _square,
    "Rectangle": _rectangle,
    "Octagon": _shape(lambda u, v, radius: u + v <= int(radius) * 3 // 2, 2),
    "Disk": _shape(lambda u, v, radius: u * u + v * v <= radius * radius, 4.3, min_radius=0.4),
    "Plus": _shape(lambda u, v, _: u * v == 0, 2),
    "Cross": _shape(lambda u, v, _: u == v, 2),
    "Ring": lambda arguments: _annulus(arguments, float(int(arguments.get(2, 1))), np.nan),
    "Peaks": lambda arguments: _annulus(arguments, 0.0, 1.0),
    "Chebyshev": _distance(np.maximum),
    "Manhattan": _distance(np.add),
    "Octagonal": _distance(lambda u, v: np.maximum(np.maximum(u, v), (u + v + 1) * 2 // 3), min_radius=2),
    "Euclidean": _distance(np.hypot),
}
