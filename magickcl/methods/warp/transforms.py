"""The 3x3 matrices, from output to input, that ImageMagick's affine and perspective arguments stand for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from magickcl.spec import Array

#: Row by row. The last row gives a divisor that is positive on the ground, and negative beyond the horizon.
Matrix = tuple[float, ...]


def inverse(matrix: Matrix) -> Matrix:
    """It keeps the sign of the divisor."""
    a, b, c, d, e, f, g, h, i = matrix
    first = e * i - f * h, f * g - d * i, d * h - e * g
    parts = a * first[0], b * first[1], c * first[2]
    if not abs(sum(parts)) > max(1e-12 * sum(map(abs, parts)), 1e-100):
        raise ValueError("this transform is singular: it flattens the image into a line or a point")
    scale = 1 / sum(parts)
    adjugate = first[0], c * h - b * i, b * f - c * e, first[1], a * i - c * g, c * d - a * f
    return tuple(scale * one for one in (*adjugate, first[2], b * g - a * h, a * e - b * d))


def scale_rotate_translate(arguments: Sequence[float], middle: tuple[float, float]) -> Matrix:
    """[x, y,] [scale | scale_x, scale_y,] angle [, new_x, new_y]"""
    (x, y), rest = (middle, arguments) if len(arguments) < 3 else (arguments[:2], arguments[2:])
    (new_x, new_y), (*scales, angle) = ((x, y), rest) if len(rest) < 4 else (rest[-2:], rest[:-2])
    across, down = (scales[0], scales[-1]) if scales else (1.0, 1.0)
    if min(abs(across), abs(down)) < 1e-12:
        raise ValueError("this transform is singular: its scale is zero")
    cosine, sine = math.cos(math.pi * angle / 180), math.sin(math.pi * angle / 180)
    a, b, d, e = cosine / across, sine / across, -sine / down, cosine / down
    return a, b, x - new_x * a - new_y * b, d, e, y - new_x * d - new_y * e, 0, 0, 1


def affine_projection(arguments: Sequence[float]) -> Matrix:
    sx, rx, ry, sy, tx, ty = arguments
    return (*inverse((sx, ry, tx, rx, sy, ty, 0, 0, 1))[:6], 0, 0, 1)


def perspective_projection(arguments: Sequence[float]) -> Matrix:
    """The input's corner is on the ground."""
    return inverse((*arguments, 1))


@lru_cache(maxsize=16)
def through_points(arguments: tuple[float, ...], perspective: bool) -> Matrix:
    """The least-squares fit to control points, each an x and y in the input and then in the output."""
    u, v, x, y = arguments[:4]
    if len(arguments) == 4:
        return 1, 0, u - x, 0, 1, v - y, 0, 0, 1
    if len(arguments) == 8:  # A third point, a quarter turn from the second, allows only turning and scaling.
        u2, v2, x2, y2 = arguments[4:]
        arguments += (u - (v2 - v), v + (u2 - u), x - (y2 - y), y + (x2 - x))
    points = [arguments[start : start + 4] for start in range(0, len(arguments), 4)]
    rows: list[tuple[float, ...]] = [(x, y, 1, 0, 0, 0, -x * u, -y * u, u) for u, _, x, y in points]
    rows += [(0, 0, 0, x, y, 1, -x * v, -y * v, v) for _, v, x, y in points]
    system, unknowns = np.array(rows), 8 if perspective and len(points) > 3 else 6
    matrix = (*_solved(system[:, :unknowns], system[:, 8]), *[0.0] * (8 - unknowns), 1.0)
    inverse(matrix)
    # The first point is on the ground.
    return matrix if matrix[6] * x + matrix[7] * y + 1 >= 0 else tuple(-one for one in matrix)


def _solved(terms: Array, wanted: Array) -> list[float]:
    scales = np.maximum(abs(terms).max(axis=0), 1e-100)
    found, _, rank, _ = np.linalg.lstsq(terms / scales, wanted, rcond=1e-11)
    if rank < len(found):
        raise ValueError("these control points fix no transform: too many of them coincide or lie on one line")
    # Rounding noise would settle ties, such as the canvas's size, at random.
    noise = 1e-13 * abs(wanted).max()
    return [
        simple if abs((simple := round(value * 1024) / 1024) - value) * scale < noise else value
        for value, scale in zip((found / scales).tolist(), scales.tolist(), strict=True)
    ]
