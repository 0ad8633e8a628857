"""Curves through nodes, as cubic segments that the device evaluates, and their tails."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from magickcl.limits import MAX_CURVE_NODES
from magickcl.ops.darkroom.rows import Rows, check_rows
from magickcl.spec import Array

IDENTITY: Rows = ((0.0, 0.0), (1.0, 1.0))
# Float arithmetic can't tell closer nodes apart.
_MIN_STEP = 1e-6
_TAIL_PROBES = np.array([0.7, 0.8, 0.9])


def check_nodes(name: str, value: Any) -> Rows:
    nodes = check_rows(name, value, f"2 to {MAX_CURVE_NODES} pairs (x, y)", range(2, MAX_CURVE_NODES + 1), 2, 0, 1)
    for place, (before, node) in enumerate(pairwise(nodes), 1):
        if node[0] - before[0] < _MIN_STEP:
            raise ValueError(
                f"{name} must be in increasing order of x, at least {_MIN_STEP:g} apart; "
                f"{name}[{place}] is {node} after {before}"
            )
    return nodes


def is_identity(nodes: Rows) -> bool:
    return (nodes[0], nodes[-1]) == IDENTITY and all(x == y for x, y in nodes)


def tail_of(curve: Callable[[Array], Array], end: float = 1.0) -> tuple[float, float, float]:
    """The power law that continues a curve past `end`, for curve_tail() in darkroom/common.cl."""
    *heights, last = curve(np.append(_TAIL_PROBES, 1) * end)
    exponents = [
        (math.log(height) - math.log(last)) / math.log(probe)
        for probe, height in zip(_TAIL_PROBES, heights, strict=True)
        if height > 0 and last > 0
    ]
    return 1 / end, last, sum(exponents) / len(exponents) if exponents else 1.0


def _natural_tangents(steps: Array, secants: Array) -> Array:
    """Those that make the second derivative continuous, and zero at both ends."""
    weights = 1 / steps
    system = np.diag(2 * _at_nodes(weights)) + np.diag(weights, 1) + np.diag(weights, -1)
    return np.linalg.solve(system, 3 * _at_nodes(weights * secants))


def _catmull_rom_tangents(steps: Array, secants: Array) -> Array:
    return np.asarray(_at_nodes(steps * secants) / _at_nodes(steps))


def _monotone_tangents(steps: Array, secants: Array) -> Array:
    tangents = np.asarray(_at_nodes(secants) / _at_nodes(np.ones_like(steps)))
    for segment, secant in enumerate(secants):
        pair = tangents[segment : segment + 2]
        if (length := math.hypot(*pair)) > 3 * abs(secant):
            pair *= 3 * abs(secant) / length
    return tangents


def _at_nodes(of_segments: Array) -> Array:
    """For each node, the sum over the one or two segments that it ends."""
    return np.convolve(of_segments, (1, 1))


INTERPOLATIONS = {
    "monotone_hermite": _monotone_tangents,
    "catmull_rom": _catmull_rom_tangents,
    "natural_cubic": _natural_tangents,
}


class Spline:
    """A curve through nodes: flat outside them, and limited to 0..1."""

    def __init__(self, nodes: Rows, interpolation: str) -> None:
        self._x, y = np.array(nodes).T
        steps = np.diff(self._x)
        secants = np.diff(y) / steps
        tangents = INTERPOLATIONS[interpolation](steps, secants)
        left, right = tangents[:-1], tangents[1:]
        #: For each segment, from the constant up, in the distance from its start.
        self._cubics = np.array(
            [y[:-1], left, (3 * secants - 2 * left - right) / steps, (left + right - 2 * secants) / steps**2]
        )

    def at(self, x: ArrayLike) -> Array:
        inside = np.clip(x, self._x[0], self._x[-1])
        segment = np.searchsorted(self._x[1:-1], inside, side="right")
        t, (constant, linear, square, cube) = inside - self._x[segment], self._cubics[:, segment]
        return np.asarray(np.clip(constant + t * (linear + t * (square + t * cube)), 0, 1))

    def extended(self, x: float) -> float:
        """With the tail after the last node."""
        if x <= self._x[-1]:
            return float(self.at(x))
        per_end, last, exponent = tail_of(self.at, self._x[-1])
        return last * math.exp(min(exponent * math.log(x * per_end), 25))

    def table(self, tails: bool = True) -> Array:
        """For spline_at() in darkroom/curves.cl. Without tails, both ends stay level."""
        segments = len(self._x) - 1
        right, left = tail_of(self.at, self._x[-1]), tail_of(lambda x: self.at(1 - x), 1 - self._x[0])
        rows = np.zeros((6, 32))
        rows[0, :segments] = self._x[:-1]
        rows[1:5, :segments] = self._cubics
        rows[5, :8] = segments, self._x[-1], *right[:2], right[2] * tails, *left[:2], left[2] * tails
        return rows
