import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from magickcl import CLBlur, CLLocalContrast, CLMotionBlur, CLRotationalBlur, CLWaveletDenoise
from magickcl.methods.edges import EDGES
from tests.images import assert_close, fractions, noise
from tests.reference import linear as reference

images = st.builds(noise, st.integers(1, 50), st.integers(1, 70), st.just(4), st.just(np.uint16), st.integers(0, 99))
edges = st.sampled_from(EDGES)
# Sevenths of a degree keep clear of exact ties between two pixels, which the Wand tests cover.
angles = st.integers(-2500, 2500).map(lambda sevenths: (sevenths + 0.37) / 7)


@given(images, st.floats(1, 4), edges)
def test_blur(image, sigma, edge):
    assert_close(CLBlur(0, sigma, edge=edge).apply(image), reference.blur(fractions(image), 0, sigma, edge=edge))


@given(images, st.integers(0, 60), st.floats(0.5, 30), angles, edges)
def test_motion_blur(image, radius, sigma, angle, edge):
    expected = reference.motion_blur(fractions(image), radius, sigma, angle, edge=edge)
    found = CLMotionBlur(radius, sigma, angle, edge=edge).apply(image)
    assert_close(found[..., 3:], expected[..., 3:])
    visible = expected[..., 3:] > 1e-5
    assert_close(found * visible, expected * visible)


@given(images, angles, edges)
def test_rotational_blur(image, angle, edge):
    expected = reference.rotational_blur(fractions(image), angle, edge)
    assert_close(CLRotationalBlur(angle, edge=edge).apply(image), expected)


@given(images, st.floats(0, 600), st.floats(1, 200), edges)
def test_local_contrast(image, radius, strength, edge):
    expected = reference.local_contrast(fractions(image), radius, strength, edge)
    assert_close(CLLocalContrast(radius, strength, edge=edge).apply(image), expected)


@given(images, st.floats(0, 1), st.floats(0, 1), st.none() | st.sampled_from(EDGES))
def test_wavelet_denoise(image, threshold, softness, edge):
    expected = reference.wavelet_denoise(fractions(image), threshold, softness, edge)
    assert_close(CLWaveletDenoise(threshold, softness, edge=edge).apply(image), expected)
