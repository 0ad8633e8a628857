"""Extremes over generated shapes, and the laws of morphology."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from magickcl import CLDespeckle, CLMorphology
from magickcl.masks import Mask
from tests.images import assert_close, fractions, noise
from tests.reference import morphology as reference

images = st.builds(noise, st.integers(1, 40), st.integers(1, 90), seed=st.integers(0, 99))


@st.composite
def masks(draw):
    """Unions of rectangles, so that long and tall runs occur as well as scattered taps."""
    height, width = draw(st.integers(1, 24)), draw(st.integers(1, 24))
    weights = np.zeros((height, width))
    for _ in range(draw(st.integers(1, 12))):
        top, left = draw(st.integers(0, height - 1)), draw(st.integers(0, width - 1))
        weights[top : draw(st.integers(top + 1, height)), left : draw(st.integers(left + 1, width))] = 1
    return Mask(weights, draw(st.integers(0, width - 1)), draw(st.integers(0, height - 1)))


@given(
    images,
    st.sampled_from(["erode", "dilate", "edge", "edge_out", "thinning", "thicken"]),
    masks(),
    st.integers(1, 3),
    st.sampled_from(["edge", "mirror", "tile", "black", "white"]),
)
def test_any_shape_equals_the_definition(schedule, image, method, mask, iterations, edge):
    iterations = 1 if method == "thicken" else iterations  # the reference does not clamp in between
    expected = reference.morphology(fractions(image), method, mask, iterations, edge=edge)
    assert_close(CLMorphology(method, mask, iterations, edge=edge).apply(image), expected, quanta=0.01)


@given(images, masks())
def test_opening_only_darkens_and_is_idempotent(image, mask):
    opening = CLMorphology("open", mask, edge="tile", with_origin=False)
    opened = opening.apply(image)
    assert (opened <= image).all()
    assert (opening.apply(opened) == opened).all()


@given(images, st.sampled_from([0, 128, 240, 252]))
def test_despeckle_equals_the_definition(schedule, image, bits):
    for pixels in (image | bits, image & (255 - bits)):
        assert (CLDespeckle().apply(pixels) == reference.despeckle(pixels, 255)).all()
