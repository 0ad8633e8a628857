"""The CPU's methods for 8-bit pixels, on images far smaller than those for which they are meant."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import magickcl
from conftest import device_for
from magickcl import CLConvolve, CLCrop, Mask
from tests.images import assert_close, fractions, noise
from tests.reference.convolution import convolve, quick_slide

seeds = st.integers(0, 2**32 - 1)
sizes = st.tuples(st.integers(1, 150), st.integers(1, 300))
edges = st.sampled_from(["edge", "edge", "mirror", "tile", "black", "white"])


def at_any_size():
    return magickcl.use(device_for("strips").restricted(overrides=("byte products", "large image")))


def check(mask, origin, size, channels, seed, edge):
    rng = np.random.default_rng(seed)
    # Black and white in patches, which shows up errors of the weights at every scale.
    cell = rng.integers(1, 30)
    image = np.kron(
        rng.integers(0, 2, (150, 300, channels), np.uint8)[: 150 // cell + 1, : 300 // cell + 1] * 255,
        np.ones((cell, cell, 1), np.uint8),
    )[: size[0], : size[1]]
    if channels == 4:
        image[..., 3] = np.where(rng.random(size) < rng.choice([0, 1e-4]), noise(*size, 1, seed=seed)[..., 0], 255)
    operation, (top, left) = CLConvolve(Mask(mask, *origin), edge=edge), rng.integers(0, size)
    with at_any_size():
        result = operation.apply(image)
        cropped = (operation | CLCrop((left, top, size[1], size[0]))).apply(image)
    assert_close(result, convolve(fractions(image), mask, origin, edge=edge, slide=quick_slide))
    assert (cropped == result[top:, left:]).all()


@pytest.mark.parametrize("channels", [3, 4])
@given(size=sizes, seed=seeds, width=st.integers(10, 24), power=st.sampled_from([1, 6]), edge=edges, data=st.data())
def test_dense_masks(channels, size, seed, width, power, edge, data):
    mask = np.random.default_rng(seed).random((9, width)) ** power
    check(mask, (data.draw(st.integers(0, width - 1)), data.draw(st.integers(0, 8))), size, channels, seed, edge)


@pytest.mark.parametrize("channels", [3, 4])
@given(
    size=sizes,
    seed=seeds,
    sigmas=st.tuples(*[st.floats(1.5, 14)] * 2),
    reach=st.sampled_from([2, 3.5, 5]),
    off=st.integers(-2, 2),
    edge=edges,
)
def test_gaussians(channels, size, seed, sigmas, reach, off, edge):
    row, column = (np.exp(-0.5 * (np.arange(-int(reach * one), int(reach * one) + 1) / one) ** 2) for one in sigmas)
    check(np.outer(column, row), (len(row) // 2 + off, len(column) // 2), size, channels, seed, edge)
