"""BoxBlur, GaussianBlur and UnsharpMask: Pillow's very pixels in 8 bits, and float64's in the other quanta."""

import numpy as np
import pytest
from PIL import Image
from PIL import ImageFilter as Pillow

import magickcl
from magickcl import CLConvolve, CLCrop, ImageFilter
from tests.images import assert_close, fractions, noise
from tests.ops.pillow.against_pillow import assert_matches, picture
from tests.reference import pillow_filters as reference


def assert_same_blur(image, name, *arguments):
    assert_matches(image, getattr(ImageFilter, name)(*arguments), getattr(Pillow, name)(*arguments))


@pytest.mark.smoke
@pytest.mark.parametrize("name", ["BoxBlur", "GaussianBlur"])
def test_blurs_equal_pillows(schedule, name):
    for size in [(1, 1), (3, 40), (531, 19), (37, 470)]:
        for radius in [0.3, 1, 2, 7.5, 15, (0, 3), (4.25, 0), (1, 14)]:
            assert_same_blur(picture("RGB", *size), name, radius)


def test_long_blurs_equal_pillows(schedule):
    for size in [(5, 4), (1100, 17), (9, 1100)]:
        for name, radius in [("BoxBlur", 50), ("BoxBlur", 300.5), ("GaussianBlur", 100), ("BoxBlur", 450.25)]:
            assert_same_blur(picture("RGB", *size), name, radius)


def test_the_longest_blurs_equal_pillows():
    assert_same_blur(picture("RGB", 50, 40), "BoxBlur", 4095)
    assert_same_blur(picture("RGB", 50, 40), "GaussianBlur", 1000)


def test_whole_radii_divide_every_sum_as_pillow_does():
    for radius in range(1, 67):
        # Each window of this slow ramp sums to one more than the last.
        ramp = np.arange(256, dtype=np.uint8).repeat(2 * radius + 1)
        assert_same_blur(Image.fromarray(ramp[None]), "BoxBlur", (radius, 0))


@pytest.mark.parametrize("mode", ["L", "LA", "La", "RGB", "RGBA", "RGBa", "CMYK"])
def test_every_mode_equals_pillows(mode):
    assert_same_blur(picture(mode, 45, 33), "GaussianBlur", 2.5)
    assert_same_blur(picture(mode, 45, 33), "BoxBlur", 3)


@pytest.mark.parametrize("mode", ["L", "RGBA"])
def test_unsharp_mask_equals_pillows(mode):
    for arguments in [(), (1, 100, 0), (5.5, 33, 10), (2, -70, -1), (0.4, 20000, 1), (0, 150, 3), (3, 0, 0)]:
        assert_same_blur(picture(mode, 70, 50), "UnsharpMask", *arguments)


@pytest.mark.parametrize(("dtype", "channels"), [(np.uint16, 3), (np.uint32, 1), (np.float64, 2)])
def test_other_quanta_are_accurate(dtype, channels):
    image = noise(300, 41, channels, dtype)
    for radius in [(1, 0.5), (6.5, 7), (16, 29.75), (200, 100.5)]:
        assert_close(ImageFilter.BoxBlur(radius).apply(image), reference.box_blur(fractions(image), *radius))


def test_float_blurs_are_accurate(schedule):
    for shape in [(5, 3), (330, 21), (18, 330)]:
        image = noise(*shape, 4, np.float32)
        for sigma in [0.5, 2, 9, 20, 60, 110]:
            assert_close(ImageFilter.GaussianBlur(sigma).apply(image), reference.gaussian_blur(fractions(image), sigma))


@pytest.mark.parametrize("level", [65535, 54321])
def test_a_flat_16_bit_image_stays_flat_under_the_longest_blurs(level):
    image = np.full((20, 20, 3), level, np.uint16)
    for blur in [ImageFilter.BoxBlur(4095), *map(ImageFilter.GaussianBlur, (7, 15, 100, 1000))]:
        np.testing.assert_array_equal(blur.apply(image), image)


def test_mode_i_keeps_negative_values():
    values = np.random.default_rng(0).integers(-(2**31), 2**31, (20, 30), np.int32)
    found = Image.fromarray(values).filter(ImageFilter.BoxBlur(2.5))
    np.testing.assert_allclose(found, reference.box_blur(values[..., None] * 1.0, 2.5, 2.5)[..., 0], rtol=0, atol=0.51)


def test_the_threshold_is_in_255ths_of_white():
    image = noise(30, 40, 1, np.float32)
    detail = image - reference.gaussian_blur(fractions(image), 2)
    expected = np.where(abs(detail) > 60 / 255, image + 1.5 * detail, image)
    assert_close(ImageFilter.UnsharpMask(2, 150, 60).apply(image), expected)


@pytest.mark.parametrize(("radius", "reach"), [(2, 2), (2.5, 3), (9, 9), (40, 40), (100, 100)])
@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_nan_or_infinity_reaches_only_its_windows(schedule, radius, reach, poison):
    image = noise(120, 130, 4, np.float32)
    image[110, 113, 1] = poison
    found = ImageFilter.BoxBlur(radius).apply(image)
    expected = np.zeros(image.shape, np.float32)
    expected[110 - reach : 111 + reach, 113 - reach : 114 + reach, 1] = poison
    np.testing.assert_array_equal(np.where(np.isfinite(found), 0, found), expected)


def test_huge_floats_do_not_overflow():
    image = np.full((40, 40, 4), 3e38, np.float32)
    np.testing.assert_allclose(ImageFilter.BoxBlur(20).apply(image), image, rtol=1e-5)


@pytest.mark.parametrize(("dtype", "channels"), [(np.uint8, 3), (np.float32, 4)])
def test_tiled_equals_untiled(schedule, dtype, channels):
    image = noise(260, 310, channels, dtype)
    for blur in [ImageFilter.GaussianBlur(2), ImageFilter.BoxBlur(17.5)]:
        whole = blur.apply(image)
        with magickcl.use(schedule.restricted(memory=image.nbytes // 2)):
            np.testing.assert_array_equal(blur.apply(image), whole)


def test_steps_of_a_chain_clamp_and_round():
    image, brighten = picture("RGB", 60, 50), CLConvolve([[1.7]], normalize=False)
    chain = brighten | ImageFilter.UnsharpMask() | ImageFilter.GaussianBlur(3) | CLCrop((7, 5, 50, 41))
    expected = image.filter(brighten).filter(Pillow.UnsharpMask()).filter(Pillow.GaussianBlur(3)).crop((7, 5, 50, 41))
    assert image.filter(chain).tobytes() == expected.tobytes()


def test_radius_zero_copies():
    image = noise(5, 6, 4, np.float32)
    image[2, 2] = np.nan
    for blur in [ImageFilter.BoxBlur(0), ImageFilter.GaussianBlur((0, 0)), ImageFilter.UnsharpMask(0)]:
        np.testing.assert_array_equal(blur.apply(image), image)


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        ("BoxBlur", [-1], ValueError, "radius must be >= 0"),
        ("BoxBlur", [(1, -1)], ValueError, "radius must be >= 0"),
        ("BoxBlur", [2**31], ValueError, "radius must be from"),
        ("BoxBlur", ["2"], TypeError, "radius must be a number"),
        ("GaussianBlur", [float("nan")], ValueError, "radius"),
        ("GaussianBlur", [(1, 2, 3)], TypeError, "pair"),
        ("UnsharpMask", [2, 1.5], TypeError, "percent"),
    ],
)
def test_bad_arguments_are_refused_at_once(name, arguments, error, message):
    with pytest.raises(error, match=message):
        getattr(ImageFilter, name)(*arguments)
