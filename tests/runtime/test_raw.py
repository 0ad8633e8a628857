import runpy
from pathlib import Path

import numpy as np
import pytest

from conftest import opencl_device
from magickcl.errors import OutOfDeviceMemory
from magickcl.runtime.compile_log import describe_errors
from magickcl.runtime.devices import use
from magickcl.runtime.raw import InOut, Local, Out, run_kernel
from tests.devices import current

SOURCE = """
kernel void scale(global const float *x, float3 k, uchar n, local float *spare, global float *y) {
    size_t i = get_global_id(0);
    y[i] += x[i] * k.z + n;
}
kernel void triples(global float3 *x) { x[0] = 0; }
"""
X = np.arange(8, dtype=np.float32)


@pytest.fixture(autouse=True)
def _with_a_driver():
    with use(opencl_device()):
        yield


def scale(y, *, name="scale", size=8, x=X, k=(0, 0, 2), n=1, spare=None, **options):
    run_kernel(SOURCE, name, size, x, k, n, spare or Local(4), y, **options)


def test_out_starts_from_zero_and_inout_from_the_array():
    y = np.full(8, 100, np.float32)
    scale(InOut(y))
    assert np.array_equal(y, 2 * X + 101)
    scale(Out(y), size=4)
    assert y.tolist() == [1, 3, 5, 7, 0, 0, 0, 0]


def test_any_strides_and_byte_order():
    whole = np.zeros(16, ">f4")
    scale(Out(whole[::2]), x=X.astype(">f4")[::-1])
    assert np.array_equal(whole[::2], 2 * X[::-1] + 1)
    assert not whole[1::2].any()


def test_no_work_items():
    y = np.ones(8, np.float32)
    scale(InOut(y), size=0, x=X[:0])
    assert y.all()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"name": "scal"}, ValueError, "It has: .*scale"),
        ({"x": X.astype(float)}, TypeError, "'x' .* float32, not float64"),
        ({"x": [1.0]}, TypeError, "NumPy array"),
        ({"k": 2}, TypeError, "3 numbers"),
        ({"k": (0, 0, 1e300)}, ValueError, "can't hold"),
        ({"n": 256}, ValueError, "can't hold 256"),
        ({"n": 1.5}, TypeError, "whole number"),
        ({"spare": 16}, TypeError, r"Local\(nbytes\)"),
        ({"spare": Local(1 << 30)}, ValueError, "local memory"),
        ({"size": -1}, ValueError, "global_size"),
        ({"size": 8.0}, TypeError, "global_size"),
        ({"size": (10**9, 10**9)}, ValueError, "too large"),
        ({"local_size": 3}, ValueError, "multiple"),
        ({"size": 1 << 20, "local_size": 1 << 20}, ValueError, "work-items"),
    ],
)
def test_bad_arguments_change_nothing(options, error, message):
    y = np.ones(8, np.float32)
    with pytest.raises(error, match=message):
        scale(Out(y), **options)
    assert y.all()


def test_common_slips():
    with pytest.raises(ValueError, match=r"Out\(\)"):
        scale(X.copy())
    with pytest.raises(ValueError, match="writable"):
        Out(np.broadcast_to(X, (2, 8)))
    with pytest.raises(TypeError, match=r"triples\(x\) takes 1 arguments, not 0"):
        run_kernel(SOURCE, "triples", 1)
    with pytest.raises(ValueError, match="pad the last axis"):
        run_kernel(SOURCE, "triples", 4, Out(np.empty((4, 3), np.float32)))


def test_the_memory_budget_holds():
    with use(current().restricted(memory=32)), pytest.raises(OutOfDeviceMemory, match="64 bytes"):
        scale(Out(X.copy()))


def test_a_compile_error_shows_the_users_line():
    source = "kernel void f(global int *x) {\n    x[0] = missing;\n}"
    with pytest.raises(ValueError, match=r"line 2: .*missing.*\n +x\[0\] = missing;"):
        run_kernel(source, "f", 1, Out(np.empty(1, np.int32)))


@pytest.mark.parametrize("entry", ["error: mine:2:1: bad", "mine:2:1: error: bad", "mine(2): error: bad"])
def test_each_compilers_log(entry):
    log = f"warning: mine:1:1: unused\nerror: undermine:1:1: not ours\n{entry}"
    assert describe_errors(log, {"mine": "a\nb"}).startswith("mine, line 2: bad\n    b")
    assert describe_errors(log, {"other": "a"}) is None


def test_a_compiler_that_ignores_line_marks():
    program = 'ours\n#line 1 "mine"\na\nb\n#line 1 "magickcl"\nours'
    log = "<kernel>:1:1: error: before\n<kernel>:4:1: error: bad\n<kernel>:6:1: error: after"
    assert describe_errors(log, {"mine": "a\nb"}, program) == "mine, line 2: bad\n    b\n    ^"


def test_the_example():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "raw_kernels.py"))
    random = np.random.default_rng(0)
    bodies, velocities = random.random((45, 4), np.float32), random.random((45, 3), np.float32)

    def pull(points):
        apart = bodies[:, :3].astype(float) - points[..., None, :]
        return (apart * bodies[:, 3:] / ((apart**2).sum(-1, keepdims=True) + 0.05**2) ** 1.5).sum(-2)

    assert np.allclose(example["vector_lengths"](velocities), np.linalg.norm(velocities, axis=1))

    expected = velocities + 0.01 * pull(bodies[:, :3])
    moved = example["nbody_step"](bodies, velocities, 0.01)
    assert np.allclose(velocities, expected, atol=1e-5)
    assert np.allclose(moved, np.hstack([bodies[:, :3] + 0.01 * expected, bodies[:, 3:]]), atol=1e-6)

    y, x = (np.mgrid[:6, :6] + 0.5) / 6
    strength = np.linalg.norm(pull(np.stack([x, y, 0 * x], axis=-1)), axis=-1)
    assert np.allclose(example["gravity_grid"](bodies, 6), strength, rtol=1e-4)
