"""Random chains: fused equals step by step in float, and tiled equals untiled."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import magickcl as cl
from tests.images import assert_close, fractions, noise

seeds = st.integers(0, 2**32 - 1)
edges = st.sampled_from(["edge", "mirror", "tile", "gray"])
offsets, sides = st.integers(-9, 30), st.integers(1, 120)


def convolution(seed, edge):
    return cl.CLConvolve(np.random.default_rng(seed).random((3, 3)), edge=edge)


steps = st.one_of(
    st.builds(convolution, seeds, edges),
    st.builds(lambda x, y, width, height: cl.CLCrop((x, y, x + width, y + height)), offsets, offsets, sides, sides),
    st.builds(cl.CLResize, st.tuples(sides, sides), st.sampled_from(["triangle", "box"])),
    st.builds(lambda seed, x, y: cl.CLOverlay(noise(20, 30, 4, np.uint8, seed), x, y), seeds, offsets, offsets),
    st.builds(cl.CLLevel, st.floats(0, 0.1), st.floats(0.9, 1)),
    st.builds(cl.CLColorMatrix, st.just([[0.5, 0.3, 0.2], [0.1, 0.8, 0.1], [0.2, 0.2, 0.6]])),
    st.just(cl.CLClamp()),
)
quanta = st.sampled_from([np.float32, np.uint16, np.uint8])

# Nearly every example is a new program, so a large budget comes in parts, which can run side by side.
EXAMPLES_A_PART = 12


@pytest.mark.parametrize("part", range(max(1, settings().max_examples // 2 // EXAMPLES_A_PART)))
@settings(max_examples=EXAMPLES_A_PART)
@given(st.lists(steps, min_size=2, max_size=5), st.integers(1, 150), st.integers(1, 200), quanta, seeds)
def test_fusing_and_tiling_change_nothing(schedule, part, operations, height, width, dtype, seed):
    image = noise(height, width, 3, dtype, seed)
    floats = fractions(image).astype(np.float32)
    chain = cl.Chain(tuple(operations))
    fused = chain.apply(image)
    stepped = floats
    for operation in operations:
        stepped = operation.apply(stepped)
    assert_close(fused, stepped.astype(np.float64))
    # Enough for the whole source, which one pixel of a large reduction may need, but not for much else.
    with cl.use(schedule.restricted(memory=int(1.2 * floats.nbytes) + (1 << 18))):
        assert (chain.apply(image) == fused).all()


@given(edges, edges, st.integers(1, 150), st.integers(1, 200), offsets, offsets, st.integers(14, 17), seeds)
def test_small_tiles_change_nothing(schedule, first, second, height, width, x, y, budget_bits, seed):
    image = noise(height, width, 3, np.uint8, seed)
    crop = cl.CLCrop((x, y, x + width + 31, y + height + 7))
    chain = convolution(seed, first) | crop | convolution(seed + 1, second)
    whole = chain.apply(image)
    with cl.use(schedule.restricted(memory=1 << budget_bits)):
        assert (chain.apply(image) == whole).all()
