"""Pillow's kernels, blurs and colour tables against Pillow itself, with generated sizes and parameters."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageFilter as Pillow

from magickcl import ImageFilter
from tests.ops.pillow.against_pillow import assert_matches, picture

seeds = st.integers(0, 2**32)
images = st.builds(picture, st.just("RGB"), st.integers(1, 600), st.integers(1, 90), seeds)
lengths = st.integers(0, 70) | st.floats(0, 6) | st.floats(0, 120)


@given(images, st.sampled_from(["BoxBlur", "GaussianBlur"]), lengths | st.tuples(lengths, lengths))
def test_blurs_equal_pillows(schedule, image, name, radius):
    assert_matches(image, getattr(ImageFilter, name)(radius), getattr(Pillow, name)(radius))


@given(images, st.floats(0, 20), st.integers(-500, 5000), st.integers(0, 100))
def test_unsharp_masks_equal_pillows(image, radius, percent, threshold):
    arguments = radius, percent, threshold
    assert_matches(image, ImageFilter.UnsharpMask(*arguments), Pillow.UnsharpMask(*arguments))


@given(images, st.sampled_from([3, 5]), seeds, st.floats(0.5, 50), st.floats(-300, 300))
def test_kernels_are_within_one_of_pillows(image, side, seed, scale, offset):
    arguments = (side, side), np.random.default_rng(seed).normal(0.5, 2, side * side).tolist(), scale, offset
    assert_matches(image, ImageFilter.Kernel(*arguments), Pillow.Kernel(*arguments), within=1)


@given(images, st.tuples(*[st.integers(2, 33)] * 3), seeds)
def test_tables_are_within_one_of_pillows(image, size, seed):
    table = np.random.default_rng(seed).uniform(-0.2, 1.2, (*size[::-1], 3))
    assert_matches(image, ImageFilter.Color3DLUT(size, table), Pillow.Color3DLUT(size, table), within=1)
