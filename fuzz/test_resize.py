"""Properties of resizing, at any sizes."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import magickcl
from magickcl import CLCrop, CLResize
from magickcl.methods.resample.weights import FILTERS, Axis
from magickcl.ops.resize import BLURS
from tests.images import assert_close, fractions, noise
from tests.reference import resize as reference

sides = st.integers(1, 40) | st.integers(1, 400)
sizes = st.tuples(sides, sides)


@given(sizes, sizes, st.sampled_from(["triangle", "catrom", "mitchell", "lanczos"]))
def test_agrees_with_the_reference(schedule, old, new, filter):
    array = noise(old[1], old[0], 1, np.float32)
    assert_close(CLResize(new, filter).apply(array), reference.resize(fractions(array), new, filter))


@given(sizes, sizes, st.sampled_from(list(FILTERS)), st.integers(0, 65535))
def test_a_flat_opaque_image_stays_so(schedule, old, new, filter, level):
    array = np.full((old[1], old[0], 4), (level, 0, 65535, 65535), np.uint16)
    assert (CLResize(new, filter).apply(array) == array[0, 0]).all()


@given(sizes, sizes, st.data())
def test_any_part_equals_that_part_of_the_whole(schedule, old, new, data):
    array = noise(old[1], old[0], 1, np.float32)
    left, top = (data.draw(st.integers(0, side - 1)) for side in new)
    part = (CLResize(new) | CLCrop((left, top, *new))).apply(magickcl.upload(array)).numpy()
    np.testing.assert_array_equal(part, CLResize(new).apply(array)[top:, left:, 0])


@given(sides, sides, st.sampled_from(list(FILTERS.values())), st.floats(*BLURS))
def test_weights_are_sound(size, new_size, filter, blur):
    axis = Axis.of(size, new_size, filter, blur)
    np.testing.assert_allclose(axis.weights.sum(axis=1), 1)
    assert (np.diff(axis.first) >= 0).all()
    assert 0 <= axis.first[0] <= axis.first[-1] <= size - axis.taps
