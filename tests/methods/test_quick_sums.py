"""Sums in bytes, on a coarse grid, and by float transforms: when each is chosen, and that it keeps the contract."""

import numpy as np
import pytest

import magickcl
from conftest import device_for
from magickcl import (
    CLBlur,
    CLBrightnessContrast,
    CLColorspace,
    CLConvolve,
    CLCrop,
    CLDepth,
    CLGamma,
    CLLevel,
    CLModulate,
    CLMorphology,
    CLNegate,
    CLOverlay,
    CLPointKernel,
    CLResize,
    CLSharpen,
    CLStatistic,
    CLThreshold,
    CLUnsharpMask,
)
from magickcl.masks import blur_weights
from tests.images import assert_close, fractions, noise
from tests.reference.convolution import convolve, quick_slide

SIZE = (301, 577)
SOBEL = [[1, 0, -1], [2, 0, -2], [1, 0, -1]]


@pytest.fixture
def cpu():
    """Without the instructions, the kernels use their plain equivalents."""
    with magickcl.use(device := device_for("strips").restricted(overrides=("byte products", "fixed point"))):
        yield device


def dense(height, width, lowest=0.0):
    return np.random.default_rng(height * width).uniform(lowest, 1, (height, width))


def gaussian(sigma):
    return np.outer(*[blur_weights(0, sigma)] * 2)


def with_alpha(colours, alpha=255):
    return np.dstack([colours, np.broadcast_to(alpha, colours.shape[:2]).astype(colours.dtype)])


def cut_out(colours):
    """Opaque on the left, and of every alpha on the right."""
    white = np.iinfo(colours.dtype).max
    return with_alpha(
        colours, np.where(np.arange(colours.shape[1]) < 500, white, noise(*colours.shape[:2], 2, colours.dtype)[..., 1])
    )


def reference(image, mask, **options):
    return convolve(fractions(image), mask, slide=quick_slide, **options)


QUICK = {
    "3x3": (dense(3, 3), "convolve_bytes\n"),
    "9x9": (dense(9, 9), "convolve_bytes\n"),
    "tall": (dense(18, 6), "convolve_bytes\n"),
    "signed": (dense(9, 7, -0.3), "convolve_bytes\n"),
    "narrow blur": (gaussian(2), "convolve_in_fixed_point"),
    "wide blur": (gaussian(9), "resample"),
    "huge blur": (gaussian(60), "resample"),
}


@pytest.mark.smoke
@pytest.mark.parametrize("name", QUICK)
def test_they_agree_with_float64_and_are_unbiased(cpu, name):
    mask, method = QUICK[name]
    # Blocks of every level, since a blur of mere noise is flat.
    image = noise(*SIZE) // 4 + np.kron(noise(10, 19, 1, seed=1), np.ones((32, 32, 1), np.uint8))[:301, :577] // 4 * 3
    assert method in CLConvolve(mask).explain(image)
    result, expected = CLConvolve(mask).apply(image), reference(image, mask)
    assert_close(result, expected, 0.95)
    assert abs((result - 255 * expected.clip(0, 1)).mean()) < 0.01


