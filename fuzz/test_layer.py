import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from magickcl import CLLayer, CLNegate
from tests.images import assert_close, fractions, noise
from tests.reference.overlay import layer


@given(st.integers(1, 12), st.integers(1, 70), st.sampled_from(["over", "divide_dst"]), st.floats(0, 1), st.integers(0))
def test_a_masked_layer_at_any_size_and_opacity(height, width, operator, opacity, seed):
    image, mask = noise(height, width, 4, seed=seed), noise(height, width, 2, seed=seed + 1)[..., 1]
    negated = abs(fractions(image) - (1, 1, 1, 0))
    result = CLLayer(CLNegate(), operator, mask, opacity).apply(image)
    expected = layer(fractions(image), negated, operator, fractions(mask), opacity, clamp=True)
    seen = image[..., 3:] > 0
    assert_close(result * seen, expected * seen, quanta=0.51)
    np.testing.assert_array_equal(result[..., 3], image[..., 3])
    np.testing.assert_array_equal(result[mask == 0], image[mask == 0])
