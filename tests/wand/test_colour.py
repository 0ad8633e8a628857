import numpy as np
import pytest
from PIL import ImageCms

from magickcl.wand import NotAccelerated, color_matrix, transform_colorspace
from tests.images import noise
from tests.magick import MAJOR, from_wand, to_wand

pytestmark = pytest.mark.wand

IMAGE = noise(11, 37, 4, np.uint16)


def assert_as_wand(function, image, argument, quanta=1.1):
    with image.clone() as theirs:
        assert function(image, argument) == getattr(theirs, function.__name__)(argument)
        assert image.colorspace == theirs.colorspace
        np.testing.assert_allclose(from_wand(image), from_wand(theirs), rtol=0, atol=quanta / 65535)


@pytest.mark.parametrize("space", ["rgb", "gray", "hsv", "hsl", "yuv", "ycbcr", "cmyk"])
def test_conversions(space):
    assert_as_wand(transform_colorspace, to_wand(IMAGE), space)


@pytest.mark.parametrize(("space", "quanta_in_6"), [("xyz", 1.1), ("lab", 2.1)])
def test_conversions_through_xyz(space, quanta_in_6):
    # Version 7's matrix differs from ours in the fourth decimal, and version 6's white point in the fifth.
    assert_as_wand(transform_colorspace, to_wand(IMAGE), space, quanta_in_6 if MAJOR < 7 else 20)


@pytest.mark.parametrize(
    ("source", "target"), [("hsv", "srgb"), ("ycbcr", "srgb"), ("yuv", "srgb"), ("gray", "rgb"), ("cmyk", "gray")]
)
def test_other_sources(source, target):
    with to_wand(IMAGE) as image:
        image.transform_colorspace(source)
        assert_as_wand(transform_colorspace, image, target, 1.5)


def test_the_profile_goes_only_with_a_conversion():
    with to_wand(IMAGE) as image:
        image.profiles["icc"] = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        transform_colorspace(image, "srgb")
        assert "icc" in list(image.profiles)
        transform_colorspace(image, "hsv")
        assert "icc" not in list(image.profiles)


@pytest.mark.parametrize("size", [2, 3, 4, 5, 6, 7])
def test_matrices(size):
    matrix = np.random.default_rng(size).uniform(-0.2, 0.6, (size, size)).tolist()
    assert_as_wand(color_matrix, to_wand(IMAGE), matrix)
    assert_as_wand(color_matrix, to_wand(IMAGE, "cmyk"), matrix)


@pytest.mark.parametrize(
    ("function", "source", "argument", "error"),
    [
        (transform_colorspace, "srgb", "ohta", NotAccelerated),
        (transform_colorspace, "ohta", "srgb", NotAccelerated),
        (transform_colorspace, "srgb", "HSV", ValueError),
        (transform_colorspace, "srgb", 3, TypeError),
        (color_matrix, "srgb", 3, TypeError),
        (color_matrix, "srgb", [1, 2, 3], TypeError),
        (color_matrix, "srgb", [[1, 2, 3], [1]], ValueError),
        (color_matrix, "srgb", [], ValueError),
    ],
)
def test_refusals_change_nothing(function, source, argument, error):
    with to_wand(IMAGE, source) as image:
        before = from_wand(image)
        with pytest.raises(error) as raised:
            function(image, argument)
        assert raised.type is error
        np.testing.assert_array_equal(from_wand(image), before)
