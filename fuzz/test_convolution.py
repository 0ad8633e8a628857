"""Properties of convolution, on both schedules.

Pixels, sizes, weights and edges vary freely. Quantum, channels and a small mask's shape each cost a build, so
the quick profile pairs them up, and the long one tries every combination.
"""

import itertools
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from magickcl import CLConvolve, Mask
from magickcl.methods.edges import EDGES
from tests.images import QUANTA, assert_close, fractions, noise, stored, white_of
from tests.reference.convolution import convolve, has_alpha, is_zero_sum, normalized

SHAPES = [(3, 3), (2, 5), (1, 1), (4, 1), (9, 7), (3, 3), (12, 3)]
PIXELS = list(itertools.product(QUANTA, (1, 2, 3, 4)))
if os.environ.get("HYPOTHESIS_PROFILE") == "long":
    BUILDS = [(*pixels, shape) for pixels in PIXELS for shape in {*SHAPES, (35, 41)}]
else:
    BUILDS = [(*pixels, shape) for pixels, shape in zip(PIXELS, itertools.cycle(SHAPES))]

seeds = st.integers(0, 2**32 - 1)
sizes = st.tuples(st.integers(1, 45), st.integers(1, 150))
opaque_edges = st.sampled_from([edge for edge in EDGES if edge != "transparent"])


def weights(shape, seed, lowest=0.0):
    return np.random.default_rng(seed).uniform(lowest, 1, shape)


def assert_within_contract(result, image, mask, **options):
    """Negative weights scale the bound by Σ|k|, and then it applies to colour × alpha."""
    expected = convolve(fractions(image), mask, **options)
    used = normalized(mask) if options.get("normalize", True) else mask
    spread = max(1, np.nansum(abs(used)), np.nansum(abs(used)) / abs(np.nansum(used)) * (not is_zero_sum(mask)))
    if not ((mask < 0).any() and has_alpha(expected) and options.get("matte", True)):
        assert_close(result, expected, spread, 1e-5 * spread)
        return
    whole = result.dtype.kind == "u"
    found = fractions(result)
    error = abs(found - (np.clip(expected, 0, 1) if whole else expected))
    if whole:  # its alpha has been clamped and rounded
        error[..., :-1] *= np.clip(expected[..., -1:], 0, 1)
    else:
        error[..., :-1] = abs(found[..., :-1] * found[..., -1:] - expected[..., :-1] * expected[..., -1:])
    error[..., :-1] *= abs(expected[..., -1:]) > 1e-5 * spread
    size = 1 / white_of(result.dtype) if whole else 1e-5 * max(1, abs(expected[..., :-1] * expected[..., -1:]).max())
    assert error.max() <= spread * size


@pytest.mark.parametrize(("dtype", "channels", "shape"), BUILDS)
@given(size=sizes, seed=seeds, lowest=st.sampled_from([0, -0.4]), bias=st.sampled_from([0, 0.25]), data=st.data())
def test_agrees_with_float64(schedule, dtype, channels, shape, size, seed, lowest, bias, data):
    image, mask = noise(*size, channels, dtype, seed), weights(shape, seed, lowest) + 0.01
    edge = data.draw(st.sampled_from(EDGES) if channels % 2 == 0 else opaque_edges)
    options = {"bias": bias, "edge": edge, "normalize": data.draw(st.booleans())}
    assert_within_contract(CLConvolve(mask, **options).apply(image), image, mask, **options)


@given(size=sizes, seed=seeds, width=st.sampled_from([13, 21, 45]), height=st.integers(10, 50), edge=opaque_edges)
def test_separable_masks_agree_with_float64(schedule, size, seed, width, height, edge):
    image, mask = noise(*size, 1, np.uint16, seed), np.outer(weights(height, seed), weights(width, seed + 1))
    assert_within_contract(CLConvolve(mask, edge=edge).apply(image), image, mask, edge=edge)


@pytest.mark.parametrize("matte", [True, False])
@given(size=sizes, seed=seeds, edge=st.sampled_from(EDGES), x=st.integers(0, 2), y=st.integers(0, 2))
def test_zero_sums_and_origins(schedule, matte, size, seed, edge, x, y):
    image, mask = noise(*size, 4, np.uint16, seed), np.rint(weights((3, 3), seed, -1) * 5)
    mask[0, 0] -= mask.sum()
    result = CLConvolve(Mask(mask, x, y), bias=0.5, edge=edge, matte=matte).apply(image)
    assert_close(result, convolve(fractions(image), mask, (x, y), bias=0.5, edge=edge, matte=matte))


@given(size=sizes, seed=seeds, wild=st.sampled_from([np.nan, np.inf]), edge=opaque_edges)
def test_what_is_not_finite_reaches_only_what_covers_it(schedule, size, seed, wild, edge):
    image, mask = noise(*size, 1, np.float32, seed), weights((3, 11), seed) + 0.01
    image[image < 0.01], mask[mask < 0.5], mask[0, 0], mask[2, 3] = wild, np.nan, np.nan, 1
    assert_close(CLConvolve(mask, edge=edge).apply(image), convolve(fractions(image), mask, edge=edge))


@given(size=sizes, seed=seeds, pixels=st.sampled_from(PIXELS), side=st.integers(1, 8), edge=opaque_edges)
def test_identity_is_exact(schedule, size, seed, pixels, side, edge):
    image, mask = noise(*size, pixels[1], pixels[0], seed), np.zeros((side, side))
    mask[(side - 1) // 2, (side - 1) // 2] = 3
    assert CLConvolve(mask, edge=edge).apply(image).tobytes() == image.tobytes()


@given(size=sizes, seed=seeds, edge=opaque_edges)
def test_the_depths_agree(schedule, size, seed, edge):
    values, operation = fractions(noise(*size, 1, np.uint8, seed)), CLConvolve(weights((3, 3), seed), edge=edge)
    finest = operation.apply(values)
    for dtype in QUANTA:
        assert_close(operation.apply(stored(values, dtype)), finest, 0.51)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@given(size=sizes, seed=seeds, lowest=st.sampled_from([0, -0.4]), edge=opaque_edges)
def test_alpha_hides_colour_and_opaque_equals_rgb(schedule, dtype, size, seed, lowest, edge):
    image, operation = noise(*size, 4, dtype, seed), CLConvolve(weights((3, 3), seed, lowest), edge=edge)
    repainted = image.copy()
    repainted[image[..., 3] == 0, :3] = 200 if dtype == np.uint8 else np.inf
    assert operation.apply(image).tobytes() == operation.apply(repainted).tobytes()
    image[..., 3] = white_of(dtype)
    result = operation.apply(image)
    assert (result[..., :3] == operation.apply(image[..., :3])).all()
    assert (result[..., 3] == white_of(dtype)).all()
