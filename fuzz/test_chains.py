"""Random chains: fused equals step by step without rounding, and tiled equals untiled."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data

import magickcl as cl
from tests.images import assert_close, fractions, noise, stored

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
        stepped = stepped if dtype is np.float32 else stepped.clip(0, 1)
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


# Steps that leave the range, and steps that go wrong outside it. None magnifies a rounding more than about five times.
overshooting = st.one_of(
    st.builds(cl.CLLevel, st.floats(0, 0.3), st.floats(0.7, 1)),
    st.builds(cl.CLBrightnessContrast, st.floats(-30, 30), st.floats(1, 50)),
    st.builds(cl.CLUnsharpMask, st.just(2), st.floats(0.7, 2), st.floats(0.5, 2)),
    st.builds(cl.CLModulate, st.floats(80, 99), st.floats(50, 150), colorspace=st.just("HSV")),
    st.builds(cl.CLModulate, st.just(100), st.floats(50, 150)),
    st.builds(cl.CLResize, st.tuples(st.integers(40, 90), st.integers(40, 90))),
    st.builds(cl.CLSigmoidalContrast, st.just(True), st.floats(1, 6), st.just(32768)),
    st.builds(cl.CLBlur, st.just(2), st.floats(0.7, 2)),
    st.just(cl.CLNegate()),
)


@settings(max_examples=max(EXAMPLES_A_PART, settings().max_examples // 2))
@given(st.lists(overshooting, min_size=2, max_size=3), st.sampled_from(["astronaut", "coffee"]))
def test_a_chain_gives_what_separate_calls_give_on_saturated_photographs(operations, name):
    image = separate = stored(1.4 * getattr(data, name)()[::6, ::6] / 255 - 0.2, np.uint16)
    for operation in operations:
        separate = operation.apply(separate)
    # Half a quantum from each call, and what the later steps make of it.
    assert_close(cl.Chain(tuple(operations)).apply(image), fractions(separate), quanta=0.5 * (25 + 5 + 2))
