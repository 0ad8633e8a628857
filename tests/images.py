"""Test images, and comparison by largest error."""

import numpy as np

QUANTA = [np.uint8, np.uint16, np.uint32, np.float32, np.float64]


def white_of(dtype):
    return np.iinfo(dtype).max if np.dtype(dtype).kind == "u" else 1.0


def noise(height, width, channels=3, dtype=np.uint8, seed=0):
    """Random (H, W, C) pixels. A quarter of any alpha is 0, and a quarter opaque."""
    rng = np.random.default_rng(seed)
    values = rng.random((height, width, channels))
    if channels in (2, 4):
        values[..., -1] = np.clip(2 * values[..., -1] - 0.5, 0, 1)
    return stored(values, dtype)


def stored(values, dtype):
    """Fractions of white as a quantum holds them."""
    if np.dtype(dtype).kind == "f":
        return values.astype(dtype)
    return np.rint(np.clip(values, 0, 1) * white_of(dtype)).astype(dtype)


def fractions(image):
    """Any array or Pillow image as float64 (H, W, C) with white at 1."""
    array = np.atleast_3d(np.asarray(image))
    return array.astype(np.float64) / white_of(array.dtype)


def assert_close(result, expected, quanta=1.0, floats=1e-5):
    """`result` is within `quanta` of `expected`, which is in fractions of white; floats are within `floats`."""
    dtype = np.asarray(result).dtype
    found = fractions(result)
    assert found.shape == expected.shape
    if dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=0, atol=floats)
    else:
        white = white_of(dtype)
        np.testing.assert_allclose(found * white, np.clip(expected, 0, 1) * white, rtol=0, atol=quanta)
