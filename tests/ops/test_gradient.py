import pickle

import numpy as np
import pytest

import magickcl
from magickcl import CLGradient
from magickcl.methods.edges import EDGES
from tests.images import assert_close, fractions, noise
from tests.reference.gradient import gradient

ROBERTS = ([[1, 0], [0, -1]], [[0, 1], [-1, 0]])
UNEQUAL = ([[0.1, -0.8, np.nan, 0.8, -0.1]], [[-1, 0.5], [0, 0], [2, 0], [-1, -0.5]])


@pytest.mark.smoke
@pytest.mark.parametrize(
    ("schedule", "dtype", "channels"),
    [("strips", np.uint8, 3), ("strips", np.uint32, 1), ("tiles", np.uint8, 3), ("tiles", np.float32, 2)],
    indirect=["schedule"],
)
def test_named_pairs(schedule, dtype, channels):
    for name, scale, limit, size in [
        ("sobel", 0.3, 1, (19, 70)),
        ("scharr", 0.1, 0.6, (3, 530)),
        ("prewitt", 1, 9, (1, 1)),
    ]:
        image = noise(*size, channels, dtype)
        expected = gradient(fractions(image), name, scale, limit)
        assert_close(CLGradient(name, scale, limit).apply(image), expected, quanta=0.6)


@pytest.mark.parametrize("pair", [ROBERTS, UNEQUAL, ([[0]], [[0]])])
def test_a_users_pair(schedule, pair):
    image = noise(19, 37, 4, np.uint16)
    operation = pickle.loads(pickle.dumps(CLGradient(pair, 0.5)))
    assert_close(operation.apply(image), gradient(fractions(image), pair, 0.5), quanta=0.6)


@pytest.mark.parametrize("edge", EDGES)
def test_edges(edge):
    image = noise(6, 21, 4, np.uint16)
    assert_close(CLGradient(scale=0.2, edge=edge).apply(image), gradient(fractions(image), scale=0.2, edge=edge))


def test_one_pass_and_the_same_in_tiles(schedule):
    image, operation = noise(150, 200), CLGradient(scale=0.2, edge="tile")
    whole = operation.apply(image)
    assert "kernels: 1\n" in operation.explain(image)
    with magickcl.use(schedule.restricted(max_allocation=20_000)):
        np.testing.assert_array_equal(operation.apply(image), whole)


def test_bad_operators_are_named():
    with pytest.raises(ValueError, match="sobel, scharr, prewitt"):
        CLGradient("canny")
    with pytest.raises(TypeError, match="pair of masks"):
        CLGradient([[1, 0, -1], [2, 0, -2], [1, 0, -1]])
    with pytest.raises(ValueError, match="too large"):
        CLGradient(([[1e30]], [[1]]))


def test_floats_have_no_limit_unless_asked():
    step = np.float32([[0, 0, 1, 1]] * 3)
    assert (CLGradient().apply(step).max(), CLGradient(limit=2).apply(step).max()) == (4, 2)
    assert CLGradient().apply(np.int32(1000 * step)).max() == 4000
