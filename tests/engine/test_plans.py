"""Planning needs no device."""

import numpy as np
import pytest

import magickcl as cl
from magickcl.bridges.arrays import describe
from magickcl.engine.lowering import Lowered
from magickcl.engine.tiling import Tiler
from magickcl.engine.windows import windows_for
from magickcl.spec import Rect
from magickcl.target import Target

BLUR = cl.CLConvolve(np.arange(25).reshape(5, 5))
TARGETS = [Target("strips", True, units=2, isa="avx512"), Target("tiles", units=20)]

pytestmark = pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.schedule)


def plan(operation, target, shape=(300, 400, 3), dtype=np.uint8):
    spec = describe(shape, np.dtype(dtype))
    lowered = Lowered(operation.build, [(spec, spec.packed)], target)
    return lowered.plan(lowered.spec.packed)


def programs(operation, target, shape=(300, 400, 3)):
    return {(code.text, code.options) for kernel in plan(operation, target, shape).kernels for code in kernel.codes}


def headline(left=10, saturation=120, x=5):
    cropped = cl.CLCrop((left, 10, 250, 250)) | cl.CLResize((left + 100, 120)) | BLUR
    return cropped | cl.CLModulate(saturation=saturation) | cl.CLOverlay(np.ones((9, 9, 4), np.uint8), x, 5)


def test_points_and_crops_fuse_into_their_neighbours(target):
    around = cl.CLGamma(2) | cl.CLCrop((1, 1, 99, 99)) | BLUR | cl.CLNegate() | cl.CLCrop((5, 5, 50, 50))
    assert len(plan(around, target).kernels) == 1
    assert len(plan(BLUR | cl.CLNegate() | BLUR, target).kernels) == 2
    assert len(plan(headline(), target).kernels) == 2


def test_a_shared_result_is_computed_once(target):
    steps = [step for kernel in plan(BLUR | cl.CLUnsharpMask(2, 1), target).kernels for step in kernel.steps]
    assert steps.count("convolve") == 2


def test_colour_is_converted_only_where_the_space_changes(target):
    grade = cl.CLVibrance() | cl.CLColisa(0.5)
    # On whole numbers a crop between them would end their headroom, and sRGB is where they are clamped.
    cropped = cl.CLDepth(np.float32) | cl.CLVibrance() | cl.CLCrop((1, 1, 9, 9)) | cl.CLColisa(0.5)
    for chain in (grade, cropped):
        (kernel,) = plan(chain, target).kernels
        assert kernel.steps.count("to_linear") == kernel.steps.count("from_lab") == 1
    assert plan(cl.CLVibrance(0) | cl.CLCrop((0, 0, 400, 300)), target).changes_nothing


def test_a_crop_limits_the_work_before_it(target):
    cropped = plan(BLUR | BLUR | cl.CLCrop((100, 100, 110, 110)), target)
    assert Rect(90, 96, 26, 18).contains(windows_for(cropped, cropped.spec.bounds)[cropped.inputs[0]])


def test_wrapping_around_needs_only_the_far_edge(target):
    wrapped = plan(cl.CLConvolve(np.ones((5, 1)), edge="tile"), target)
    assert windows_for(wrapped, Rect(0, 0, 400, 10))[wrapped.inputs[0]] == Rect(0, 298, 400, 14)


def test_new_sizes_and_values_compile_nothing(target):
    assert programs(headline(), target) == programs(headline(33, 80, -3), target, (999, 555, 3))


def test_a_sweep_of_sigma_builds_a_dozen_programs_at_most(target):
    swept = [programs(cl.CLBlur(sigma=sigma), target, (1080, 1920, 3)) for sigma in np.arange(0.5, 50.1, 0.25)]
    assert len(set().union(*swept)) <= 12


def test_a_long_chain_stays_within_a_kernels_limits(target):
    overlays = [cl.CLOverlay(np.ones((9, 9, 4), np.uint8), x) for x in range(300)]
    assert max(len(kernel.buffers) for kernel in plan(cl.Chain(tuple(overlays)), target).kernels) <= 8


def test_400_megapixels_fit_256_mebibytes(target):
    large = plan(BLUR | cl.CLResize((15000, 15000)) | cl.CLModulate(hue=90), target, (20000, 20000, 3))
    tiling = Tiler(large).tiling(large.spec.bounds, 256 << 20, 8)
    assert tiling.memory <= 256 << 20
    assert sum(tile.area.width * tile.area.height for tile in tiling.tiles) == 15000**2


def test_no_buffer_exceeds_the_largest_allocation(target):
    chain = plan(BLUR | BLUR, target._replace(max_allocation=1 << 18))
    tiles = Tiler(chain).tiling(chain.spec.bounds, 1 << 30, 0).tiles
    assert max(size for tile in tiles for size in tile.slot_bytes.values()) <= 1 << 18


