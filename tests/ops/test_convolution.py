import pickle

import numpy as np
import pytest
from PIL import Image, ImageFilter

import magickcl
from magickcl import CLAssume, CLConvolve, CLCrop
from magickcl.masks import as_mask
from tests.images import assert_close, fractions, noise
from tests.reference.convolution import convolve, quick_slide

BOX = CLConvolve([[1, 1, 1]])
SOBEL = [[1, 0, -1], [2, 0, -2], [1, 0, -1]]


def row(values, dtype=np.uint8):
    return Image.fromarray(np.array([values], dtype))


def filtered(image, operation):
    return np.asarray(image.filter(operation)).tolist()


def random_mask(height, width):
    return np.random.default_rng(height * width).random((height, width))


def test_a_point_spreads_over_the_mask():
    image = Image.new("L", (9, 9))
    image.putpixel((4, 4), 245)
    assert filtered(image, CLConvolve(np.ones((7, 7)))) == np.pad(np.full((7, 7), 5), 1).tolist()


@pytest.mark.smoke
def test_the_mask_lies_as_written(schedule):
    image = Image.new("L", (3, 3))
    image.putpixel((1, 1), 45)
    assert filtered(image, CLConvolve(list(range(1, 10)))) == [[9, 8, 7], [6, 5, 4], [3, 2, 1]]


def test_borders_are_filtered_at_every_depth():
    assert filtered(row([90, 0, 0]), BOX) == [[60, 30, 0]]
    assert filtered(row([0, 65535, 0], np.uint16), BOX) == [[21845] * 3]
    assert filtered(row([-9, 3, 0], np.float32), BOX)[0] == pytest.approx([-5, -2, 1], abs=1e-6)
    assert filtered(row([-9_000_000, 30_000_003, 0], np.int32), BOX) == [[4_000_001, 7_000_001, 10_000_001]]


def test_a_mask_may_be_larger_than_the_image():
    assert filtered(row([7]), CLConvolve(random_mask(9, 9))) == [[7]]


def test_a_typed_laplacian_of_gaussian_counts_as_zero_sum():
    mask = np.round(as_mask("LoG:4x1.4").weights, 4)
    mask[4, 4] -= mask.sum() + 0.0009
    operation, image = CLConvolve(mask, bias=0.5), noise(20, 20, 1)
    assert operation.divisor == 1
    assert "divisor 1, zero sum" in operation.explain(image)
    assert_close(operation.apply(image), convolve(fractions(image), mask, normalize=False, bias=0.5))


def test_whole_numbers_are_zero_sum_only_exactly():
    assert CLConvolve([[1000, 1, -1000]]).divisor == 1
    assert CLConvolve([[1000, 2, -1000]]).divisor == 2


def test_hidden_colour_stays_hidden():
    assert filtered(row([(0, 255, 0, 0), (255, 0, 0, 255), (0, 255, 0, 0)]), BOX) == [[[255, 0, 0, 85]] * 3]


def test_sobel_keeps_an_image_opaque_and_bias_lifts_it():
    colour = noise(9, 11)
    result = CLConvolve(SOBEL).apply(np.dstack([colour, np.full((9, 11), 255, np.uint8)]))
    assert (result[..., :3] == CLConvolve(SOBEL).apply(colour)).all()
    assert (result[..., 3] == 255).all()
    assert (CLConvolve(SOBEL, bias=0.5).apply(np.full((5, 5, 3), 100, np.uint8)) == 128).all()


def test_32_bits_survive_identity_and_a_shift():
    values = np.array([[16777217, 4294967295]], np.uint32)
    assert CLConvolve([[1]]).apply(values).tolist() == values.tolist()
    assert CLConvolve([[0, 0, 1]], edge="tile").apply(values).tolist() == [[4294967295, 16777217]]


def test_rounding_is_unbiased_even_at_ties():
    image = noise(200, 200, 1)
    error = CLConvolve([[1, 1]]).apply(image) - 255 * convolve(fractions(image), [[1, 1]])
    assert abs(error.mean()) < 0.01


def test_a_kernel_string_gives_its_origin_and_holes():
    image = noise(7, 9)
    expected = convolve(fractions(image), [[1, np.nan, 3], [4, 5, 6]], origin=(0, 1))
    assert_close(CLConvolve("3x2+0+1: 1,-,3 4,5,6").apply(image), expected)


def test_a_transparent_edge_adds_alpha_or_says_why_not():
    assert filtered(row([90, 90]), CLConvolve([[1, 1, 1]], edge="transparent")) == [[[90, 170]] * 2]
    with pytest.raises(ValueError, match="no mode for uint8 CMYK with alpha"):
        Image.new("CMYK", (2, 2)).filter(CLConvolve([[1, 1]], edge="transparent"))


def test_a_black_edge_is_black_in_cmyk():
    assert filtered(Image.new("CMYK", (1, 1)), CLConvolve([[1, 1, 1]], edge="black")) == [[[0, 0, 0, 170]]]


def test_bias_needs_a_white():
    biased, image = CLConvolve([[1, 1, 1]], bias=0.5), row([2, 2], np.float32)
    with pytest.raises(ValueError, match="CLAssume"):
        image.filter(biased)
    assert filtered(image, CLAssume(white=10) | biased)[0] == pytest.approx([7, 7])


