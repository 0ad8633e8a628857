"""Kernel and the built-in kernels."""

import numpy as np
import pytest
from PIL import Image
from PIL import ImageFilter as Pillow

from magickcl import CLCrop, ImageFilter
from tests.images import assert_close, fractions, noise
from tests.ops.pillow.against_pillow import assert_matches, picture
from tests.reference import pillow_filters as reference

BUILT_IN = [name for name in dir(Pillow) if name.isupper() and isinstance(getattr(Pillow, name), type)]


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_kernels_equal_pillows(name):
    for size in [(70, 23), (5, 5), (4, 9), (2, 2)]:
        assert_matches(picture("RGB", *size), getattr(ImageFilter, name), getattr(Pillow, name), within=1)


@pytest.mark.parametrize("mode", ["L", "LA", "RGBa", "CMYK", "HSV", "LAB"])
def test_every_mode_equals_pillows(mode):
    arguments = (3, 3), [1, -2, 3, 4, 5, 0, -7, 8, 2], None, 9.5
    assert_matches(picture(mode, 37, 21), ImageFilter.Kernel(*arguments), Pillow.Kernel(*arguments), within=1)


@pytest.mark.smoke
def test_row_order_border_and_alpha_are_pillows(schedule):
    arguments = (5, 5), np.random.default_rng(0).normal(size=25).tolist(), 4, 100
    assert_matches(picture("RGBA", 150, 45), ImageFilter.Kernel(*arguments), Pillow.Kernel(*arguments), within=1)


def test_halves_round_up_as_in_pillow():
    assert_matches(picture("RGB", 70, 23), ImageFilter.EDGE_ENHANCE, Pillow.EDGE_ENHANCE)


def test_mode_i_keeps_its_sign_wherever_pillows_does():
    image = Image.fromarray(np.random.default_rng(0).integers(-9999, 9999, (9, 40), np.int32))
    np.testing.assert_array_equal(image.filter(ImageFilter.CONTOUR), image.filter(Pillow.CONTOUR))


@pytest.mark.parametrize(
    ("dtype", "channels", "level"), [(np.uint16, 1, 1 / 65535), (np.uint16, 2, 1 / 255), (np.float32, 2, 1 / 255)]
)
@pytest.mark.parametrize("size", [(4, 2), (11, 7)])
def test_any_size_and_depth(dtype, channels, level, size):
    image, grid = noise(30, 50, channels, dtype), np.random.default_rng(1).random(size[::-1])
    found = ImageFilter.Kernel(size, grid.ravel(), offset=20).apply(image)
    assert_close(found, reference.kernel(fractions(image), grid / grid.sum(), 20 * level))


def test_bare_classes_join_chains_whose_steps_round():
    image, crop = picture("RGB", 40, 30), CLCrop((1, 2, 33, 30))
    assert (ImageFilter.BLUR | crop).steps == (ImageFilter.BLUR() | crop).steps
    found = image.filter(crop | ImageFilter.SHARPEN | (ImageFilter.EMBOSS | ImageFilter.FIND_EDGES) | crop)
    expected = image.crop(crop.box).filter(Pillow.SHARPEN).filter(Pillow.EMBOSS).filter(Pillow.FIND_EDGES)
    assert found.tobytes() == expected.crop(crop.box).tobytes()


def test_a_bare_class_still_makes_type_unions():
    assert isinstance(None, ImageFilter.BLUR | None)
    assert isinstance(ImageFilter.BLUR(), None | ImageFilter.BLUR)


def test_subclasses_set_filterargs_as_they_do_in_pillow():
    def shifter(module):
        class Shift(module.BuiltinFilter):
            name = "Shift"

            def __init__(self, tap):
                self.filterargs = (3, 3), 1, 0, [int(one == tap) for one in range(9)]

        return Shift

    ours, pillows = shifter(ImageFilter), shifter(Pillow)
    for tap in range(9):
        assert_matches(picture("RGB", 20, 9), ours(tap), pillows(tap))


def test_a_changed_kernel_takes_effect_but_not_in_a_chain_made_before():
    image, kernel = picture("RGB", 20, 9), ImageFilter.Kernel((3, 3), [0, 0, 0, 1, 0, 0, 0, 0, 0])
    before, chain = image.filter(kernel), kernel | ImageFilter.BoxBlur(0)
    kernel.filterargs = Pillow.EMBOSS.filterargs
    assert_matches(image, kernel, Pillow.EMBOSS)
    assert image.filter(chain).tobytes() == before.tobytes()


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (((3, 3), [1] * 8), ValueError, "not enough coefficients in kernel"),
        (((3, 3), [1, 0, -1] * 3), ValueError, "scale is zero"),
        (((3, 3), [float("nan")] * 9, 1), ValueError, "finite"),
        (((3, 3), [1e19] * 9, 1e-19), ValueError, "too large"),
        (((3, 3), ["1"] * 9, 1), TypeError, "must be a number"),
        (((-3, -3), [1] * 9), ValueError, "size"),
        (((9000, 1), [1] * 9000), ValueError, "past the limit"),
    ],
)
def test_bad_kernels_are_refused_at_once(arguments, error, message):
    with pytest.raises(error, match=message):
        ImageFilter.Kernel(*arguments)
