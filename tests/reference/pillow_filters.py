"""Pillow's filters in float64, on (H, W, C) arrays, with no rounding between passes."""

import itertools
import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def box_pass(values, radius, axis):
    whole, part = int(radius), radius % 1
    ends = [part] if part else []
    weights = np.array([*ends, *[1] * (2 * whole + 1), *ends]) / (2 * radius + 1)
    padding = [(len(weights) // 2,) * 2 if one == axis else (0, 0) for one in range(3)]
    return sliding_window_view(np.pad(values, padding, "edge"), len(weights), axis) @ weights


def box_blur(values, x_radius, y_radius, passes=1):
    for radius, axis in [(x_radius, 1)] * passes + [(y_radius, 0)] * passes:
        values = box_pass(values, radius, axis)
    return values


def gaussian_blur(values, sigma):
    """Three passes of the box whose variance is a third of sigma²."""
    variance = sigma**2 / 3
    whole = math.floor((math.sqrt(12 * variance + 1) - 1) / 2)
    part = (2 * whole + 1) * (variance - whole * (whole + 1) / 3) / (2 * ((whole + 1) ** 2 - variance))
    return box_blur(values, whole + part, whole + part, passes=3)


def kernel(values, grid, offset=0.0):
    """`grid` has its bottom row first. Where it doesn't fit, pixels are copied."""
    height, width = grid.shape
    sums = np.einsum("yxcvu,vu->yxc", sliding_window_view(values, grid.shape, (0, 1)), grid[::-1])
    result, top, left = values.copy(), (height - 1) // 2, (width - 1) // 2
    result[top : top + sums.shape[0], left : left + sums.shape[1]] = sums + offset
    return result


def look_up(colours, table):
    """`table` is (blue, green, red, channels)."""
    last = np.array(table.shape[2::-1]) - 1
    position = np.clip(colours, 0, 1) * last
    below = np.minimum(position.astype(int), last - 1)
    result = 0
    for corner in itertools.product((0, 1), repeat=3):
        red, green, blue = np.moveaxis(below + corner, -1, 0)
        result += (1 - abs(position - below - corner)).prod(axis=-1, keepdims=True) * table[blue, green, red]
    return result
