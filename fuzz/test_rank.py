import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from magickcl import CLStatistic
from magickcl.ops.pillow.rank import ModeFilter, RankFilter
from tests.reference import rank as reference

EDGES = st.sampled_from(["edge", "mirror", "tile", "black", "white", "gray"])
# Sizes that share their kernels.
LARGE = st.integers(16, 23)


@st.composite
def pictures(draw):
    channels, dtype = draw(st.sampled_from([(3, np.uint8), (1, np.uint16)]))
    values = draw(st.lists(st.integers(0, np.iinfo(dtype).max), min_size=1, max_size=40))
    shape = draw(st.integers(1, 24)), draw(st.integers(1, 70)), channels
    return np.random.default_rng(draw(st.integers(0, 99))).choice(np.array(values, dtype), shape)


@given(pictures(), st.sampled_from(["median", "mode"]), LARGE, LARGE, EDGES)
def test_a_statistic_follows_its_definition(schedule, pixels, stat, width, height, edge):
    found = CLStatistic(stat, width, height, edge=edge).apply(pixels)
    np.testing.assert_array_equal(found, reference.statistic(pixels, stat, width, height, edge))


@given(pictures(), st.integers(1, 17 * 17 - 2))
def test_negating_reverses_the_ranks(schedule, pixels, rank):
    np.testing.assert_array_equal(RankFilter(17, rank).apply(~pixels), ~RankFilter(17, 288 - rank).apply(pixels))


@given(pictures(), LARGE)
def test_the_mode_filter_follows_its_definition(schedule, pixels, size):
    np.testing.assert_array_equal(ModeFilter(size).apply(pixels), reference.pillow_mode(pixels, size))
