"""Low-rank masks and running sums: when each is chosen, and that it keeps the contract."""

import re

import numpy as np
import pytest

import magickcl
from conftest import device_for
from magickcl import CLAssume, CLConvolve, CLCrop, CLDepth, CLGamma
from magickcl.masks import as_mask
from magickcl.methods.edges import EDGES
from tests.images import assert_close, fractions, noise
from tests.reference.convolution import convolve, normalized, quick_slide

RUNNING = "convolve_by_running_sums"
OPAQUE_EDGES = [edge for edge in EDGES if edge != "transparent"]


def bell(side, sigma):
    row = np.exp(-0.5 * ((np.arange(side) - side // 2) / sigma) ** 2)
    return np.outer(row, row) / row.sum() ** 2


def spike(side):
    return np.pad([[1.0]], side // 2)


def gabor(height, width):
    y, x = np.ogrid[:height, :width]
    return np.exp(-((x - width / 2) ** 2 + (y - height / 2) ** 2) / 50) * np.cos(0.5 * x + 0.3 * y + 1)


def laplacian_of_gaussian(side, sigma):
    squares = ((np.arange(side) - side // 2) / sigma) ** 2
    return (squares[:, None] + squares - 2) * bell(side, sigma)


def method(mask, image, **options):
    text = CLConvolve(mask, **options).explain(image)
    if found := re.search(rf"{RUNNING}|convolve_by_fourier|LOW_RANK=\d", text):
        return found[0]
    return "spiked" if "add_centre" in text else "separable" if "SEPARABLE" in text else "other"


def assert_tiling_changes_nothing(operation, image, device, memory=48 << 10):
    whole = operation.apply(image)
    with magickcl.use(device.restricted(memory=memory)):
        assert "tiles: 1 " not in operation.explain(image)
        np.testing.assert_array_equal(operation.apply(image), whole)


def test_low_rank_is_found(schedule):
    image = noise(700, 900, 1, np.uint16)
    difference = bell(19, 2) - bell(19, 3)
    assert method(difference, image) == "LOW_RANK=2"
    assert method(difference.astype(np.float32), image) == "LOW_RANK=2"
    assert method(laplacian_of_gaussian(19, 2), image) == "LOW_RANK=2"
    assert method(gabor(19, 21), image) == "LOW_RANK=2"
    assert method(2 * spike(19) - bell(19, 3), image) == "spiked"
    assert method(bell(19, 3), image) == "separable"
    rough = np.random.default_rng(0).random((19, 19))
    assert method(rough, image) in ("other", "convolve_by_fourier")
    assert method(difference + 1e-7 * rough, image) in ("other", "convolve_by_fourier")


@pytest.mark.parametrize("edge", OPAQUE_EDGES)
def test_two_terms_are_accurate_under_every_edge(schedule, edge):
    image, mask = noise(70, 300, 1, np.uint16), gabor(20, 21)
    # The pixels for which the sum is largest, and smallest.
    image[20:40, 20:41, 0], image[20:40, 60:81, 0] = 65535 * (mask > 0), 65535 * (mask < 0)
    mask /= 2 * abs(mask).sum()
    operation = CLConvolve(mask, normalize=False, bias=0.5, edge=edge)
    assert "-DLOW_RANK=2" in operation.explain(image)
    assert_close(operation.apply(image), convolve(fractions(image), mask, normalize=False, bias=0.5, edge=edge), 0.55)
    assert_tiling_changes_nothing(operation, image, schedule)


def test_four_terms_and_a_spike_on_a_cpu():
    rng, image = np.random.default_rng(2), noise(90, 300, 3, np.uint8)
    mask = rng.normal(size=(21, 4)) @ rng.normal(size=(4, 21)) + 300 * spike(21)
    with magickcl.use(device_for("strips")):
        assert method(mask, image) == "LOW_RANK=4"
        assert_close(CLConvolve(mask).apply(image), convolve(fractions(image), mask), 0.51)


@pytest.mark.parametrize("mask", [bell(21, 2) + bell(21, 4), bell(21, 2) + spike(21)], ids=["two terms", "spike"])
def test_terms_keep_colour_under_faint_alpha(schedule, mask):
    image = noise(60, 120, 2, np.uint16)
    image[:, :80, 1] = 0
    image[15, 15, 1], image[45, 40, 1] = 65535, 1
    assert method(mask, image) in ("LOW_RANK=2", "spiked")
    expected = convolve(fractions(image), mask)
    # Colour switches off at an alpha of 1e-6, and rounding may fall on either side of that.
    clear = abs(expected[..., 1] - 1e-6) > 1e-11
    assert_close(CLConvolve(mask).apply(image)[clear][None], expected[clear][None])
    image[..., 1] = 65535
    assert (CLConvolve(mask).apply(image)[..., 1] == 65535).all()


def test_floats_take_terms_that_cancel_only_in_double():
    image, mask = noise(80, 120, 1, np.float32), gabor(21, 21)
    image[20, 20], image[60, 90], image[20, 90] = 1e20, np.nan, np.inf
    cpu = device_for("strips")
    with magickcl.use(cpu):
        assert re.search("LOW_RANK=2.*-DDOUBLE", CLConvolve(mask).explain(image))
        result = CLConvolve(mask).apply(image)
        # No rounding error is small beside a zero, and a hole must not see a NaN.
        assert "LOW_RANK" not in method(laplacian_of_gaussian(21, 2), image)
        assert "LOW_RANK" not in method(np.where(np.eye(21)[0], np.nan, mask), image)
    with magickcl.use(cpu.restricted(doubles=False)):
        assert method(mask, image) == "other"
    expected = convolve(fractions(image), mask)
    finite = np.isfinite(expected)
    assert (np.isfinite(result) == finite).all()
    scale = convolve(fractions(image), abs(normalized(mask)), normalize=False)
    assert (abs(result[finite] - expected[finite]) <= 1e-5 * scale[finite]).all()


def test_running_sums_need_a_flat_mask_and_pixels_of_a_known_range(schedule):
    image, box = noise(300, 400, 1), np.ones((41, 41))
    assert method(box, image) == RUNNING
    assert method(np.ones((5, 5)), image) != RUNNING
    assert method(box + 1e-3 * np.eye(41), image) != RUNNING
    assert method(box, noise(300, 400, 1, np.float32)) != RUNNING
    assert RUNNING not in (CLGamma(2) | CLConvolve(box)).explain(image)
    assert RUNNING not in (CLAssume(white=100) | CLConvolve(box)).explain(image)
    assert RUNNING in (CLGamma(2) | CLDepth(np.uint16) | CLConvolve(box)).explain(image)
    assert RUNNING in (CLCrop((5, 5, 200, 200)) | CLConvolve(box)).explain(image)
    assert (method("Disk:10", image) == RUNNING) == (schedule.target.schedule == "strips")


@pytest.mark.parametrize("edge", OPAQUE_EDGES)
@pytest.mark.parametrize("shape", [(31, 31), (40, 27), (1, 120), (120, 1)])
def test_boxes_are_exact_under_every_edge(schedule, shape, edge):
    image, mask = noise(100, 613, 1), np.ones(shape)
    operation = CLConvolve(mask, edge=edge)
    assert RUNNING in operation.explain(image)
    assert_close(operation.apply(image), convolve(fractions(image), mask, edge=edge, slide=quick_slide), 0.5001)
    assert_tiling_changes_nothing(operation, image, schedule)


@pytest.mark.parametrize(("shape", "wide"), [((512, 128), False), ((513, 128), True)])
def test_sums_of_white_do_not_overflow(schedule, shape, wide):
    image, operation = np.full((300, 140), 65535, np.uint16), CLConvolve(np.ones(shape), edge="mirror")
    assert RUNNING in operation.explain(image)
    assert ("-DWIDE" in operation.explain(image)) == wide
    assert (operation.apply(image) == 65535).all()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_box_keeps_colour_under_faint_alpha_and_equals_its_opaque_twin(schedule, dtype):
    image, mask = noise(90, 200, 2, dtype), np.ones((36, 40))
    image[:, :120, 1] = image[:, :120, 1] > 0.9 * np.iinfo(dtype).max
    image[:50, :50, 1] = 0
    for edge in ("transparent", "gray"):
        assert method(mask, image, edge=edge) == RUNNING
        expected = convolve(fractions(image), mask, edge=edge, slide=quick_slide)
        clear = abs(expected[..., 1] - 1e-6) > 1e-12
        assert_close(CLConvolve(mask, edge=edge).apply(image)[clear][None], expected[clear][None], 0.52)
    # Every sum of these stripes is a tie.
    image[..., 0], image[..., 1] = np.arange(90)[:, None] // 45 * 100 + np.arange(200) % 2, np.iinfo(dtype).max
    result = CLConvolve(mask).apply(image)
    assert (result[..., 0] == CLConvolve(mask).apply(image[..., 0])).all()
    assert (result[..., 1] == image[..., 1]).all()


@pytest.mark.parametrize(
    "kernel", ["Disk:9.5", "Diamond:7", "Octagon:12", "Ring:5,9", "13x9+0+8:" + " 0" * 20 + " 1" * 97]
)
def test_flat_shapes_on_a_cpu(kernel):
    image, mask, cpu = noise(100, 613, 1), as_mask(kernel), device_for("strips")
    with magickcl.use(cpu):
        assert method(mask, image) == RUNNING
        for edge in ("mirror", "gray"):
            expected = convolve(fractions(image), mask.weights, (mask.x, mask.y), edge=edge, slide=quick_slide)
            assert_close(CLConvolve(mask, edge=edge).apply(image), expected, 0.5001)
        assert_tiling_changes_nothing(CLConvolve(mask, edge="tile"), image, cpu)


@pytest.mark.parametrize(
    ("shape", "edge"), [((31, 31), "edge"), ((47, 101), "mirror"), ((255, 6), "gray"), ((3, 509), "tile")]
)
def test_a_box_of_floats_keeps_a_highlight_and_a_nan_to_itself(shape, edge):
    image, operation, cpu = noise(280, 700, 1, np.float32), CLConvolve(np.ones(shape), edge=edge), device_for("strips")
    clean = convolve(fractions(image), np.ones(shape), edge=edge, slide=quick_slide)
    marks = np.zeros(image.shape)
    marks[140, 300], marks[20, 690] = 1, 2
    reached = convolve(marks, np.ones(shape), edge="black" if edge == "gray" else edge, slide=quick_slide) * np.prod(
        shape
    )
    image[140, 300], image[20, 690] = 3e38, np.nan
    with magickcl.use(cpu):
        assert "convolve_by_partial_sums" in operation.explain(image)
        result = operation.apply(image)
        np.testing.assert_allclose(result[reached < 0.5], clean[reached < 0.5], rtol=1e-6)
        np.testing.assert_allclose(result[abs(reached - 1) < 0.5], 3e38 / np.prod(shape), rtol=1e-6)
        assert np.isnan(result[reached > 1.5]).all()
        assert np.ptp(CLConvolve(np.ones(shape)).apply(np.full_like(image, 0.7))) == 0
        assert_tiling_changes_nothing(operation, image, cpu, 1200 << 10)


def test_a_symmetric_mask_does_not_overflow_on_the_largest_floats(schedule):
    image = noise(40, 70, 1, np.float32)
    image[10:30, 20:50] = -3.4e38
    np.testing.assert_allclose(CLConvolve(bell(13, 2)).apply(image), convolve(fractions(image), bell(13, 2)), rtol=1e-5)


def test_a_box_taller_than_the_image_takes_running_sums():
    image, box = noise(40, 600), np.ones((101, 255))
    with magickcl.use(device_for("strips")):
        assert RUNNING in CLConvolve(box).explain(image)
        assert_close(CLConvolve(box).apply(image), convolve(fractions(image), normalized(box), slide=quick_slide))
