"""Video frames in float64, from the standards' formulas."""

import numpy as np

RED_AND_BLUE = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}


def random_planes(width, height, rows_sharing=2, seed=0):
    """Y, U and V codes."""
    rng = np.random.default_rng(seed)
    chroma = (-(-height // rows_sharing), -(-width // 2))
    return tuple(rng.integers(0, 256, shape, np.uint8) for shape in ((height, width), chroma, chroma))


def uyvy_rows(y, u, v):
    y = np.pad(y, ((0, 0), (0, y.shape[1] % 2)))
    return np.stack([u, y[:, ::2], v, y[:, 1::2]], axis=2).reshape(len(y), -1)


def padded_bytes(rows, padding):
    return np.pad(rows, ((0, 0), (0, padding)), constant_values=77).tobytes()


def to_rgb(y, u, v, standard="bt601", full_range=False):
    """Clamped fractions of white."""
    down, across = np.indices(y.shape)
    at = (down if len(u) == len(y) else down // 2, across // 2)
    luma = y / 255 if full_range else (y - 16.0) / 219
    u, v = ((codes[at] - 128.0) / (255 if full_range else 224) for codes in (u, v))
    red_share, blue_share = RED_AND_BLUE[standard]
    red, blue = luma + 2 * (1 - red_share) * v, luma + 2 * (1 - blue_share) * u
    green = (luma - red_share * red - blue_share * blue) / (1 - red_share - blue_share)
    return np.clip(np.stack([red, green, blue], axis=2), 0, 1)
