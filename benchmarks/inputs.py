"""The pixels that the benchmarks filter."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from skimage import data

from magickcl.spec import WHITES, Array


def white_of(array: Any) -> float:
    return WHITES[np.dtype(array.dtype)] or 1.0


def photograph(width: int, height: int, channels: int, dtype: str, seed: int = 0) -> Array:
    """A real photograph with a little noise, mirrored out to any size.

    Alpha is opaque, so peers that ignore alpha agree with us.
    """
    tile = _tile(channels, dtype, seed)[:height, :width]
    return np.pad(tile, ((0, height - tile.shape[0]), (0, width - tile.shape[1]), (0, 0)), "symmetric")


@cache
def _tile(channels: int, dtype: str, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    photo = data.astronaut().astype(np.float32)
    photo = np.clip(photo + rng.normal(0, 2, photo.shape), 0, 255) / 255 * WHITES[np.dtype(dtype)]
    photo = np.dstack([photo, np.full(photo.shape[:2], WHITES[np.dtype(dtype)])])[..., :channels]
    return (photo if dtype == "float32" else np.rint(photo)).astype(dtype)


def sticker(width: int, height: int, dtype: str) -> Array:
    """An RGBA image whose alpha varies."""
    image = photograph(width, height, 4, dtype, seed=1)[::-1].copy()
    image[..., 3] = image[:, ::-1, 0]
    return image
