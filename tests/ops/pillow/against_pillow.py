"""Pillow images of noise, and comparison with Pillow's own filters."""

import numpy as np
from PIL import Image


def picture(mode, width, height, seed=0):
    size = len(Image.new(mode, (width, height)).tobytes())
    return Image.frombytes(mode, (width, height), np.random.default_rng(seed).bytes(size))


def assert_matches(image, ours, pillows, within=0):
    found, expected = image.filter(ours), image.filter(pillows)
    assert (found.mode, found.size) == (expected.mode, expected.size)
    differences = np.frombuffer(found.tobytes(), np.uint8) - np.frombuffer(expected.tobytes(), np.uint8).astype(int)
    assert abs(differences).max() <= within, ours
