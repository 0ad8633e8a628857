"""Layers, masks, and the recipes in docs/operations/overlay.md."""

import pickle
from dataclasses import replace

import dask.array as da
import numpy as np
import pytest
from PIL import Image, ImageFilter

import magickcl
from magickcl import Chain, CLBlur, CLColorspace, CLConvolve, CLCrop, CLDepth, CLLayer, CLNegate, CLOverlay
from tests.devices import current
from tests.images import assert_close, fractions, noise, stored
from tests.reference.overlay import cross_fade, layer, overlay, split, visible

MASK = noise(21, 45, 2, seed=5)[..., 1]  # a quarter black and a quarter white
WEIGHTS = np.array([[1, 2, 4], [2, 1, 3], [1, 0, 2]]) / 16
BLUR = CLConvolve(WEIGHTS)
KINDS = [(3, np.uint8), (4, np.uint16), (2, np.float32)]


def blurred(image):
    """In float64, by a sum of our own, with alpha."""
    padded = np.pad(visible(fractions(image)), ((1, 1), (1, 1), (0, 0)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))
    sums = (windows * WEIGHTS).sum((-1, -2))
    return np.dstack([sums[..., :-1] / np.where(sums[..., -1:], sums[..., -1:], 1), sums[..., -1:]])


def assert_shows(result, expected, quanta=0.6):
    """Alpha, and colour wherever it can be seen. `expected` has alpha, which `result` may lack."""
    seen = expected[..., -1:] > 1e-5
    expected = expected[..., : result.shape[2]]
    assert_close(result * seen, expected * seen, quanta)
    assert not fractions(result)[~seen[..., 0], -1].round(4).any()


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_a_masked_blur_leaves_no_trace_under_white_and_no_change_under_black(kind):
    image = noise(21, 45, *kind)
    result = CLLayer(BLUR, mask=MASK).apply(image)
    assert_shows(result, layer(fractions(image), blurred(image), mask=fractions(MASK)), quanta=1)
    np.testing.assert_array_equal(result[MASK == 0], image[MASK == 0])
    # Hidden colour too.
    assert_close(result[MASK == 255][None], blurred(image)[MASK == 255][None, :, : kind[0]], quanta=1)


@pytest.mark.parametrize("operator", ["minus_src", "divide_src"])
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_removing_a_background_keeps_alpha(kind, operator):
    values = fractions(noise(21, 45, *kind))
    split(values)[0][:] = 0.2 + 0.8 * split(values)[0]  # so that quotients stay moderate
    image = stored(values, kind[1])
    result = CLLayer(BLUR, operator).apply(image)
    assert_shows(result, layer(fractions(image), blurred(image), operator), quanta=1)
    np.testing.assert_array_equal(split(result)[1], split(image)[1])


def test_flat_fielding_recovers_the_scene():
    scene, light = fractions(noise(21, 45, 4)) * (0.7, 0.7, 0.7, 1), np.linspace(0.6, 1.4, 45) * np.ones((21, 1))
    raw = stored(scene * np.dstack([light, light, light, light**0]), np.uint16)
    bound = 0.5 / 0.6 + 0.51  # the raw image's rounding in the dimmest light, and the result's
    assert_close(CLOverlay(light, operator="divide_src").apply(raw[..., :3]), scene[..., :3], bound)
    assert_close(CLLayer(CLDepth(np.float32) | CLOverlay(light), "divide_src").apply(raw), scene, bound)


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_cutting_a_shape_multiplies_alpha(kind):
    image = noise(21, 45, *kind)
    result = CLLayer(CLOverlay(MASK, operator="copy_alpha"), "dst_in").apply(image)
    colour, alpha = split(fractions(image))
    assert_shows(result, np.dstack([colour, alpha * fractions(MASK)]))
    assert not result[MASK == 0].any()


@pytest.mark.parametrize("operator", ["plus", "minus_dst", "dst_over"])
def test_opacity_and_a_mask_together(operator):
    image = noise(21, 45, 4, np.uint16)
    expected = layer(fractions(image), blurred(image), operator, fractions(MASK), 0.4, clamp=True)
    assert_shows(CLLayer(BLUR, operator, MASK, 0.4).apply(image), expected, quanta=1)


def test_on_an_opaque_image_it_is_an_overlay_of_the_result():
    image = noise(21, 45)
    expected = CLOverlay(255 - image, operator="minus_src", opacity=0.6, mask=MASK).apply(image)
    assert_close(CLLayer(CLNegate(), "minus_src", MASK, 0.6).apply(image), fractions(expected))


