import dask.array as da
import numpy as np
import pytest

import magickcl
from magickcl import CLAssume, CLContrastStretch, CLCrop, CLEmboss, CLEqualize, CLGamma, CLNormalize
from tests.images import assert_close, fractions, noise, white_of
from tests.reference import tone


def murky(height, width, channels, dtype):
    """Dark noise with a black patch and a flat one."""
    image = (noise(height, width, channels, dtype) * 0.6).astype(dtype)
    image[:1, :5] = 0
    image[2:5] = image[2, 0]
    return tone.without_ties(image, white_of(dtype))


@pytest.mark.smoke
def test_by_intensity(schedule):
    for size in [(131, 133), (7, 5)]:
        image = murky(*size, 3, np.uint8)
        assert_close(CLEqualize().apply(image), tone.on_colours(tone.equalize, fractions(image)), quanta=0.51)
        assert_close(CLNormalize().apply(image), tone.on_colours(tone.normalize, fractions(image)), quanta=0.51)


@pytest.mark.parametrize(
    ("schedule", "dtype", "channels"), [("strips", np.float64, 2), ("tiles", np.uint8, 4)], indirect=["schedule"]
)
def test_each_channel_alone(schedule, dtype, channels):
    image = murky(23, 37, channels, dtype)
    assert_close(CLEqualize(channel="all").apply(image), tone.equalize(fractions(image), linked=False), quanta=0.51)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("points", [(0, 0), (0.1,), (0.2, 30), (0.8, 0.7)])
def test_stretch_takes_fractions_and_counts(points, dtype):
    image = murky(23, 37, 2, dtype)
    expected = tone.contrast_stretch(fractions(image), points[0], points[-1], linked=False, exact=True)
    assert_close(CLContrastStretch(*points, channel="all").apply(image), expected, quanta=0.51)


def test_images_without_a_range(schedule):
    black, flat = np.zeros((40, 150, 3), np.uint8), np.full((40, 150, 3), 77, np.uint8)
    np.testing.assert_array_equal(CLNormalize().apply(flat), flat)
    np.testing.assert_array_equal(CLEqualize().apply(black), black)
    assert (CLEqualize().apply(flat) == 255).all()


def test_tiles_share_one_histogram(schedule):
    image = murky(300, 400, 3, np.uint8)
    whole = CLEqualize().apply(image)
    with magickcl.use(schedule.restricted(max_allocation=100_000)):
        assert "tiles: 1 " not in CLEqualize().explain(image)
        np.testing.assert_array_equal(CLEqualize().apply(image), whole)


def test_a_chain_counts_what_reaches_it():
    image = murky(30, 40, 1, np.uint8)
    expected = tone.equalize(fractions(image)[5:25, 3:33] ** 2)
    assert_close((CLCrop((3, 5, 33, 25)) | CLGamma(0.5) | CLEqualize()).apply(image), expected, quanta=0.51)


@pytest.mark.parametrize(("dtype", "channels"), [(np.float32, 1), (np.float32, 4), (np.float64, 1)])
@pytest.mark.parametrize("ends", [(100, 1000), (-5, -1), (-1, 1), (1e-4, 1e-3), (0, 1), (1000, 1004), (-1e30, 1e30)])
def test_floats_of_any_range(schedule, dtype, channels, ends):
    image = noise(90, 100, channels, dtype)
    image[..., :3] = ends[0] + image[..., :3] * (ends[1] - ends[0])
    linked = channels == 1
    values, result = fractions(image), CLNormalize(linked=linked).apply(image)
    assert (result.min(), result.max()) == (0, 1)
    assert_close(result, tone.on_colours(tone.normalize, values, linked, exact=True))
    # Up to ten pixels share a level.
    ranks = tone.on_colours(tone.equalize, values, linked, exact=True)
    assert_close(CLEqualize(linked=linked).apply(image), ranks, floats=10 / 6750)


def test_colours_out_of_range_go_by_their_intensity(schedule):
    image = 100 + 900 * noise(40, 50, 3, np.float32)
    assert_close(CLNormalize().apply(image), tone.normalize(fractions(image), exact=True))
    assert_close(CLEqualize().apply(image), tone.equalize(fractions(image), exact=True), floats=3 / 2000)


def test_what_is_not_finite_does_not_count(schedule):
    image = np.array([[-np.inf, -1, np.nan, 0, 1, 3, 7, np.inf]], np.float32)
    np.testing.assert_array_equal(CLEqualize().apply(image), [[0, 0.25, np.nan, 0.25, 0.5, 0.75, 1, 1]])
    np.testing.assert_array_equal(CLNormalize().apply(image), [[0, 0, np.nan, 0.125, 0.25, 0.5, 1, 1]])
    for operation in (CLEqualize(), CLNormalize()):
        assert np.isnan(operation.apply(np.full((3, 3), np.nan, np.float32))).all()


def test_outliers_cost_the_other_values_no_precision():
    image = noise(40, 50, 1, np.float32)
    image[0, :9], image[1, :9] = -3e38, 1e20
    assert_close(CLNormalize().apply(image), tone.normalize(fractions(image), exact=True))
    assert_close(CLEqualize().apply(image), tone.equalize(fractions(image), exact=True), floats=9 / 2000)


def test_rounding_errors_do_not_become_contrast():
    flat = np.float32(0.5 + 1e-7 * (noise(9, 9, 1, np.float32) - 0.5))
    np.testing.assert_array_equal(CLNormalize().apply(flat), flat)
    assert np.ptp(flat) > 0 == np.ptp(CLEqualize().apply(flat))


@pytest.mark.parametrize(("dtype", "start"), [(np.int32, -500), (np.int32, 2**30), (np.uint32, 100)])
def test_32_bit_numbers_of_any_range(dtype, start):
    steps = np.arange(1001)[None]
    result = (CLAssume(white=1000) | CLContrastStretch()).apply((start + steps).astype(dtype))
    np.testing.assert_array_equal(result, steps)


def test_emboss_on_floats_does_not_depend_on_their_scale():
    image = noise(40, 50, 1, np.float32) + 2
    relief = CLEmboss(sigma=1).apply(image)
    assert len(np.unique(relief)) > 1900
    assert_close(CLEmboss(sigma=1).apply(image * 256), fractions(relief))


def test_linear_light_is_stretched_by_its_own_values():
    image = murky(30, 40, 3, np.uint16)
    np.testing.assert_array_equal((CLAssume("linear") | CLNormalize()).apply(image), CLNormalize().apply(image))


@pytest.mark.parametrize("operation", [CLNormalize(), CLEqualize(), CLNormalize() | CLEqualize()], ids=repr)
def test_tiles_and_chunks_share_every_pass_over_floats(schedule, operation):
    image = 100 + 900 * noise(700, 800, 1, np.float32)
    whole = operation.apply(image)
    np.testing.assert_array_equal(operation.apply(da.from_array(image, 300)).compute(scheduler="sync"), whole)
    with magickcl.use(schedule.restricted(max_allocation=2_000_000, units=2)):
        assert "tiles: 1 " not in operation.explain(image)
        np.testing.assert_array_equal(operation.apply(image), whole)
