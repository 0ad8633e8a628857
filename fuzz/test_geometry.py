"""Exact geometry, on generated sizes, boxes and budgets."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import magickcl as cl
from magickcl.runtime.devices import built_in
from tests.images import noise
from tests.reference import geometry as reference

sides, offsets = st.integers(1, 150), st.integers(-160, 160)
budgets = st.sampled_from([20_000, 1 << 30])


@given(sides, sides, sides, sides, offsets, offsets, budgets)
def test_rolled_flopped_and_extended(width, height, across, down, x, y, budget):
    image = noise(height, width)
    chain = cl.CLRoll(y, x) | cl.CLFlop() | cl.CLExtent(across, down, x, y, background="#123")
    expected = reference.extent(np.roll(image, (x, y), (0, 1))[:, ::-1], across, down, x, y, (17, 34, 51))
    with cl.use(built_in().restricted(memory=budget)):
        np.testing.assert_array_equal(chain.apply(image), expected)


@given(sides, sides, st.sampled_from(list(reference.REFLECTIONS)), budgets)
def test_reflections(width, height, operation, budget):
    image = noise(height, width)
    with cl.use(built_in().restricted(memory=budget)):
        np.testing.assert_array_equal(operation.apply(image), reference.REFLECTIONS[operation](image))


@given(sides, sides, st.tuples(*[st.integers(0, 40)] * 4))
def test_a_trim_undoes_padding(width, height, margins):
    image = noise(height, width) | 1
    padded = np.pad(image, (margins[:2], margins[2:], (0, 0)))
    np.testing.assert_array_equal(cl.CLTrim("black").apply(padded), image)
