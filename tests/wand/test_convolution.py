import numpy as np
import pytest

import magickcl.wand
from magickcl import CLConvolve, CLDepth, Mask
from tests.images import fractions, noise
from tests.magick import HDRI, from_wand, to_wand
from tests.reference.convolution import convolve

pytestmark = pytest.mark.wand

MASK = np.random.default_rng(0).random((4, 5))
MASK /= MASK.sum()


def quanta_apart(first, second):
    return abs(first - second).max() * 65535


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("edge", ["undefined", "mirror", "tile", "black", "white", "gray"])
def test_agrees_with_imagemagick(channels, edge):
    pixels = noise(23, 37, channels, np.uint16)
    ours, theirs = to_wand(pixels), to_wand(pixels)
    ours.virtual_pixel = theirs.virtual_pixel = edge
    magickcl.wand.convolve(ours, MASK)
    theirs.morphology("correlate", str(Mask(MASK)))
    assert quanta_apart(from_wand(ours), from_wand(theirs)) <= 1.01


def test_artifacts_and_channels_are_honoured():
    ours, theirs = (to_wand(noise(9, 11, 3, np.uint16) // 2) for _ in range(2))
    for image in ours, theirs:
        image.artifacts["convolve:bias"], image.artifacts["convolve:scale"] = "10%", "50,30%"
    magickcl.wand.convolve(ours, MASK, channel="red")
    theirs.morphology("correlate", str(Mask(MASK)), channel="red")
    assert quanta_apart(from_wand(ours), from_wand(theirs)) <= 1.01


def test_identity_keeps_the_full_depth():
    values = np.array([[1 / 65535, 256 / 65535, 1] + [-0.25, 4.0] * HDRI])
    image = to_wand(values)
    before = from_wand(image)
    assert quanta_apart(before[..., 0], values) < 0.01
    magickcl.wand.convolve(image, [[0, 1, 0]])
    assert (from_wand(image) == before).all()
    magickcl.wand.convolve(image, [[0, 0, 1]], edge="tile")
    assert (from_wand(image) == np.roll(before, -1, axis=1)).all()


def test_clones_and_failed_calls_change_nothing():
    image = to_wand(noise(9, 11))
    clone, before = image.clone(), from_wand(image)
    with pytest.raises(ValueError, match="ragged"):
        magickcl.wand.convolve(image, [[1, 2], [3]])
    assert (from_wand(image) == before).all()
    magickcl.wand.convolve(image, MASK)
    assert (from_wand(clone) == before).all()
    assert (from_wand(image) != before).any()


def test_apply_and_upload_leave_the_image_alone(schedule):
    pixels = noise(9, 11, 4, np.uint16)
    image, expected = to_wand(pixels), convolve(fractions(pixels), MASK)
    assert quanta_apart(from_wand(CLConvolve(MASK).apply(image)), expected) <= 1
    assert quanta_apart(fractions(CLConvolve(MASK).apply(magickcl.upload(image)).numpy()), expected) <= 1
    assert quanta_apart(from_wand(image), fractions(pixels)) < 0.01


def test_a_wand_image_keeps_its_quantum_through_a_change_of_depth():
    pixels = noise(9, 11, 3, np.uint16)
    result = from_wand(CLDepth(np.uint8).apply(to_wand(pixels)))
    assert quanta_apart(result, np.rint(pixels / 257) / 255) < 0.01


def test_other_images_are_refused():
    with pytest.raises(TypeError, match=r"wand\.image\.Image"):
        magickcl.wand.convolve(noise(3, 3), MASK)
