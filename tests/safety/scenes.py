"""One filter, whose right answer NumPy knows, on every kind of image. Tests and their scripts share it."""

import numpy as np
import pytest
from PIL import Image

import magickcl
from tests.devices import current
from tests.images import noise

KINDS = ["numpy", "pillow", "resident", pytest.param("wand", marks=pytest.mark.wand)]
#: Small enough for its tile to be kept, and large enough for several tiles under `TIGHT`.
SMALL, LARGE = (40, 50), (300, 400)
TIGHT = 400_000


def smoothing():
    return magickcl.CLConvolve([[1, 2, 1], [2, 4, 2], [1, 2, 1]])


def smoothed(array):
    padded = np.pad(array, ((1, 1), (1, 1), (0, 0)), "edge").astype(np.float32)
    rows = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    return (rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / 16


def image_of(kind, array):
    if kind == "wand":
        from tests.magick import to_wand

        return to_wand(array)
    return {"numpy": np.copy, "pillow": Image.fromarray, "resident": magickcl.upload}[kind](array)


def levels_of(image):
    """Any kind of image as an array with white at 255."""
    if hasattr(image, "wand"):
        from tests.magick import from_wand

        return 255 * from_wand(image)
    return image.numpy() if isinstance(image, magickcl.DeviceImage) else np.asarray(image)


def is_smoothed(image, array):
    return bool(abs(levels_of(image) - smoothed(array)).max() <= 0.51)


def works(seed=0, kind="numpy", size=SMALL, operation=None):
    """Whether the filter gives the right pixels for an image that only this seed makes."""
    array = noise(*size, seed=seed)
    return is_smoothed((operation or smoothing()).apply(image_of(kind, array)), array)


def budget_for(kind, size):
    """A `with` block in which a large host image is tiled."""
    device = current()
    return magickcl.use(device.restricted(memory=TIGHT) if size == LARGE and kind != "resident" else device)
