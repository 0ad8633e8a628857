"""Threads that share filters, and interpreters that exit under them."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import magickcl
from tests.images import noise
from tests.safety.scenes import KINDS, LARGE, SMALL, budget_for, smoothing, works


@pytest.fixture
def eight_threads(schedule):
    """Runs `work(number)` in eight threads that start together and switch as often as Python can."""
    start = threading.Barrier(8)

    def run(work):
        def one(number):
            with magickcl.use(schedule):
                start.wait()
                return work(number)

        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(one, range(8)))

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield run
    sys.setswitchinterval(usual)


@pytest.mark.parametrize(("size", "calls"), [(SMALL, 25), (LARGE, 2)], ids=["kept", "tiled"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_thread_gets_its_own_result(eight_threads, kind, size, calls):
    shared = smoothing()

    def work(number):
        with budget_for(kind, size):
            return all(works(100 * number + call, kind, size, shared) for call in range(calls))

    assert eight_threads(work) == [True] * 8


def test_threads_do_not_share_histograms(eight_threads):
    shared, images = magickcl.CLNormalize(), [noise(*SMALL) // (number + 1) for number in range(8)]
    results = eight_threads(lambda number: [shared.apply(images[number]) for _ in range(10)])
    for image, found in zip(images, results, strict=True):
        np.testing.assert_array_equal(found, [shared.apply(image)] * 10)


def test_eight_threads_race_to_the_first_use(machine):
    script = """
    from concurrent.futures import ThreadPoolExecutor
    start = threading.Barrier(8)
    def work(seed):
        start.wait()
        return works(seed)
    with ThreadPoolExecutor(8) as pool:
        print(all(pool.map(work, range(8))), current().open().builds)
    """
    assert machine.run(script) == "True 1"


def test_the_gil_is_free_while_a_filter_runs(machine):
    script = """
    slow, array = magickcl.CLConvolve(np.random.default_rng(0).random((9, 9))), noise(2000, 2000, 1, np.float64)
    slow.apply(array)
    shares = []
    for _ in range(3):
        thread = threading.Thread(target=slow.apply, args=[array])
        ticks = [time.monotonic()]
        thread.start()
        ticks.append(time.monotonic())
        while thread.is_alive():
            time.sleep(0.0005)
            ticks.append(time.monotonic())
        shares.append(np.diff(ticks).max() / (ticks[-1] - ticks[0]))
    print(min(shares))
    """
    assert float(machine.run(script)) < 0.5


def test_exit_with_work_in_flight(machine, schedule_name):
    script = f"""
    import itertools
    use_schedule({schedule_name!r})
    use(current().restricted(memory=TIGHT))
    array, running = noise(*LARGE), threading.Barrier(4)
    def forever(kind):
        image = image_of(kind, array)
        smoothing().apply(image)
        running.wait()
        while True:
            smoothing().apply(image)
    for kind in ("numpy", "pillow", "resident"):
        threading.Thread(target=forever, args=[kind], daemon=True).start()
    running.wait()
    half_consumed = smoothing().map(itertools.repeat(array))
    kept = next(half_consumed)
    never_waited_for = smoothing().apply(magickcl.upload(array))
    print(is_smoothed(kept, array))
    """
    assert machine.run(script) == "True"


def test_exit_while_a_daemon_thread_holds_the_pool_of_a_live_result(machine):
    script = """
    from magickcl.runtime.memory import results
    kept = smoothing().apply(noise(*LARGE))
    threading.Thread(target=results.lock.acquire, daemon=True).start()
    time.sleep(0.05)
    """
    assert machine.run(script) == ""


def test_a_small_thread_stack(machine):
    script = """
    threading.stack_size(64 << 10)
    def work():
        with budget_for("pillow", LARGE):
            print(works(), works(0, "pillow", LARGE))
        unbuilt = magickcl.CLPointKernel(f"r = {time.time_ns()}.0f * 0;")
        print(not unbuilt.apply(noise(*SMALL))[..., 0].any())
    threading.Thread(target=work).start()
    """
    assert machine.run(script).split() == ["True"] * 3
