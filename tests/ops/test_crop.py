"""CLCrop against Pillow and slicing."""

import numpy as np
import pytest
from PIL import Image

import magickcl
from magickcl import CLAssume, CLColorspace, CLCrop
from tests.images import noise

BOXES = [(3, 2, 40, 20), (0, 0, 1, 1), (-5, -3, 20, 9), (50, 20, 90, 50), (-9, -9, 99, 99), (70, 50, 75, 52)]


def expected(array, box):
    left, top, right, bottom = (one + 100 for one in box)
    return np.pad(array, ((100, 100), (100, 100), (0, 0)))[top:bottom, left:right]


@pytest.mark.parametrize(("dtype", "channels"), [("u1", 3), ("u4", 2)])
def test_copies_and_pads_exactly(schedule, dtype, channels):
    array = noise(31, 67, channels, dtype)
    for box in BOXES:
        np.testing.assert_array_equal(CLCrop(box).apply(array), expected(array, box))


def test_halves_round_up_so_that_a_moved_box_keeps_its_size():
    assert CLCrop((-0.5, 2.5, 3.5, 6.5)).box == (0, 3, 4, 7)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "CMYK"])
def test_agrees_with_pillow(mode):
    image = Image.fromarray(noise(31, 67, 4)).convert(mode)
    for box in [*BOXES, (1.5, 2.4, 30.4, 20.6)]:
        result, theirs = image.filter(CLCrop(box)), image.crop(box)
        assert (result.mode, result.size, result.tobytes()) == (theirs.mode, theirs.size, theirs.tobytes())


def test_what_one_crop_removes_the_next_cannot_bring_back():
    array, first, second = noise(31, 67), (5, 5, 30, 20), (-3, -3, 40, 25)
    result = (CLCrop(first) | CLCrop(second)).apply(array)
    np.testing.assert_array_equal(result, expected(expected(array, first), second))


def test_the_whole_image_is_a_new_array():
    array = noise(5, 7)
    result = CLCrop((0, 0, 7, 5)).apply(array)
    np.testing.assert_array_equal(result, array)
    assert not np.shares_memory(result, array)


def test_tiled(schedule):
    array, box = noise(300, 400), (-30, 17, 441, 333)
    with magickcl.use(schedule.restricted(memory=1 << 17)):
        np.testing.assert_array_equal(CLCrop(box).apply(array), expected(array, box))


@pytest.mark.parametrize(
    ("box", "error", "message"),
    [
        ((2, 2, 2, 5), ValueError, "empty"),
        ((2, 9, 5, 5), ValueError, "empty"),
        ((0, 0, 5), ValueError, "4 numbers"),
        ((0, 0, 5, float("nan")), ValueError, r"box\[3\]"),
        ((0, 0, 2**30, 2**30), ValueError, "limit"),
        ("0,0,5,5", TypeError, "sequence"),
    ],
)
def test_bad_boxes(box, error, message):
    with pytest.raises(error, match=message):
        CLCrop(box)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("space", ["Lab", "YCbCr", "YUV", "HSL", "XYZ", "linear"])
def test_padding_is_black_in_every_space(space, dtype):
    array, box, there = noise(9, 20, 3, dtype), (-3, -2, 25, 8), CLColorspace(space)
    black = there.apply(np.zeros((1, 1, 3), dtype))
    inside = expected(np.ones(array.shape, bool), box)
    padded = np.where(inside, expected(there.apply(array), box), black)
    np.testing.assert_allclose((there | CLCrop(box)).apply(array), padded, rtol=0, atol=1e-5)
    assert abs((there | CLCrop(box) | CLColorspace("sRGB")).apply(array)[~inside]).max() < 1e-6


def test_padding_in_lab_is_transparent_under_alpha_and_tiles_alike(schedule):
    array, chain = noise(300, 400, 4), CLAssume("Lab") | CLCrop((-30, 17, 441, 333))
    whole = chain.apply(array)
    assert whole[0, 0].tolist() == whole[-1, -1].tolist() == [0, 128, 128, 0]
    np.testing.assert_array_equal(whole[:283, 30:430], array[17:])
    with magickcl.use(schedule.restricted(memory=1 << 17)):
        np.testing.assert_array_equal(chain.apply(array), whole)
