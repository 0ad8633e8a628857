"""Resizing in float64, one dense matrix for each axis."""

import math

import numpy as np


def _sinc(x):
    return math.sin(math.pi * x) / (math.pi * x) if x else 1.0


def _catrom(x):
    return 1.5 * x**3 - 2.5 * x**2 + 1 if x < 1 else -0.5 * x**3 + 2.5 * x**2 - 4 * x + 2 if x < 2 else 0


def _mitchell(x):
    return (21 * x**3 - 36 * x**2 + 16 if x < 1 else -7 * x**3 + 36 * x**2 - 60 * x + 32 if x < 2 else 0) / 18


KERNELS = {
    "point": (0, lambda x: 1),
    "box": (0.5, lambda x: 1),
    "triangle": (1, lambda x: max(0, 1 - x)),
    "catrom": (2, _catrom),
    "mitchell": (2, _mitchell),
    "lanczos": (3, lambda x: _sinc(x) * _sinc(x / 3)),
}


def matrix(size, new_size, filter):
    support, kernel = KERNELS[filter]
    scale = max(size / new_size, 1)
    reach = max(support * scale, 0.5)
    rows = np.zeros((new_size, size))
    for i, row in enumerate(rows):
        centre = (i + 0.5) * size / new_size
        # A pixel exactly at the end of the reach counts on the right, and not on the left.
        low, high = centre - reach + 0.5 + 1e-9, centre + reach + 0.5 + 1e-9
        for j in range(max(0, math.floor(low)), min(size, math.floor(high))):
            row[j] = kernel(abs(j + 0.5 - centre) / scale)
    return rows / rows.sum(axis=1, keepdims=True)


def weighted(values, alpha=None):
    """Colour times alpha, the form in which results with alpha are compared."""
    if not (values.shape[2] in (2, 4) if alpha is None else alpha):
        return values
    return np.concatenate([values[..., :-1] * values[..., -1:], values[..., -1:]], axis=2)


def resize(values, size, filter="lanczos", alpha=None):
    """(H, W, C) fractions of white. With alpha, the colour is straight, and 0 where nothing shows."""
    alpha = values.shape[2] in (2, 4) if alpha is None else alpha
    across, down = matrix(values.shape[1], size[0], filter), matrix(values.shape[0], size[1], filter)
    sums = np.einsum("yv,vuc,xu->yxc", down, weighted(values, alpha), across, optimize=True)
    if alpha:
        shows = sums[..., -1:] > 1e-6
        sums[..., :-1] = np.where(shows, sums[..., :-1] / np.where(shows, sums[..., -1:], 1), 0)
    return sums
