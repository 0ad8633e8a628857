"""Properties of the mask and geometry parsers. The Atheris targets share the `check_` functions."""

import math
import warnings
from contextlib import contextmanager

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from magickcl import geometry, limits
from magickcl.masks import KERNEL_NAMES, Mask, as_mask, as_masks
from magickcl.masks.rotation import rotated
from magickcl.masks.tables import parse_table

GEOMETRY_WORDS = [*"0123x+-,.:%!<>^@ ", "1e308", "1e-320", "1e9", "0.4", "45", "90"]
KERNEL_WORDS = [*GEOMETRY_WORDS, *(f"{name}:" for name in KERNEL_NAMES), *';\n/["', "nan", "3x3", "1,2,3,"]


def spelled(data, words):
    """Text from a fuzzer's bytes: ASCII as it is, and a word of the grammar for each other byte."""
    return "".join(chr(byte) if byte < 128 else words[byte % len(words)] for byte in data)


@contextmanager
def may_be_refused():
    """Allow the parsers' own ValueErrors, but no warning and no error that leaks from a library."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            yield
        except ValueError as error:
            leaks = (
                "could not convert",
                "cannot convert",
                "math domain",
                "reshape",
                "negative dim",
                "empty seq",
            )
            assert not any(leak in str(error) for leak in leaks), error


def check_mask(mask):
    assert 0 <= mask.x < mask.width <= limits.MAX_MASK_SIDE
    assert 0 <= mask.y < mask.height <= limits.MAX_MASK_SIDE
    assert np.isfinite(mask.weights).any()
    assert not np.isinf(mask.weights).any()


def check_kernel_string(text):
    with may_be_refused():
        masks = as_masks(text)
        assert 1 <= len(masks) <= limits.MAX_KERNELS
        for mask in masks:
            check_mask(mask)


def check_table(text):
    with may_be_refused():
        check_mask(parse_table(text))


def check_geometry(text, width=641, height=480):
    with may_be_refused():
        assert all(value is None or math.isfinite(value) for value in geometry.numbers(text).values)
    with may_be_refused():
        check_mask(Mask([[-1, math.nan, 3]]).scaled(text))
    with may_be_refused():
        size = geometry.resized(text, width, height)
        assert 1 <= min(size) <= max(size) <= limits.MAX_SIDE
        assert math.prod(size) <= limits.MAX_OUTPUT_PIXELS
    for gravity in ("northwest", "center", "southeast"):
        with may_be_refused():
            left, top, right, bottom = geometry.region(text, width, height, gravity)
            assert 0 <= left < right <= width
            assert 0 <= top < bottom <= height


def texts(words):
    return st.lists(st.sampled_from(words), max_size=7).map("".join) | st.text(max_size=12)


@st.composite
def masks(draw, shapes=arrays.array_shapes(min_dims=2, max_dims=2, max_side=5)):  # noqa: B008
    height, width = draw(shapes)
    weights = draw(arrays.arrays(np.float64, (height, width), elements=st.floats(allow_infinity=False)))
    x, y = draw(st.integers(0, width - 1)), draw(st.integers(0, height - 1))
    weights[y, x] = 7
    return Mask(weights, x, y)


sides = st.integers(1, 5000)


@given(st.sampled_from(["", *KERNEL_NAMES]), texts(KERNEL_WORDS))
def test_any_text_is_a_valid_mask_or_is_refused(name, text):
    check_kernel_string(f"{name}:{text}" if name else text)
    check_table(text)


@given(texts(GEOMETRY_WORDS), sides, sides)
def test_any_text_is_a_valid_geometry_or_is_refused(text, width, height):
    check_geometry(text, width, height)


@given(masks())
def test_a_mask_reads_back_from_its_string(mask):
    assert as_mask(str(mask)) == mask


@given(masks(arrays.array_shapes(min_dims=2, max_dims=2, min_side=3, max_side=5)), st.sampled_from(",;\t "))
def test_a_mask_reads_back_from_a_table(mask, delimiter):
    text = "\n".join(delimiter.join(map(repr, row)) for row in mask.weights.tolist())
    assert parse_table(text) == Mask(mask.weights)


@given(masks(st.just((3, 3))), st.integers(-8, 8), st.integers(-8, 8))
def test_turns_add_up_and_carry_the_origin(mask, first, second):
    turned = rotated(rotated(mask, 45 * first), 45 * second)
    assert turned == rotated(mask, 45 * (first + second))
    assert turned.weights[turned.y, turned.x] == 7
    assert rotated(mask, 180) == mask.reflected()


@given(sides, sides, sides, sides)
def test_a_fitted_size_touches_its_box_from_the_right_side(width, height, across, down):
    inside = geometry.resized(f"{across}x{down}", width, height)
    assert max(inside[0] - across, inside[1] - down) == 0
    outside = geometry.resized(f"{across}x{down // 50 + 1}^", width, height // 50 + 1)
    assert min(outside[0] - across, outside[1] - (down // 50 + 1)) == 0
