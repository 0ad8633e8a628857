import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from magickcl import CLGradient
from magickcl.methods.edges import EDGES
from tests.images import assert_close, fractions, noise
from tests.reference.gradient import gradient

MASKS = arrays(np.int8, array_shapes(min_dims=2, max_dims=2, max_side=5), elements=st.integers(-3, 3))


@given(st.integers(1, 20), st.integers(1, 70), st.tuples(MASKS, MASKS), st.floats(0, 0.5), st.sampled_from(EDGES))
def test_any_pair_on_any_size(schedule, height, width, pair, scale, edge):
    image = noise(height, width, 4, np.uint16)
    assert_close(CLGradient(pair, scale, edge=edge).apply(image), gradient(fractions(image), pair, scale, edge=edge))
