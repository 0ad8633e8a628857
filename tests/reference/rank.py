"""Statistics of windows in float64, straight from their definitions. Images are (H, W, C) in stored units."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tests.images import white_of
from tests.reference.convolution import has_alpha, padded


def windows(array, width, height, edge="edge"):
    """(H, W, C, width * height). An edge of None is NaN."""
    values = np.atleast_3d(array).astype(np.float64)
    left, top = width // 2, height // 2
    margins = (left, top, width - 1 - left, height - 1 - top)
    if edge in ("edge", "mirror", "tile"):
        surround = padded(values, *margins, edge)
    else:
        white = white_of(array.dtype)
        if edge == "transparent" and values.shape[2] in (1, 3):
            values = np.dstack([values, np.full(values.shape[:2], white)])
        surround = padded(values, *margins, edge or "black") * (white if edge else np.nan)
        surround = surround if array.dtype.kind == "f" else np.rint(surround)
        surround[top : top + values.shape[0], left : left + values.shape[1]] = values
    return sliding_window_view(surround, (height, width), axis=(0, 1)).reshape(*values.shape, -1)


def rank(values, place):
    return np.sort(values)[..., place]


def mode(values, fewest=1, otherwise=np.nan):
    ordered = np.sort(values)
    places = np.arange(values.shape[-1])
    starts = np.where(ordered != np.roll(ordered, 1, axis=-1), places, 0)
    runs = np.where(np.isnan(ordered), 0, places + 1 - np.maximum.accumulate(starts, axis=-1))
    found = np.take_along_axis(ordered, runs.argmax(-1)[..., None], -1)[..., 0]
    return np.where(runs.max(-1) >= fewest, found, otherwise)


def median(values):
    return rank(values, values.shape[-1] // 2)


def nonpeak(values):
    middle, low, high = median(values), values.min(-1), values.max(-1)
    above = np.where(values > low[..., None], values, np.inf).min(-1)
    below = np.where(values < high[..., None], values, -np.inf).max(-1)
    return np.select([low == high, middle == low, middle == high], [middle, above, below], middle)


STATISTICS = {
    "gradient": lambda values: np.ptp(values, axis=-1),
    "maximum": lambda values: values.max(-1),
    "mean": lambda values: values.mean(-1),
    "median": median,
    "minimum": lambda values: values.min(-1),
    "mode": mode,
    "nonpeak": nonpeak,
    "root_mean_square": lambda values: np.sqrt((values**2).mean(-1)),
    "standard_deviation": lambda values: values.std(-1),
}


def statistic(array, stat, width, height, edge="edge"):
    values = windows(array, width, height, edge)
    if not has_alpha(values[..., 0]) or (width == height == 1 and stat != "root_mean_square"):
        return STATISTICS[stat](values)
    if stat not in ("mean", "root_mean_square"):
        return STATISTICS[stat](np.where(values[:, :, -1:] == 0, 0, values))
    alpha = STATISTICS[stat](values[:, :, -1:])
    return np.dstack([STATISTICS[stat](values[:, :, :-1] * values[:, :, -1:]) / np.where(alpha, alpha, 1), alpha])


def pillow_mode(array, size):
    side = size // 2 * 2 + 1
    return mode(windows(array, side, side, None), 3, np.atleast_3d(array))
