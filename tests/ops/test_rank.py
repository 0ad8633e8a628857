import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest

import magickcl
from magickcl import CLConvolve, CLCrop, CLDepth, CLStatistic
from magickcl.methods.edges import EDGES
from magickcl.methods.rank.networks import Network
from magickcl.ops.pillow.rank import ModeFilter, RankFilter
from tests.images import fractions, noise, white_of
from tests.reference import rank as reference
from tests.reference.convolution import convolve

ROUNDED = ("mean", "root_mean_square", "standard_deviation")


def patchy(height, width, channels=3, dtype=np.uint8, seed=0):
    """Noise on the left, and on the right few values, black and white among them, so that they repeat."""
    pixels = noise(height, width, channels, dtype, seed)
    few = np.append(pixels.flat[:3], np.array([0, white_of(dtype)], dtype))
    pixels[:, width // 2 :] = np.random.default_rng(seed).choice(few, pixels[:, width // 2 :].shape)
    return pixels


def check(pixels, stat, width, height, edge="edge"):
    found = CLStatistic(stat, width, height, edge=edge).apply(pixels)
    assert found.dtype == pixels.dtype
    expected = reference.statistic(pixels, stat, width, height, edge)
    bound = 0 if stat not in ROUNDED else 1e-6 if pixels.dtype.kind == "f" else 0.6
    np.testing.assert_allclose(found, expected, rtol=0, atol=bound, err_msg=f"{stat} {width}x{height} {edge}")


@pytest.mark.parametrize(("width", "height"), [(1, 5), (4, 1), (2, 2), (3, 3), (4, 5), (7, 7), (3, 15), (11, 11)])
def test_networks_sort_their_bands(width, height):
    size = width * height
    bands = range(size), range(size // 2, size // 2 + 1), range(size // 4), range(size - 2, size)
    for band, rows in itertools.product(bands, (1, 2, 4)):
        network = Network(width, height, band, rows)
        lines = np.random.default_rng(size).random((rows + height - 1, width, 500))
        wires = {}
        for wire, (kind, first, second) in network.gates.items():
            pick = {"lower": np.minimum, "higher": np.maximum}.get(kind)
            wires[wire] = pick(wires[first], wires[second]) if pick else lines[first, second]
        assert len(network.outputs) == rows
        for row, outputs in enumerate(network.outputs):
            expected = np.sort(lines[row : row + height].reshape(size, -1), axis=0)[band]
            np.testing.assert_array_equal([wires[wire] for wire in outputs], expected)


@pytest.mark.parametrize(
    ("stat", "width", "height", "channels", "dtype"),
    [
        pytest.param("median", 3, 3, 3, np.uint8, marks=pytest.mark.smoke),
        pytest.param("median", 17, 12, 3, np.uint8, marks=pytest.mark.smoke),
        ("median", 4, 5, 2, np.uint16),
        ("median", 12, 17, 1, np.uint16),
        ("median", 17, 12, 1, np.uint16),
        ("median", 3, 3, 1, np.float32),
        ("median", 17, 12, 1, np.float32),
        ("median", 2, 3, 1, np.uint32),
        ("mode", 3, 3, 3, np.uint8),
        ("mode", 17, 16, 3, np.uint8),
        ("mode", 12, 17, 1, np.uint16),
        ("mode", 17, 2, 1, np.uint16),
        ("mode", 2, 2, 1, np.float64),
        ("nonpeak", 3, 3, 1, np.float32),
        ("standard_deviation", 4, 3, 1, np.uint16),
    ],
)
def test_every_method_at_every_edge(schedule, stat, width, height, channels, dtype):
    for edge, shape in itertools.product(EDGES, [(37, 75), (1, 1), (3, 2)]):
        if edge != "transparent" or channels == 2:
            check(patchy(*shape, channels, dtype), stat, width, height, edge)


@pytest.mark.parametrize("stat", reference.STATISTICS)
def test_every_statistic(stat):
    for edge in ("mirror", "gray"):
        check(patchy(30, 41, 1, np.uint16), stat, 12, 17, edge)


def test_a_transparent_edge_adds_alpha():
    check(patchy(9, 20, 1, np.uint16), "median", 4, 5, "transparent")


def test_blocks_meet_without_seams(schedule):
    check(patchy(70, 1400), "median", 3, 3)
    check(patchy(30, 530), "median", 17, 5)
    check(patchy(140, 140, 1, np.uint16), "median", 12, 17)


def test_any_rank_of_a_large_window(schedule):
    for pixels in patchy(40, 70), patchy(40, 70, 1, np.uint16), patchy(40, 70, 1, np.float32):
        ordered = np.sort(reference.windows(pixels, 13, 13))
        for rank in 1, 50, 167:
            np.testing.assert_array_equal(RankFilter(13, rank).apply(pixels), ordered[..., rank])


@pytest.mark.parametrize(("stat", "dtype"), [("median", np.uint8), ("mode", np.uint8), ("median", np.uint16)])
def test_counts_past_16_bits(stat, dtype):
    pixels = np.full((3, 4, 1), 200, dtype)
    pixels[1, 1] = 7
    check(pixels, stat, 259, 257)
    check(patchy(3, 4, 1, dtype), stat, 259, 257, "tile")


@pytest.mark.parametrize(("size", "channels", "dtype"), [(3, 3, "u1"), (17, 3, "u1"), (13, 1, "u2"), (13, 1, "f4")])
def test_a_clipped_mode_does_not_count_the_outside_as_black(schedule, size, channels, dtype):
    for shape in (33, 50), (1, 2):
        pixels = patchy(*shape, channels, np.dtype(dtype))
        np.testing.assert_array_equal(ModeFilter(size).apply(pixels), reference.pillow_mode(pixels, size))


@pytest.mark.parametrize("size", [3, 17])
def test_floats_of_any_sign_and_size_with_nan_last(schedule, size):
    rng = np.random.default_rng(size)
    pixels = (rng.normal(size=(24, 40, 1)) * 10.0 ** rng.integers(-30, 30, (24, 40, 1))).astype(np.float32)
    pixels[::2, :25] = rng.choice([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0], (12, 25, 1))
    pixels[:12, :12] = np.nan
    check(pixels, "median", size, size)
    np.testing.assert_array_equal(ModeFilter(size).apply(pixels), reference.pillow_mode(pixels, size))


def test_the_deviation_of_bright_flat_pixels_does_not_cancel():
    pixels = 65535 - patchy(30, 41, 1, np.uint16) // 20000
    check(pixels, "standard_deviation", 4, 3)
    check(pixels, "standard_deviation", 12, 17)


@pytest.mark.parametrize(("stat", "size"), [("median", 3), ("median", 17), ("mode", 17)])
def test_tiles_and_crops_change_nothing(schedule, stat, size):
    pixels = patchy(150, 170)
    for edge in "mirror", "tile", "white":
        operation = CLStatistic(stat, size, edge=edge)
        whole = operation.apply(pixels)
        with magickcl.use(schedule.restricted(memory=40_000)):
            np.testing.assert_array_equal(operation.apply(pixels), whole)
        np.testing.assert_array_equal((operation | CLCrop((1, 2, 90, 31))).apply(pixels), whole[2:31, 1:90])


def test_a_chain_does_not_round_before_a_statistic():
    pixels, mask = noise(20, 30, 1), [[1, 2, 4]]
    found = (CLConvolve(mask) | CLStatistic("median") | CLDepth(np.float32)).apply(pixels)
    expected = reference.statistic(convolve(fractions(pixels), mask), "median", 3, 3)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_channels_left_out_are_kept():
    pixels = patchy(20, 30)
    expected = pixels.copy()
    expected[..., 1] = reference.statistic(pixels, "median", 3, 3)[..., 1]
    np.testing.assert_array_equal(CLStatistic(channel="green").apply(pixels), expected)


@pytest.mark.parametrize("stat", ["maximum", "mean", "median", "minimum", "mode", "nonpeak"])
def test_one_pixel_is_its_own_statistic(stat):
    pixels = noise(5, 6, 4, np.float32)
    np.testing.assert_array_equal(CLStatistic(stat, 1).apply(pixels), pixels)


def test_it_is_a_plain_value():
    operation = CLStatistic("Standard-Deviation", 5, edge="tile")
    assert pickle.loads(pickle.dumps(operation)) == replace(operation, stat="standard_deviation")


@pytest.mark.parametrize(
    ("arguments", "error", "text"),
    [
        (("middle",), ValueError, "stat must be one of"),
        (("median", 0), ValueError, "width must be from 1"),
        (("median", 3, 2.5), TypeError, "height must be a whole number"),
        (("median", 4000), ValueError, "past the limit"),
    ],
)
def test_bad_arguments(arguments, error, text):
    with pytest.raises(error, match=text):
        CLStatistic(*arguments)