def test_long_work_is_cut_into_short_launches(target):
    heavy = plan(cl.CLConvolve(np.eye(99) + 1), target._replace(doubles=False), (4000, 6000, 4), np.float32)
    launches = sum(len(tile.launches) for tile in Tiler(heavy).tiling(heavy.spec.bounds, 1 << 40, 0).tiles)
    assert 99 * 99 * 4000 * 6000 * 4 / launches <= 5e10


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        (np.uint8, {"-DCLQuantumType=uchar", "-DQuantumRange=255", "-DHDRI=0"}),
        (np.uint32, {"-DCLQuantumType=uint", "-DQuantumRange=4294967295", "-DDOUBLE=1"}),
        (np.float32, {"-DCLQuantumType=float", "-DHDRI=1"}),
    ],
)
def test_options_choose_the_quantum_of_one_source(target, dtype, options):
    assert options <= set(plan(BLUR, target, dtype=dtype).kernels[0].code.options)


@pytest.mark.parametrize("dtype", [np.uint32, np.int32, np.float64])
def test_wide_quanta_are_refused_without_doubles(target, dtype):
    with pytest.raises(cl.DeviceError, match="double arithmetic"):
        plan(BLUR, target._replace(doubles=False), dtype=dtype)


def test_a_heavy_snippet_is_launched_in_pieces(target):
    def launches(code, **values):
        planned = plan(cl.CLPointKernel(code, **values), target, (2000, 3000, 3))
        return sum(len(tile.launches) for tile in Tiler(planned).tiling(planned.spec.bounds, 1 << 30, 0).tiles)

    loop = "for (int i = 0; i < {}; i++) r = sin(r) + g;"
    assert launches(loop.format(3) + " // for (;;) 1000000") == 1
    assert launches(loop.format(100000)) > 100
    assert launches(loop.format("steps"), steps=100000) == launches(loop.format(100000))
    assert launches(f"for (int j = 0; j < 1000; j++) {{ b = 0; {loop.format(100)} }}") > 100
    assert launches(f"for (int j = 0; j < 100; j++) {{ b = 0; }} {loop.format(10)}") == 1


def test_work_is_long_only_if_a_signal_could_not_wait_for_it(target):
    def long_launches(trips):
        planned = plan(cl.CLPointKernel(f"for (int i = 0; i < {trips}; i++) r = sin(r);"), target, (200, 3000, 3))
        return [one.long for one in Tiler(planned).tiling(planned.spec.bounds, 1 << 30, 0).tiles[0].launches]

    assert long_launches(3) == [False]
    assert sum(long_launches(100000)) > len(long_launches(100000)) / 3


@pytest.mark.parametrize("workers", [0, 8])
@pytest.mark.parametrize("size", [(16, 16), (1, 1), (64, 64), (200, 200), (1000, 1000), (16000, 16), (16, 16000)])
@pytest.mark.parametrize("between", [cl.Chain(), BLUR, cl.CLNormalize()], ids=["alone", "a blur", "a histogram"])
def test_huge_intermediates_take_only_tiles(target, between, size, workers):
    swollen = plan(cl.CLResize((16000, 16000)) | between | cl.CLResize(size), target, (16, 16, 3))
    for one, _, _ in swollen.passes():
        tiling = Tiler(one).tiling(one.spec.bounds, 1 << 40, workers)
        assert tiling.memory <= tiling.workers * (64 << 20)
        assert all(stage.spec.width * stage.spec.height <= 16000 * 200 for stage in one.repeats)


def test_an_ordinary_chain_is_not_cut_up(target):
    target = target._replace(max_allocation=1 << 40)
    ordinary = plan(BLUR | cl.CLResize((9000, 9000)) | cl.CLResize((20, 20)), target, (6000, 6000, 3))
    assert not ordinary.repeats
    assert len(Tiler(ordinary).tiling(ordinary.spec.bounds, 1 << 40, 0).tiles) == 1


def test_a_drivers_launch_may_be_less_than_a_block(target):
    """Only the built-in device can be stopped within one."""
    driven = target._replace(schedule="strips", device=0, units=2)
    heavy = plan(cl.CLStatistic("mode", 101), driven, (64, 64, 3), np.float32)
    (tile,) = Tiler(heavy).tiling(heavy.spec.bounds, 1 << 30, 0).tiles
    assert len(tile.launches) >= 64 and all(launch.long for launch in tile.launches)


def test_new_values_share_a_template_and_a_shape(target):
    first, second = (plan(cl.CLCrop((x, 5, x + 90, 99)) | cl.CLGamma(x) | BLUR, target) for x in (2, 7))
    assert first.template is second.template
    assert first.shape() == second.shape() != plan(cl.CLCrop((2, 5, 93, 99)) | cl.CLGamma(2) | BLUR, target).shape()
    assert first.kernels[0].packed({}).direct != second.kernels[0].packed({}).direct


def test_planning_with_an_overlay_opens_no_device(target, monkeypatch):
    monkeypatch.setattr(cl.Device, "open", lambda _: pytest.fail("a device was opened"))
    first, second = (plan(cl.CLOverlay(np.ones((n, 9, 4), np.uint8)), target._replace(device=0)) for n in (5, 8))
    assert first.template is second.template
