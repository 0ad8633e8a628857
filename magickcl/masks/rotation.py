"""Rotates masks, and makes the lists of rotations that the flags `@`, `>` and `<` ask for."""

from __future__ import annotations

import math

import numpy as np

from magickcl.masks.mask import Mask, Masks

# The flat positions around a 3x3 mask, clockwise from the top left.
_RIM = [0, 1, 2, 5, 8, 7, 6, 3]


def rotated(mask: Mask, degrees: float) -> Mask:
    """The mask and its origin rotated clockwise by the nearest multiple of 45°."""
    quarters, eighth = divmod(math.ceil((degrees % 360 - 22.5) / 45) % 8, 2)
    if eighth and mask.weights.size > 1:
        mask = _rotated_45(mask)
    for _ in range(quarters):
        mask = Mask(np.rot90(mask.weights, -1), mask.height - 1 - mask.y, mask.x)
    return mask


def cycled(masks: Masks, degrees: float) -> Masks:
    """The masks, then each further rotation of them by `degrees` until the first one repeats."""
    result = turn = masks
    while (turn := tuple(rotated(mask, degrees) for mask in turn))[0] != masks[0]:
        result += turn
    return result


def mirrored(masks: Masks) -> Masks:
    """The masks and their quarter turns, ordered so that opposite sides follow each other."""
    return tuple(rotated(mask, degrees) for degrees in (0, 180, 270, 90) for mask in masks)


def expanded(mask: Mask, flags: frozenset[str]) -> Masks:
    """The list that a kernel string's flags make of one mask."""
    if "@" in flags:
        return cycled((mask,), 45)
    if ">" in flags:
        return cycled((mask,), 90)
    return mirrored((mask,)) if "<" in flags else (mask,)


def _rotated_45(mask: Mask) -> Mask:
    if (mask.width, mask.height) != (3, 3):
        raise ValueError(f"only a 3x3 mask turns by 45°; a {mask.width}x{mask.height} one turns by 90°")
    sources = np.arange(9)
    sources[_RIM] = np.roll(_RIM, 1)
    y, x = divmod(sources.tolist().index(3 * mask.y + mask.x), 3)
    return Mask(mask.weights.ravel()[sources], x, y)
