import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from magickcl import CLColorMatrix, CLColorspace
from tests.images import assert_close, fractions
from tests.reference.colour import FROM_SRGB, color_matrix


def images(dtype, channels, elements=None):
    return arrays(dtype, st.tuples(st.integers(1, 4), st.integers(1, 40), st.just(channels)), elements=elements)


@given(images(np.uint8, 3))
def test_8_bit_hsv_is_rounded_to_nearest(schedule, image):
    assert_close(CLColorspace("HSV").apply(image), FROM_SRGB["HSV"](fractions(image)), quanta=0.501)


@given(images(np.float32, 3, st.floats(-1000, 1000, width=32)), st.sampled_from(["HSV", "HSL", "Lab"]))
def test_finite_colours_give_no_nan(image, space):
    assert not np.isnan(CLColorspace(space).apply(image)).any()


@given(images(np.float32, 4, st.floats(0, 1, width=32)), arrays(float, (6, 6), elements=st.floats(-2, 2)))
def test_any_matrix(image, matrix):
    assert_close(CLColorMatrix(matrix).apply(image), color_matrix(fractions(image), matrix, "rgba"))