@pytest.mark.parametrize("name", ["9x9", "narrow blur", "wide blur"])
def test_the_worst_pixels_for_the_rounded_weights_stay_within_a_level(cpu, name):
    """An average over many noisy images reveals the weights that are really used."""
    mask, method = QUICK[name]
    operation, (height, width) = CLConvolve(mask), mask.shape
    image = (noise(1200, 1200, 1) > 127).astype(np.uint8) * 255
    assert method in operation.explain(image)
    error = (operation.apply(image) - 255 * reference(image, mask))[..., 0]
    inner = error[height // 2 : -(height // 2), width // 2 : -(width // 2)]
    misses = quick_slide(image - 127.5, inner)
    # The pattern stands at every phase of a coarse grid's cells.
    worst = np.tile(np.pad(misses > 0, ((0, 2), (0, 2), (0, 0))), (40, 40, 1))[:600, :600].astype(np.uint8) * 255
    assert method in operation.explain(worst)
    assert_close(operation.apply(worst), reference(worst, mask), 0.95)


@pytest.mark.parametrize("edge", ["mirror", "tile", "black", "white", "gray"])
@pytest.mark.parametrize("name", ["9x9", "narrow blur", "wide blur"])
def test_edges(cpu, name, edge):
    image, mask = noise(*SIZE), QUICK[name][0]
    assert_close(CLConvolve(mask, edge=edge).apply(image), reference(image, mask, edge=edge))


@pytest.mark.parametrize("name", ["9x9", "narrow blur", "wide blur"])
def test_alpha_and_tiles(cpu, name):
    colours, mask = noise(*SIZE), QUICK[name][0]
    operation, image = CLConvolve(mask), cut_out(colours)
    assert "in blocks where that is not accurate" in operation.explain(image)
    assert (operation.apply(with_alpha(colours)) == with_alpha(operation.apply(colours))).all()
    result = operation.apply(image)
    assert_close(result, reference(image, mask))
    assert (operation.apply(np.where(image[..., 3:] == 0, np.uint8([9, 200, 77, 0]), image)) == result).all()
    assert ((operation | CLCrop((251, 77, 499, 290))).apply(image) == result[77:290, 251:499]).all()
    image = np.tile(image, (5, 2, 1))
    result = operation.apply(image)
    with magickcl.use(cpu.restricted(memory=1200 << 10)):
        assert "tiles: 1 " not in operation.explain(image)
        assert (operation.apply(image) == result).all()


@pytest.mark.parametrize("name", ["9x9", "narrow blur"])
def test_one_hidden_pixel_is_noticed_wherever_it_is(cpu, name):
    operation = CLConvolve(QUICK[name][0])
    for y, x in [
        (0, 0),
        (300, 576),
        (127, 287),
        (128, 288),
        (131, 576),
        (124, 284),
        (144, 192),
        (141, 205),
        (150, 211),
    ]:
        image = with_alpha(np.zeros((*SIZE, 3), np.uint8))
        image[y, x] = 255, 255, 255, 0
        assert not operation.apply(image)[..., :3].any()


def test_whole_number_masks_are_exact(cpu):
    image = noise(*SIZE)
    operation = CLConvolve(SOBEL, bias=0.5) | CLDepth(np.float32)
    assert "convolve_bytes" in operation.explain(image)
    assert_close(operation.apply(image), reference(image, SOBEL, bias=0.5).clip(0, 1), floats=1e-6)


@pytest.mark.parametrize("name", ["9x9", "narrow blur", "wide blur"])
@pytest.mark.parametrize("after", [CLGamma(3), CLDepth(np.uint16), CLConvolve(SOBEL)])
def test_a_step_that_could_enlarge_the_error_rules_them_out(cpu, name, after):
    mask, method = QUICK[name]
    assert method.strip() not in (CLConvolve(mask) | after).explain(noise(*SIZE))


@pytest.mark.parametrize(
    "operation", [CLUnsharpMask(0, 2, 1), CLUnsharpMask(0, 2, 7), CLUnsharpMask(0, 12, 2), CLSharpen(0, 2)]
)
def test_sharpening_allows_for_its_gain(cpu, operation):
    image = noise(*SIZE) // 8 + 100
    assert_close(operation.apply(image), operation.apply(fractions(image)), 0.95)


@pytest.mark.parametrize(
    "chain",
    [
        CLGamma(2) | CLBlur(0, 9) | CLBrightnessContrast(-20, 10),
        CLResize("90%") | CLBlur(0, 9),
        CLBlur(0, 9) | CLLevel(0.2, 0.8) | CLNegate(),
        CLBlur(0, 9) | CLModulate(90, 120, colorspace="HSV") | CLOverlay(noise(200, 300, 4)) | CLColorspace("gray"),
    ],
)
def test_the_grid_serves_between_steps_that_add_little_error(cpu, chain):
    image = np.kron(noise(13, 25) // 128 * 255, np.ones((24, 24, 1), np.uint8))
    assert chain.explain(image).count("resample") >= 2
    exact = chain.apply(image.astype(np.uint16) * 257)
    assert abs(chain.apply(image) - exact / 257).max() <= 0.96


def test_darkening_hides_no_error_in_alpha(cpu):
    chain = CLBlur(0, 9, matte=False) | CLThreshold(0.5, channel="a") | CLModulate(0, colorspace="HSV")
    assert "resample" not in chain.explain(noise(*SIZE, 4))


def test_rounding_in_a_chain_makes_it_the_same_as_separate_calls(cpu):
    image, first, second = noise(*SIZE), CLBlur(0, 9), CLGamma(3)
    chain = first | CLDepth(np.uint8) | second
    assert "resample" in chain.explain(image)
    assert (chain.apply(image) == second.apply(first.apply(image))).all()


def test_a_median_rounds_first_only_if_no_later_step_could_tell(cpu):
    image, chain = noise(40, 70), CLColorspace("gray") | CLStatistic("median", 15)
    assert "quantize" in chain.explain(image)
    assert (chain.apply(image) == CLStatistic("median", 15).apply(CLColorspace("gray").apply(image))).all()
    assert "quantize" not in (chain | CLGamma(3)).explain(image)
    assert "quantize" not in (CLGamma(2, channel="rgba") | CLStatistic("median", 15)).explain(noise(40, 70, 4))


def test_a_repeated_step_rules_them_out(cpu):
    assert "fixed_point" not in (CLBlur(0, 2) | CLMorphology("dilate", "Square", -1)).explain(noise(*SIZE))


def test_users_code_beside_a_transform_is_compiled_in_one_arithmetic():
    text = (CLConvolve(dense(31, 31)) | CLPointKernel("r = fmax(r, 0.5f);")).explain(noise(700, 900, 1, np.float32))
    assert "-DDOUBLE" in text
    assert "-DRETRY" not in text


def test_a_threshold_rules_them_out(cpu):
    assert "fixed_point" in CLUnsharpMask(0, 2).explain(noise(*SIZE))
    assert "fixed_point" not in CLUnsharpMask(0, 2, threshold=0.05).explain(noise(*SIZE))


@pytest.mark.parametrize("size", [(1, 140_000), (140_000, 1), (5, 30_001)])
def test_thin_images(cpu, size):
    image = noise(*size)
    for operation in (CLBlur(0, 9), CLBlur(0, 2), CLConvolve(dense(9, 9))):
        assert_close(operation.apply(image), operation.apply(fractions(image).astype(np.float32)).astype(float))


@pytest.mark.parametrize(("size", "sigma"), [((120, 160), 40), ((1, 20_000), 100), ((3000, 7), 60), ((150, 130), 400)])
def test_a_blur_wider_than_a_small_image_takes_the_coarse_grid(cpu, size, sigma):
    image, blur = noise(*size), CLBlur(0, sigma)
    image[0], image[:, -1] = 255, 0  # Most of the mask reads the edges.
    assert "resample" in blur.explain(image)
    assert_close(blur.apply(image), blur.apply(fractions(image).astype(np.float32)).astype(float))


def test_a_float_transform_gives_up_on_shadows_that_no_sample_saw(schedule):
    image, mask = noise(700, 900, 1, np.float32) + 1, dense(31, 31)
    image[401:432, 603:634] *= 1e-4
    operation = CLConvolve(mask)
    assert "-DFIRST_GUARDED" in operation.explain(image)
    result, expected = operation.apply(image), reference(image, mask)
    assert expected.min() < 2e-4
    np.testing.assert_allclose(result, expected, rtol=1e-5)
    with magickcl.use(schedule.restricted(memory=3 << 20)):
        assert "tiles: 1 " not in operation.explain(image)
        assert (operation.apply(image) == result).all()


def test_a_float_transform_gives_up_on_faint_alpha():
    image, mask = with_alpha(noise(700, 900, 1, np.uint16), 65535), dense(31, 31)
    image[401:434, 603:636, 1] = 3
    assert "-DFIRST_GUARDED" in CLConvolve(mask).explain(image)
    assert_close(CLConvolve(mask).apply(image), reference(image, mask), 0.85)


def test_a_crop_that_splits_lanes_keeps_each_block_to_its_own_method(cpu):
    image, operation = with_alpha(noise(*SIZE)), CLConvolve(QUICK["narrow blur"][0])
    image[:, 100, 3] = 0
    assert ((operation | CLCrop((61, 0, 577, 301))).apply(image) == operation.apply(image)[:, 61:]).all()


@pytest.mark.parametrize("name", ["9x9", "wide blur"])
def test_a_budget_smaller_than_a_block_changes_nothing(cpu, name):
    image, operation = cut_out(noise(*SIZE)), CLConvolve(QUICK[name][0])
    expected = operation.apply(image)
    with magickcl.use(cpu.restricted(memory=64 << 10)):
        assert (operation.apply(image) == expected).all()


def test_users_code_may_follow_the_processors_own_products():
    image, operation = noise(*SIZE), CLConvolve([[1, 2, 1], [2, 4, 2], [0, 2, 1]]) | CLPointKernel("r *= 0.9f;")
    assert_close(operation.apply(image), operation.apply(fractions(image)), 0.51)
