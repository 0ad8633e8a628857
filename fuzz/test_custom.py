import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from magickcl import CLNeighbourhoodKernel
from tests.images import noise
from tests.reference.convolution import padded

SHIFT = CLNeighbourhoodKernel("value = at(dx, dy);", radius=3, edge="mirror", per_channel=True, dx=0, dy=0)
OFFSETS = st.integers(-5, 5) | st.integers(-(2**30), 2**30)


@given(st.integers(1, 20), st.integers(1, 70), OFFSETS, OFFSETS)
def test_any_offset_reads_within_the_radius(schedule, height, width, dx, dy):
    image = noise(height, width)
    left, top = np.clip([dx, dy], -3, 3) + 3
    expected = padded(image, 3, 3, 3, 3, "mirror")[top : top + height, left : left + width]
    np.testing.assert_array_equal(SHIFT.with_values(dx=dx, dy=dy).apply(image), expected)
