"""On whole numbers a chain gives what separate calls give, without the rounding. Floats are never clamped."""

import colorsys

import numpy as np
import pytest
from PIL import Image
from skimage import data

import magickcl as cl
from tests.images import assert_close, fractions, noise, stored

SOBEL = cl.CLConvolve([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]])


def separately(chain, image):
    for step in chain.steps:
        image = step.apply(image)
    return image


def test_highlights_keep_their_hue(schedule):
    image, chain = np.full((1, 1, 3), (240, 230, 220), np.uint8), cl.CLLevel(0.1, 0.9) | cl.CLModulate(90, 80)
    assert abs(chain.apply(image)[0, 0] - np.array([249, 249, 199])).max() <= 1
    assert_close(chain.apply(image), fractions(separately(chain, image)))


def test_thin_lines_survive_a_level_and_a_resize(schedule):
    image = np.tile(np.array([230, 230, 230, 60], np.uint8), (16, 16))
    assert (cl.CLLevel(0.4, 0.6) | cl.CLResize((16, 4))).apply(image)[2, 8] == 191


def test_sharpened_blacks_do_not_turn_green():
    image, chain = stored(data.astronaut() / 255, np.uint16), cl.CLUnsharpMask(0, 2) | cl.CLLocalContrast(10, 30)
    # Local contrast divides by luma, which magnifies the rounding of the darkest pixels.
    assert_close(chain.apply(image), fractions(separately(chain, image)), quanta=0.01 * 65535)


def test_a_sign_survives_only_in_floats():
    image, absolute = noise(9, 11, 1), cl.CLPointKernel("r = fabs(r);")
    np.testing.assert_array_equal((SOBEL | absolute).apply(image), SOBEL.apply(image))
    signed = SOBEL.apply(np.float32(image / 255))
    assert signed.min() < 0
    assert_close((cl.CLDepth(np.float32) | SOBEL | absolute).apply(image), abs(fractions(signed)))


def test_only_neighbouring_darkroom_steps_keep_their_headroom():
    image, up, down = noise(9, 11), cl.CLExposure(2), cl.CLExposure(-2)
    assert_close((up | cl.CLVibrance(0) | down).apply(image), fractions(image))
    parted = up | cl.CLCrop((0, 0, 11, 8)) | down
    assert_close(parted.apply(image), fractions(separately(parted, image)))


def test_the_range_is_the_quantums_whatever_white_is():
    image, triple = np.array([[1000, 3000, 30000]], np.uint16), cl.CLConvolve([[3]], normalize=False)
    third = cl.CLConvolve([[1 / 3]], normalize=False)
    assert (cl.CLAssume(white=4095) | triple | third).apply(image).tolist() == [[1000, 3000, 21845]]
    signed = np.array([[-1000, 2**30]], np.int32)
    assert (triple | third).apply(signed).tolist() == [[-1000, round((2**31 - 1) / 3)]]


def test_premultiplied_pixels_are_clamped_as_their_straight_twins():
    image, chain = Image.new("RGBa", (1, 1), (100, 100, 100, 128)), cl.CLLevel(0, 0.5) | cl.CLLevel(0, 2)
    assert chain.apply(image).getpixel((0, 0)) == separately(chain, image).getpixel((0, 0)) == (64, 64, 64, 128)


def test_steps_that_cannot_leave_the_range_add_no_clamp():
    chain = cl.CLCrop((1, 1, 9, 9)) | cl.CLStatistic("median", 3) | cl.CLMorphology("dilate", "Square")
    assert "clamp" not in chain.explain(noise(11, 11))


@pytest.mark.parametrize("settings", [(90, 80), (120, 150), (100, 120)])
def test_saturation_is_continuous_and_keeps_the_hue_past_white(settings):
    # A warm colour, from mid grey to well past white.
    ramp = np.linspace(0.5, 1.6, 2000)[None, :, None] + np.array([0.1, 0, -0.1])
    result = cl.CLModulate(*settings).apply(ramp.astype(np.float32))[0]
    assert abs(np.diff(result, axis=0)).max() < 0.01
    assert np.allclose([colorsys.rgb_to_hsv(*pixel)[0] for pixel in result if np.ptp(pixel) > 0.01], 1 / 12, atol=1e-3)


def test_brightening_a_warm_highlight_does_not_paint_it_blue():
    red, green, blue = cl.CLModulate(120, 150).apply(np.full((1, 1, 3), (255, 240, 200), np.uint8))[0, 0]
    assert red >= green >= blue


def test_brightening_does_not_turn_a_highlights_noise_into_colour():
    near_white = 255 - np.eye(3, dtype=np.uint8)[None]
    assert (cl.CLModulate(120, 150).apply(near_white) == 255).all()
