import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from magickcl import CLOverlay
from tests.images import assert_close, fractions, noise
from tests.reference.overlay import overlay

sizes = st.tuples(st.integers(1, 12), st.integers(1, 70))


@given(sizes, sizes, st.integers(-75, 75), st.integers(-13, 13), st.floats(0, 1), st.integers(0, 999))
def test_over_at_any_size_and_offset(schedule, base_size, top_size, x, y, opacity, seed):
    base, top = noise(*base_size, 4, seed=seed), noise(*top_size, 4, seed=seed + 1)
    result = CLOverlay(top, x, y, opacity=opacity).apply(base)
    expected = overlay(fractions(base), fractions(top), x, y, opacity=opacity)
    assert_close(result[..., 3], expected[..., 3:], quanta=0.51)
    seen = result[..., 3:] > 0
    assert_close(result * seen, expected * seen, quanta=0.51)
    untouched = overlay(np.zeros((*base_size, 2)), fractions(top), x, y)[..., -1] == 0
    np.testing.assert_array_equal(result[untouched], base[untouched])
