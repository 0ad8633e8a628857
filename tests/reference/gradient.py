"""The gradient's length in float64, from two convolutions."""

import numpy as np

from tests.reference.convolution import has_alpha, padded, slide, with_alpha

_SMOOTHING = {"sobel": (1, 2, 1), "scharr": (3, 10, 3), "prewitt": (1, 1, 1)}


def gradient(image, operator="sobel", scale=1.0, limit=1.0, edge="edge"):
    if isinstance(operator, str):
        across = np.outer(_SMOOTHING[operator], (-1, 0, 1))
        operator = (across, across.T)
    image = with_alpha(image) if edge == "transparent" else image
    sums = []
    for mask in (np.array(one, float) for one in operator):
        height, width = mask.shape
        surround = padded(image, (width - 1) // 2, (height - 1) // 2, width // 2, height // 2, edge)
        sums.append(slide(surround[..., :-1] * surround[..., -1:] if has_alpha(image) else surround, mask))
    length = np.minimum(scale * np.hypot(*sums), limit)
    return np.dstack([length, image[..., -1]]) if has_alpha(image) else length
