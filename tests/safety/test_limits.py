"""Absurd requests are refused at once, and very large images are indexed correctly."""

import mmap

import numpy as np
import pytest

import magickcl
from magickcl.engine.tiling import Tiler
from magickcl.target import Target
from tests.engine.test_plans import TARGETS, plan, programs
from tests.images import noise
from tests.safety.scenes import is_smoothed, smoothed, smoothing

PAST_THE_LIMITS = [
    'CLConvolve("Gaussian:0x1e9")',
    'CLConvolve("1000000x1000000: 1")',
    "CLConvolve(np.broadcast_to(1.0, (10**5, 10**5)))",
    'CLMorphology("dilate", "Disk:1e9")',
    'CLMorphology("dilate", "Square", iterations=10**9)',
    "CLBlur(sigma=1e9)",
    "CLGaussianBlur(radius=1e9, sigma=1)",
    "CLUnsharpMask(sigma=1e9)",
    "CLMotionBlur(sigma=1e9)",
    'CLStatistic("median", 10**9, 10**9)',
    "ImageFilter.MedianFilter(10**9 + 1)",
    "CLResize((10**9, 10**9))",
    "CLCrop((0, 0, 10**9, 10**9))",
    "Chain((smoothing(),) * 10**6)",
    "CLNegate().apply(np.broadcast_to(np.uint8(0), (10**9, 10**9)))",
]


def test_refused_within_a_second_under_a_cap_of_two_gib(machine):
    script = f"""
    import resource
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    for request in {PAST_THE_LIMITS!r}:
        start = time.thread_time()
        try:
            eval("magickcl." + request).apply(noise(*SMALL))
        except ValueError:
            if time.thread_time() - start < 1:
                continue
        print(request)
    """
    assert machine.run(script, OPENBLAS_NUM_THREADS="1", MAGICKCL_THREADS="2") == ""


@pytest.mark.parametrize(
    ("stat", "largest", "dtype"), [("median", 372, np.float32), ("mode", 42, np.uint16), ("nonpeak", 1290, np.uint8)]
)
def test_no_window_makes_a_launch_long_enough_to_reset_a_gpu(stat, largest, dtype):
    gpu = Target("tiles", units=8)
    allowed = plan(magickcl.CLStatistic(stat, largest), gpu, dtype=dtype)
    (tile,) = Tiler(allowed).tiling(allowed.spec.bounds, 1 << 30, 0).tiles
    searches = [one for one in tile.launches if allowed.attempts[one.number].cost > 1e7]
    assert searches
    assert all(np.prod(one.global_size) <= gpu.units * np.prod(one.group) for one in searches)
    too_large = magickcl.CLStatistic(stat, largest + 1)
    with pytest.raises(magickcl.DeviceError, match=r"past the limit.*MAGICKCL_DEVICE=cpu"):
        plan(too_large, gpu, dtype=dtype)
    assert plan(too_large, Target("strips", shares_host_memory=True), dtype=dtype).kernels


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.schedule)
def test_a_kernel_string_never_reaches_the_compiler(target):
    built = programs(magickcl.CLConvolve("3x1: 0.918273,2,1", normalize=False), target)
    assert built == programs(magickcl.CLConvolve([[0.25, 3, 7]], normalize=False), target)
    for text in ("3x1: 1,2,1 -DPLANES=9", '3x1: 1,2,1\n#include "mask.h"', "Gaussian:0x1); barrier(1"):
        with pytest.raises(ValueError, match=r"more values|expected numbers"):
            magickcl.CLConvolve(text)


def test_offsets_past_32_bits(schedule):
    """The rows lie 128 MiB apart in memory that is otherwise never touched, so a CPU's kernel spans 5 GiB."""
    array = noise(40, 50)
    spread = np.ndarray(array.shape, np.uint8, mmap.mmap(-1, 40 << 27), strides=(1 << 27, 3, 1))
    spread[...] = array
    assert is_smoothed(smoothing().apply(spread), array)
    assert is_smoothed(smoothing().apply(spread[::-1]), array[::-1])


def test_the_far_corner_of_more_than_four_billion_samples(schedule):
    side, corner = 40_000, noise(40, 50)
    image = np.ndarray((side, side, 3), np.uint8, mmap.mmap(-1, side * side * 3))
    image[-40:, -50:] = corner
    result = (smoothing() | magickcl.CLCrop((side - 49, side - 39, side, side))).apply(image)
    np.testing.assert_allclose(result, smoothed(corner)[1:, 1:], atol=0.51)
