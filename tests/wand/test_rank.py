import inspect

import numpy as np
import pytest
from wand.image import STATISTIC_TYPES, Image

import magickcl.wand
from magickcl.wand import NotAccelerated
from tests.images import noise
from tests.magick import from_wand, to_wand
from tests.reference import rank as reference

pytestmark = pytest.mark.wand


def picture(channels=3, colorspace=None):
    pixels = noise(19, 26, channels, np.uint16)
    pixels[10:] &= 0x6000
    return to_wand(pixels, colorspace)


def check(image, *arguments, **options):
    with image.clone() as ours, image.clone() as theirs:
        assert magickcl.wand.statistic(ours, *arguments, **options) is True
        theirs.statistic(*arguments, **options)
        np.testing.assert_allclose(from_wand(ours) * 65535, from_wand(theirs) * 65535, rtol=0, atol=1.001)


@pytest.mark.parametrize("stat", STATISTIC_TYPES)
def test_every_statistic(stat):
    check(picture(), stat, 4, 3)


@pytest.mark.parametrize("edge", ["edge", "mirror", "tile", "black", "white", "gray"])
def test_large_windows_at_every_edge(edge):
    image = picture()
    image.virtual_pixel = edge
    check(image, "median", 12, 17)
    check(image, "mode", 21, 6)


@pytest.mark.parametrize(("channels", "colorspace"), [(1, None), (4, None), (4, "cmyk")])
def test_other_channels(channels, colorspace):
    check(picture(channels, colorspace), "median", 4, 3)


def test_one_channel():
    check(picture(), "median", 4, 3, channel="green")


def test_alpha_is_ranked_as_alpha_in_both_versions():
    image = picture(4)
    expected = reference.STATISTICS["median"](reference.windows(from_wand(image), 4, 3))
    magickcl.wand.statistic(image, "median", 4, 3, channel="all_channels")
    np.testing.assert_allclose(from_wand(image), expected, rtol=0, atol=1e-7)


def test_values_are_sorted_at_16_bits():
    fine = 100 / 65535 + noise(19, 26, 3, np.float64) * 4 / 65535
    image = to_wand(fine)
    expected = reference.statistic(np.rint(from_wand(image) * 65535), "mode", 4, 3)
    magickcl.wand.statistic(image, "mode", 4, 3)
    np.testing.assert_allclose(from_wand(image) * 65535, expected, rtol=0, atol=1e-3)


def test_a_side_of_zero_means_what_it_does_to_the_installed_version():
    with picture() as expected, magickcl.wand.Image(image=expected) as image:
        expected.statistic("median", 0, 3)
        image.statistic("median", 0, 3)
        np.testing.assert_array_equal(from_wand(image), from_wand(expected))


def test_the_signature_is_wands():
    ours, theirs = (inspect.signature(one).parameters.values() for one in (magickcl.wand.statistic, Image.statistic))
    assert [(one.name, one.default) for one in ours][1:] == [(one.name, one.default) for one in theirs][1:]


@pytest.mark.parametrize("arguments", [("middle", 3, 3), (1, 3, 3), ("median",), ("median", 3), ("median", 3.0, 3)])
def test_bad_arguments_raise_what_wand_raises(arguments):
    image = picture()
    with pytest.raises((TypeError, ValueError)) as expected:
        image.statistic(*arguments)
    with pytest.raises(expected.type) as found:
        magickcl.wand.statistic(image, *arguments)
    assert str(found.value) == str(expected.value)


def test_a_refusal_changes_nothing():
    image = picture()
    before = from_wand(image)
    with pytest.raises(ValueError, match="width must be"):
        magickcl.wand.statistic(image, "median", -3, 3)
    image.virtual_pixel = "dither"
    with pytest.raises(NotAccelerated):
        magickcl.wand.statistic(image, "median", 3, 3)
    np.testing.assert_array_equal(from_wand(image), before)
