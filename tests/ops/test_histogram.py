import numpy as np
import pytest

import magickcl
from magickcl import CLContrastStretch, CLCrop, CLEqualize, CLGamma, CLNormalize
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


@pytest.mark.parametrize(
    ("points", "pixels"), [((), (0, 0)), ((0.1,), (85, 85)), ((0.2, 30), (170, 30)), ((0.8, 0.7), (680, 595))]
)
def test_stretch_takes_fractions_and_counts(points, pixels):
    image = murky(23, 37, 2, np.uint8)
    expected = tone.contrast_stretch(fractions(image), *pixels, linked=False)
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


def test_values_out_of_range_count_at_the_ends():
    image = np.array([[-np.inf, -1, np.nan, 0.25, 0.5, 7, np.inf]], np.float32)
    assert CLEqualize().apply(image).tolist() == [[0, 0, 0, 0.25, 0.5, 1, 1]]