def test_the_result_is_clamped_and_converted_to_the_images_form():
    image = noise(21, 45)
    doubled = CLLayer(CLDepth(np.uint16) | magickcl.CLLevel(0, 0.5), opacity=0.5).apply(image)
    assert_close(doubled, (fractions(image) + np.minimum(2 * fractions(image), 1)) / 2, quanta=0.51)
    assert_close(CLLayer(CLColorspace("HSV")).apply(image), fractions(image), quanta=0.51)
    grey = CLLayer(CLColorspace("gray")).apply(image)
    assert_close(grey, np.repeat(fractions(image) @ [[0.212656], [0.715158], [0.072186]], 3, 2), quanta=0.51)


def test_a_difference_needs_no_white_and_a_quotient_does():
    values = 4000 * noise(21, 45, 1, np.float32)[..., 0]
    result = Image.fromarray(values).filter(CLLayer(BLUR, "minus_src", MASK))
    np.testing.assert_allclose(result, values - MASK / 255 * blurred(values)[..., 0], atol=4000e-6)
    with pytest.raises(ValueError, match="CLAssume"):
        Image.fromarray(values).filter(CLLayer(BLUR, "divide_src"))


def test_masks_of_every_kind():
    image, hard = noise(21, 45), MASK > 127
    expected = np.where(hard[..., None], 255 - image, image)
    bilevel, grey = Image.fromarray(hard), hard * np.uint8(255)
    beyond = np.where(hard, 7, np.where(MASK, -1, np.nan))
    masks = [hard, bilevel, np.asarray(bilevel), bilevel.convert("L"), bilevel.convert("P"), da.from_array(hard)]
    masks += [grey[..., None], magickcl.upload(grey), hard * np.uint16(65535), beyond, np.asfortranarray(hard)]
    for mask in masks:
        np.testing.assert_array_equal(CLLayer(CLNegate(), mask=mask).apply(image), expected)
    assert "DOUBLE" not in CLLayer(CLNegate(), mask=beyond).explain(image)


def test_a_colour_mask_counts_by_its_luma():
    image, mask = noise(21, 45), noise(21, 45, seed=3)
    luma = fractions(mask) @ [[0.212656], [0.715158], [0.072186]]
    result = CLLayer(CLNegate(), mask=Image.fromarray(mask)).apply(image)
    assert_close(result, fractions(image) + luma * (1 - 2 * fractions(image)), quanta=0.51)


def test_a_masked_overlay_is_pillows_paste():
    base, top = Image.fromarray(noise(30, 50)), Image.fromarray(noise(21, 45, seed=3))
    result = base.filter(CLOverlay(top, -3, 15, mask=MASK))
    base.paste(top, (-3, 15), Image.fromarray(MASK))
    assert_close(result, fractions(base))


def test_an_overlays_mask_weights_any_operator():
    base, top = noise(30, 50, 4, np.uint16), noise(21, 45, 4, np.uint16, 3)
    weights = np.zeros((30, 50, 1))
    weights[2:23, 9:] = fractions(MASK)[:, :41]
    expected = cross_fade(fractions(base), overlay(fractions(base), fractions(top), 9, 2, "dst_in", 0.8), weights)
    result = CLOverlay(top, 9, 2, "dst_in", 0.8, mask=MASK).apply(base)
    assert_shows(result, expected)
    np.testing.assert_array_equal(result[weights[..., 0] == 0], base[weights[..., 0] == 0])


def test_fuses_and_tiles(schedule):
    image, mask = noise(150, 211, 4, np.uint16), noise(150, 211, 2, seed=1)[..., 1]
    operation = CLLayer(BLUR, mask=mask)
    assert "kernels: 1" in operation.explain(image)
    whole = operation.apply(image)
    assert_shows(whole, layer(fractions(image), blurred(image), mask=fractions(mask)), quanta=1)
    with magickcl.use(schedule.restricted(memory=96 << 10)):
        assert "tiles: 1 " not in operation.explain(image)
        np.testing.assert_array_equal(operation.apply(image), whole)
    np.testing.assert_array_equal(operation.apply(da.from_array(image, (70, 90, 4))).compute(), whole)
    np.testing.assert_array_equal(operation.apply(magickcl.upload(image)).numpy(), whole)