def test_separable_masks_are_run_as_such(schedule):
    image = noise(40, 50, 1)
    assert "-DSEPARABLE" in CLConvolve("Gaussian:0x2").explain(image)
    assert "-DSEPARABLE" in CLConvolve(np.outer(*random_mask(2, 15)).astype(np.float32)).explain(image)
    assert "-DSEPARABLE" not in CLConvolve(np.ones((15, 15)) + 1e-4 * np.eye(15)).explain(image)


@pytest.mark.parametrize(
    "mask", [np.ones((41, 39)), np.ones((1, 4001)) + np.eye(1, 4001), np.ones((37, 39)) + np.eye(37, 39)]
)
def test_long_sums_do_not_drift(schedule, mask):
    image = np.arange(65535, 0, -4099, dtype=np.uint16)[:, None, None]
    for level in image:
        assert CLConvolve(mask).apply(level).item() == level.item()


@pytest.mark.parametrize(("shape", "edge"), [((61, 75), "tile"), ((130, 61), "mirror"), ((255, 255), "gray")])
def test_large_masks_go_through_the_frequency_domain(schedule, shape, edge):
    image, mask = noise(603, 701, 1, np.uint16), random_mask(*shape)
    operation = CLConvolve(mask, edge=edge)
    assert "convolve_by_fourier" in operation.explain(image)
    result = operation.apply(image)
    assert_close(result, convolve(fractions(image), mask, edge=edge, slide=quick_slide), 0.6)
    assert ((operation | CLCrop((33, 217, 500, 600))).apply(image) == result[217:600, 33:500]).all()
    if max(shape) < 200:
        with magickcl.use(schedule.restricted(memory=1 << 20)):
            assert "tiles: 1 " not in operation.explain(image)
            assert (operation.apply(image) == result).all()


def test_a_long_blur_goes_through_a_transform_too_long_for_local_memory(schedule):
    image, row, column = noise(500, 1400, 1, np.uint16), random_mask(1, 601), random_mask(301, 1)
    operation = CLConvolve(column * row)
    with magickcl.use(schedule.restricted(local_memory=4 << 10, overrides=("fourier",))):
        plan, result = operation.explain(image), operation.apply(image)
    assert "convolve_by_fourier" in plan
    assert ("-DSPILLED=1" in plan) == (schedule.target.schedule == "tiles")
    assert_close(result, convolve(fractions(image), column * row, slide=quick_slide), 0.6)


def test_a_transform_keeps_16_bit_colour_under_faint_alpha():
    image, mask = noise(500, 600, 2, np.uint16), random_mask(63, 63)
    image[:, :300, 1] = image[:, :300, 1] > 60000
    image[:200, :200, 1] = 0
    assert "convolve_by_fourier" in CLConvolve(mask).explain(image)
    expected = convolve(fractions(image), mask, slide=quick_slide)
    # Colour switches off at an alpha of 1e-6, and rounding may fall on either side of that.
    clear = abs(expected[..., 1] - 1e-6) > 1e-12
    assert_close(CLConvolve(mask).apply(image)[clear][None], expected[clear][None])


def test_highlights_and_nans_do_not_spread_through_a_transform(schedule):
    image, mask = noise(420, 450, 1, np.float32), random_mask(59, 59) - 0.2
    image[200, 200], image[10, 400], image[350, 50], image[300:, 300:] = 1e20, np.nan, np.inf, 0
    mask[:9, :9] = np.nan
    assert "-DCHECKED" in CLConvolve(mask).explain(image)
    result, expected = CLConvolve(mask).apply(image), convolve(fractions(image), mask)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(result[~finite], expected[~finite])
    scale = convolve(fractions(image), abs(mask) / np.nansum(mask), normalize=False)
    assert (abs(result[finite] - expected[finite]) <= 1e-5 * scale[finite]).all()


@pytest.mark.parametrize(
    ("mask", "error", "complaint"),
    [
        ([[1, 2], [3]], ValueError, "ragged"),
        ([], ValueError, "empty"),
        ([[1, np.inf]], ValueError, "infinite"),
        ("3x3: 1,2", ValueError, "9"),
        ("Gausian:0x2", ValueError, "Gaussian"),
        ([[1e305, 1e305]], ValueError, "too large"),
        ([[1e30, -1e30]], ValueError, "too large"),
        (None, TypeError, "mask"),
    ],
)
def test_bad_masks_say_what_is_wrong(mask, error, complaint):
    with pytest.raises(error, match=complaint):
        CLConvolve(mask)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [({"edge": "wrap"}, "mirror, tile"), ({"bias": np.nan}, "bias"), ({"matte": "no"}, "True or False")],
)
def test_bad_options_are_named(options, complaint):
    with pytest.raises((ValueError, TypeError), match=complaint):
        CLConvolve([[1]], **options)


def test_an_operation_is_an_immutable_picklable_filter():
    mask = np.array([[1.0, 2, 3]])
    operation = CLConvolve(mask, edge="mirror")
    before = operation.apply(noise(4, 5))
    mask[:] = 9
    copy = pickle.loads(pickle.dumps(operation))
    assert isinstance(copy, ImageFilter.MultibandFilter)
    assert not callable(copy)
    assert copy == operation
    assert (copy.apply(noise(4, 5)) == before).all()
    with pytest.raises(AttributeError):
        operation.bias = 1
