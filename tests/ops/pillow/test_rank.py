import inspect
import pickle

import numpy as np
import pytest
from PIL import Image, ImageFilter

from magickcl import CLConvolve
from magickcl.ops.pillow import rank as pillow_rank
from tests.reference import rank as reference

FIXED = ["MedianFilter", "MinFilter", "MaxFilter", "ModeFilter"]


def picture(mode, size=(67, 29)):
    """Noise above, and a few repeating values below."""
    rng = np.random.default_rng(0)
    if mode in ("I", "F"):
        return Image.fromarray(rng.integers(-(2**31), 2**31, size[::-1]).astype({"I": "i4", "F": "f4"}[mode]))
    data = rng.integers(0, 256, len(Image.new(mode, size).tobytes()), np.uint8)
    data[len(data) // 2 :] &= 0x81
    image = Image.frombytes(mode, size, data.tobytes())
    if mode in ("P", "PA"):
        image.putpalette(rng.bytes(768))
    return image


def check(image, name, *arguments):
    found, expected = (image.filter(getattr(module, name)(*arguments)) for module in (pillow_rank, ImageFilter))
    assert (found.mode, found.size) == (expected.mode, expected.size)
    assert found.tobytes() == expected.tobytes()
    return found


@pytest.mark.parametrize("mode", ["1", "L", "LA", "La", "PA", "RGB", "RGBA", "RGBa", "CMYK", "HSV", "LAB", "I", "F"])
def test_the_median_in_every_mode(mode):
    check(picture(mode), "MedianFilter")


@pytest.mark.parametrize("mode", ["LA", "RGB"])
def test_large_windows_in_modes_with_spare_bytes(schedule, mode):
    check(picture(mode), "MedianFilter", 21)


@pytest.mark.parametrize(("name", "size"), [*((name, 5) for name in FIXED), ("MedianFilter", 9)])
def test_named_filters(name, size):
    for shape in (67, 29), (2, 1):
        check(picture("L", shape), name, size)


def test_every_rank():
    for rank in range(9):
        check(picture("L"), "RankFilter", 3, rank)


@pytest.mark.parametrize("size", [-3, 0, 1, 2, 3, 4, 12, 15, 201])
def test_the_mode_at_any_size(size):
    check(picture("L"), "ModeFilter", size)


def test_the_mode_of_a_palette_image_is_that_of_its_indices():
    image = picture("P")
    assert check(image, "ModeFilter").convert("RGB") == image.filter(ImageFilter.ModeFilter).convert("RGB")
    with pytest.raises(ValueError, match="cannot filter palette images"):
        image.filter(pillow_rank.MedianFilter)


def test_an_empty_image():
    check(Image.new("L", (0, 3)), "ModeFilter")


@pytest.mark.parametrize("mode", ["I;16", "I;16B"])
def test_16_bits(mode):
    image = picture(mode)
    pixels = np.asarray(image).astype(np.uint16)
    found = np.atleast_3d(image.filter(pillow_rank.MedianFilter(17)))
    np.testing.assert_array_equal(found, reference.statistic(pixels, "median", 17, 17))
    np.testing.assert_array_equal(
        np.atleast_3d(image.filter(pillow_rank.ModeFilter(13))), reference.pillow_mode(pixels, 13)
    )


@pytest.mark.parametrize(("name", "size"), [("ModeFilter", 3), ("MedianFilter", 1)])
def test_a_chain_clamps_and_rounds_at_these_steps(name, size):
    image, step = picture("L"), getattr(pillow_rank, name)(size)
    before, after = CLConvolve([[0.41, 1.3]], normalize=False), CLConvolve([[0.6, 0.1]], normalize=False)
    assert image.filter(before | step | after) == image.filter(before).filter(step).filter(after)


@pytest.mark.parametrize(("name", "arguments"), [("RankFilter", (5, 7)), *((name, (5,)) for name in FIXED)])
def test_signatures_and_attributes(name, arguments):
    ours, theirs = getattr(pillow_rank, name), getattr(ImageFilter, name)
    defaults = [[(one.name, one.default) for one in inspect.signature(c).parameters.values()] for c in (ours, theirs)]
    assert defaults[0] == defaults[1]
    assert issubclass(ours, pillow_rank.RankFilter) == issubclass(theirs, ImageFilter.RankFilter)
    made = pickle.loads(pickle.dumps(ours(*arguments)))
    assert made.name == theirs.name
    assert vars(theirs(*arguments)).items() <= vars(made).items()


@pytest.mark.parametrize(
    ("name", "arguments", "error", "text"),
    [
        ("MedianFilter", (4,), ValueError, "bad filter size"),
        ("MinFilter", (-1,), ValueError, "bad filter size"),
        ("MaxFilter", (30001,), ValueError, "filter size too large"),
        ("RankFilter", (3, 9), ValueError, "bad rank value"),
        ("RankFilter", (3, -1), ValueError, "bad rank value"),
        ("RankFilter", (3, 4.5), TypeError, "rank must be a whole number"),
        ("ModeFilter", ("3",), TypeError, "size must be a number"),
    ],
)
def test_bad_arguments(name, arguments, error, text):
    with pytest.raises(error, match=text):
        getattr(pillow_rank, name)(*arguments)