def test_quick_methods_serve_only_where_their_error_stays_small():
    def kernels(operation, channels=3):
        return operation.explain(np.zeros((600, 800, channels), np.uint8)).split("kernels: ")[1][0]

    blur = CLBlur(sigma=12)
    assert kernels(CLLayer(blur, "minus_src")) == kernels(CLLayer(blur, opacity=0.5)) == kernels(blur)
    assert kernels(CLLayer(blur, "divide_src")) == kernels(blur | CLDepth(np.uint16))
    assert kernels(CLLayer(replace(blur, matte=False), opacity=0.5), 4) == kernels(blur | CLDepth(np.uint16), 4)


def test_a_new_mask_compiles_nothing_and_is_a_copy():
    image, mask = noise(21, 45), MASK.copy()
    operation = CLLayer(BLUR, mask=mask)
    first, builds = operation.apply(image), current().open().builds
    mask[:] = 0
    for other, opacity in ((mask, 1), (MASK > 9, 0.3), (Image.fromarray(MASK), 1)):
        CLLayer(BLUR, mask=other, opacity=opacity).apply(image)
    assert current().open().builds == builds
    copy = pickle.loads(pickle.dumps(operation))
    assert (copy, hash(copy)) == (operation, hash(operation)) and copy != replace(operation, mask=mask)
    np.testing.assert_array_equal(copy.apply(image), first)


def test_a_pillow_filter_is_taken_as_it_stands():
    blur = magickcl.ImageFilter.BoxBlur(2)
    operation = CLLayer(blur)
    blur.radius = 5
    assert operation == CLLayer(magickcl.ImageFilter.BoxBlur(2))


def nested(count):
    operation = BLUR
    for _ in range(count):
        operation = CLLayer(operation | operation)


@pytest.mark.parametrize(
    ("attempt", "error", "words"),
    [
        (lambda: CLLayer(CLBlur), TypeError, "must be an operation"),
        (lambda: CLLayer(ImageFilter.BLUR()), TypeError, "must be an operation"),
        (lambda: CLLayer(BLUR, "under"), ValueError, "over, multiply"),
        (lambda: CLLayer(BLUR, mask="mask.png"), TypeError, "mask: expected an image"),
        (lambda: CLLayer(BLUR, mask=np.ones((2, 2), np.int64)), TypeError, "mask: arrays of int64"),
        (lambda: CLLayer(BLUR, mask=noise(2, 2, 4)), ValueError, "mask has alpha"),
        (lambda: CLLayer(BLUR, mask=Image.new("F", (2, 2))), ValueError, "no agreed white"),
        (lambda: CLLayer(Chain(), mask=MASK.T).apply(MASK), ValueError, "21x45, and must have the image's size, 45x21"),
        (lambda: CLOverlay(MASK, mask=MASK[1:]), ValueError, "45x20, and must have the overlay's size, 45x21"),
        (lambda: CLLayer(CLCrop((0, 0, 5, 4))).apply(MASK), ValueError, "turns 45x21 into 5x4"),
        (lambda: CLLayer(magickcl.CLColorOut("Display P3")).apply(noise(2, 2)), ValueError, "Display P3"),
        (lambda: nested(50), ValueError, "past the limit"),
    ],
)
def test_bad_arguments(attempt, error, words):
    with pytest.raises(error, match=words):
        attempt()


def test_a_trim_in_a_layer_keeps_its_box_to_itself():
    image = np.zeros((20, 30, 3), np.uint8)
    image[5:12, 10:20] = 200
    for opacity in 0, 1:
        inner = CLLayer(magickcl.CLTrim() | magickcl.CLExtent(30, 20, background="black"), "lighten", opacity=opacity)
        rest = magickcl.CLBorder("black", 4, 4) | magickcl.CLTrim()
        np.testing.assert_array_equal((inner | rest).apply(image), rest.apply(inner.apply(image)))


def test_a_layer_cannot_turn_the_image_upright():
    image = Image.new("RGB", (4, 4))
    image.getexif()[274] = 3
    with pytest.raises(ValueError, match="put it first"):
        CLLayer(magickcl.CLAutoOrient(), opacity=0).apply(image)


def test_layers_nest_only_so_deep():
    operation = CLNegate()
    for _ in range(32):
        operation = CLLayer(operation)
    np.testing.assert_array_equal(operation.apply(noise(3, 5)), 255 - noise(3, 5))
    with pytest.raises(ValueError, match="limit of 32 deep"):
        CLLayer(operation)
