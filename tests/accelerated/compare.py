"""Runs a function with Pillow alone and under `accelerate`."""

import numpy as np
from PIL import Image

import magickcl
from magickcl.accelerated import hooks


def picture(mode, width, height, seed=0):
    """Noise with flat patches, in which black and white are common."""
    rng = np.random.default_rng(seed)
    samples = rng.integers(-40, 296, (height, width, 4)).clip(0, 255).astype(np.uint8)
    samples[: height // 3, : width // 2] = samples[0, 0]
    if mode == "1":
        return Image.fromarray(samples[..., 0] > 99)
    sample_bytes = {"I": 4, "F": 4, "I;16": 2}.get(mode) or Image.getmodebands(mode)
    return Image.frombytes(mode, (width, height), samples[..., :sample_bytes].tobytes())


def served():
    return hooks.served.total()


def outcome(function):
    try:
        image = function()
    except Exception as error:
        return type(error), str(error)
    return type(image), image.mode, image.size, image.info, image.readonly, image.getpalette(), image.tobytes()


def compare(function, min_pixels=0):
    """Asserts that both give the same image or the same error. Returns how many calls our kernels served."""
    expected, before = outcome(function), served()
    with magickcl.accelerate(wand=False, min_pixels=min_pixels):
        found = outcome(function)
    if found != expected and len(found) == len(expected) > 2 and found[:-1] == expected[:-1]:
        np.testing.assert_array_equal(*(np.frombuffer(one[-1], np.uint8) for one in (found, expected)))
    assert found == expected
    return served() - before
