"""Resampling with alpha, and the weights that are no ImageMagick filter's."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from magickcl.engine.picture import Picture
from magickcl.methods.matte import unpremultiplied
from magickcl.methods.resample.passes import resampled
from magickcl.methods.resample.weights import Axis, Filter
from magickcl.spec import DOUBLE

#: Pillow's.
HAMMING_1 = Filter(1.0, lambda x: np.sinc(x) * (0.54 + 0.46 * np.cos(np.pi * x)))


def resampled_by_alpha(image: Picture, across: Axis, down: Axis, support: float) -> Picture:
    """With colour weighted by alpha."""
    if not image.spec.alpha or across.taps == down.taps == 1:
        return resampled(image, across, down, support)
    sums = resampled(image.premultiplied(), across, down, support)
    return unpremultiplied(sums, rounding=1e-13 if image.real == DOUBLE else 5e-6)


@lru_cache(maxsize=8)
def centres(size: int, new_size: int) -> Axis:
    """The pixel under each new one's centre. Of two, it is the first."""
    return Axis(size, ((2 * np.arange(new_size) + 1) * size - 1) // (2 * new_size), np.ones((new_size, 1)))


@lru_cache(maxsize=8)
def areas(size: int, new_size: int) -> Axis:
    """Each pixel by the share of the new one that it covers."""
    # In units that make the edges of both kinds of pixel whole numbers.
    starts = np.arange(new_size) * size
    taps = int(((starts + size - 1) // new_size - starts // new_size).max()) + 1
    first = np.minimum(starts // new_size, size - taps)
    edges = np.clip((first[:, None] + np.arange(taps + 1)) * new_size - starts[:, None], 0, size)
    return Axis(size, first, np.diff(edges) / size)
