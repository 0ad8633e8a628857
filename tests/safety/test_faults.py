"""A fault raises, damages nothing, and leaves the next call working."""

import itertools
from contextlib import contextmanager

import numpy as np
import pyopencl as cl
import pytest

import magickcl
from magickcl.errors import OutOfDeviceMemory
from magickcl.runtime import streams
from magickcl.runtime.memory import Pool, results
from magickcl.runtime.native import context as native
from magickcl.runtime.opencl import context as opencl
from tests.devices import current
from tests.images import noise
from tests.safety.scenes import KINDS, LARGE, SMALL, budget_for, image_of, is_smoothed, levels_of, smoothing, works

STEPS = {
    "build": [(native.NativeContext, "programs"), (opencl.OpenCLContext, "programs")],
    "allocation": [(Pool, "take")],
    "launch": [(native._Queue, "launch"), (cl, "enqueue_nd_range_kernel")],
}


def error_for(step, code):
    """As the back end in use would raise it."""
    if step == "build" or current().target.device is None:
        out_of_memory = code != cl.status_code.INVALID_VALUE
        return OutOfDeviceMemory("injected: MAGICKCL_MEMORY") if out_of_memory else magickcl.DeviceError("injected")
    return MemoryError() if code is MemoryError else cl.RuntimeError(cl._cl._ErrorRecord("a call", code, "injected"))


@contextmanager
def failing(step, when, code=cl.status_code.INVALID_VALUE):
    """The step fails whenever `when(its arguments)` is true. Yields the list of failures."""
    failures, error = [], error_for(step, code)

    def faulty(real):
        def call(*arguments):
            if arguments[0] is not results and when(*arguments):  # the result itself is not the device's memory
                failures.append(step)
                raise error
            return real(*arguments)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in STEPS[step]:
            patch.setattr(owner, name, faulty(getattr(owner, name)))
        yield failures


def nth(number):
    calls = itertools.count()
    return lambda *_: next(calls) == number


@pytest.fixture(autouse=True)
def _fresh_queues(monkeypatch):
    """So that kernels are looked up and buffers taken, whatever ran before."""
    monkeypatch.setattr(streams, "_resources", {})


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_failed_step_raises_and_the_next_call_works(schedule, kind, step):
    array = noise(*LARGE)
    image = image_of(kind, array)
    # Two steps need a buffer between them, even where a CPU works on the array itself.
    operation = smoothing() | smoothing() if step == "allocation" else smoothing()
    with budget_for(kind, LARGE):
        with failing(step, nth(0)), pytest.raises(magickcl.DeviceError, match="injected"):
            operation.apply(image)
        assert is_smoothed(smoothing().apply(image), array)


def test_a_failure_in_a_kept_tile(schedule):
    assert all(works(seed) for seed in range(3))
    with failing("launch", nth(0)), pytest.raises(magickcl.DeviceError):
        works(3)
    assert all(works(seed) for seed in range(4, 7))


@pytest.mark.wand
@pytest.mark.parametrize("step", ["allocation", "launch"])
def test_a_wand_image_is_untouched_whichever_tile_fails(schedule, step):
    from magickcl.wand import convolve

    array = noise(*LARGE)
    image = image_of("wand", array)
    before = image.signature
    with budget_for("wand", LARGE):
        for number in itertools.count():
            with failing(step, nth(number)) as failures:
                try:
                    convolve(image, smoothing().mask)
                    break
                except magickcl.DeviceError:
                    assert image.signature == before
    assert not failures
    assert number > 3 or (step, schedule.target.schedule) == ("allocation", "strips")
    assert is_smoothed(image, array)


@pytest.mark.parametrize("code", [cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE, MemoryError], ids=["driver", "host"])
@pytest.mark.parametrize("thumbnail", [False, True])
def test_running_out_of_memory_retries_with_smaller_tiles(schedule, thumbnail, code):
    operation, image = magickcl.CLResize((40, 30)) if thumbnail else smoothing(), image_of("pillow", noise(*LARGE))
    image = image if schedule.target.schedule == "tiles" else np.asfortranarray(image)  # which a CPU must copy
    with failing("allocation", lambda pool, size, *_: size > 100_000, code) as failures:
        result = operation.apply(image)
    assert failures
    np.testing.assert_array_equal(result, operation.apply(image))


def test_a_device_with_no_memory_at_all_names_the_remedy(schedule):
    full = failing("launch", lambda *_: True, cl.status_code.OUT_OF_RESOURCES)
    with full, pytest.raises(magickcl.DeviceError, match="MAGICKCL_MEMORY"):
        works()
    assert works()


def test_a_retry_within_map_does_not_read_a_refilled_buffer(schedule):
    arrays, buffer = [noise(*LARGE, seed=seed) for seed in range(4)], noise(*LARGE)

    def refilled():
        for array in arrays:
            buffer[...] = array
            yield buffer

    with failing("launch", nth(0), cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE) as failures:
        assert list(map(is_smoothed, smoothing().map(refilled()), arrays)) == [True] * 4
    assert failures


def test_a_real_build_failure_quotes_the_code():
    array = noise(*SMALL)
    with pytest.raises((ValueError, magickcl.DeviceError), match="no_such_function"):
        magickcl.CLPointKernel("r = no_such_function(g) +;").apply(array)
    assert is_smoothed(levels_of(smoothing().apply(array)), array)
