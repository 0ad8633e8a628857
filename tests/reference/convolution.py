"""Convolution in float64, straight from its definition. Images are (H, W, C) with white at 1."""

import numpy as np
from scipy.signal import fftconvolve

_PAD_MODES = {"edge": "edge", "mirror": "symmetric", "tile": "wrap"}
_LEVELS = {"black": 0.0, "white": 1.0, "gray": 0.5, "transparent": 0.0}


def has_alpha(image):
    return image.shape[2] in (2, 4)


def without_hidden(image):
    """With zero for the colour under alpha 0."""
    return np.where(image[..., -1:] == 0, 0, image) if has_alpha(image) else image


def with_alpha(image):
    return image if has_alpha(image) else np.dstack([image, np.ones(image.shape[:2])])


def padded(image, left, top, right, bottom, edge):
    """With virtual pixels around it. A transparent edge expects the image to have alpha."""
    margins = ((top, bottom), (left, right), (0, 0))
    if edge in _PAD_MODES:
        return np.pad(image, margins, _PAD_MODES[edge])
    result = np.full((image.shape[0] + top + bottom, image.shape[1] + left + right, image.shape[2]), _LEVELS[edge])
    if has_alpha(image):
        result[..., -1] = edge != "transparent"
    result[top : top + image.shape[0], left : left + image.shape[1]] = image
    return result


def slide(surround, mask):
    """Σ k · in, over an image that is already padded."""
    height, width = surround.shape[0] - mask.shape[0] + 1, surround.shape[1] - mask.shape[1] + 1
    total = np.zeros((height, width, surround.shape[2]))
    with np.errstate(invalid="ignore"):
        for (v, u), weight in np.ndenumerate(mask):
            if not np.isnan(weight):
                total += weight * surround[v : v + height, u : u + width]
    return total


def is_zero_sum(mask):
    weights = mask[~np.isnan(mask)]
    slack = 0 if (weights % 1 == 0).all() else 5e-3 * abs(weights).sum()
    return abs(weights.sum()) <= slack


def normalized(mask):
    mask = np.asarray(mask, float)
    return mask if is_zero_sum(mask) else mask / np.nansum(mask)


def quick_slide(surround, mask):
    return fftconvolve(surround, np.nan_to_num(mask)[::-1, ::-1, None], "valid", axes=(0, 1))


def convolve(image, mask, origin=None, normalize=True, bias=0.0, edge="edge", matte=True, slide=slide):
    mask = np.asarray(mask, float)
    zero_sum = is_zero_sum(mask)
    mask = normalized(mask) if normalize else mask
    height, width = mask.shape
    x, y = origin or ((width - 1) // 2, (height - 1) // 2)
    image = with_alpha(image) if edge == "transparent" else image
    if not bias and mask[y, x] == 1 and np.nansum(abs(mask)) == 1:
        return image
    surround = padded(image, x, y, width - 1 - x, height - 1 - y, edge)
    if not (matte and has_alpha(image)):
        result = slide(surround, mask)
        result[..., : image.shape[2] - has_alpha(image)] += bias
        return result
    alpha = surround[..., -1:]
    colour = slide(np.where(alpha != 0, surround[..., :-1], 0) * alpha, mask)
    if zero_sum:
        return np.dstack([colour + bias, image[..., -1]])
    total = np.nansum(mask)
    alpha = slide(alpha, mask) / total
    visible = alpha > 1e-6 * np.nansum(abs(mask)) / abs(total)
    return np.dstack([np.where(visible, colour / np.where(visible, alpha, 1), 0) + bias, alpha])
