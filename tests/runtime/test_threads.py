"""Threads, interrupts and interpreter exit."""

import multiprocessing
import os

import pytest

from magickcl.runtime.loader import driver_environment


def test_eight_threads_start_together_and_share_one_build(warm):
    script = """
    from concurrent.futures import ThreadPoolExecutor
    with ThreadPoolExecutor(8) as pool:
        print(all(pool.map(add, range(400))), current().open().builds)
    """
    assert warm.run(script) == "True 1"


def test_the_gil_is_free_while_a_kernel_runs(warm):
    script = """
    add()
    thread = threading.Thread(target=add, kwargs={"rounds": 20_000_000})
    ticks = [time.monotonic()]
    thread.start()
    while thread.is_alive():
        time.sleep(0.001)
        ticks.append(time.monotonic())
    print(np.diff(ticks).max() / (ticks[-1] - ticks[0]))
    """
    assert float(warm.run(script)) < 0.7


def test_exit_while_daemon_threads_build_and_launch(warm):
    script = """
    def work(**options):
        while True:
            add(**options)
    add()
    for options in ({"fresh": True}, {"rounds": 1000}, {}):
        threading.Thread(target=work, kwargs=options, daemon=True).start()
    time.sleep(0.1)
    """
    assert warm.run(script) == ""


def test_exit_waits_for_a_holder_and_for_queued_work(warm):
    script = """
    import pyopencl as cl
    context, held = current().open(), threading.Event()
    def work():
        with context.busy:
            held.set()
            time.sleep(0.2)
            kernel = cl.Kernel(context.build('kernel void f(int x) { printf("%d", x); }'), "f")
            kernel.set_arg(0, np.int32(7))
            cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
    queue = context.new_queue()
    threading.Thread(target=work, daemon=True).start()
    held.wait()
    """
    assert warm.run(script) == "7"


def test_an_earlier_exit_handler_can_still_wait_for_a_thread(warm):
    late = warm.folder / "late"
    late.mkdir()
    (late / "sitecustomize.py").write_text(
        "import atexit, sys\nmain = sys.modules['__main__']\n"
        "atexit.register(lambda: hasattr(main, 'last_work') and main.last_work())\n"
    )
    script = """
    asked = threading.Event()
    thread = threading.Thread(target=lambda: asked.wait() and print(add()), daemon=True)
    thread.start()
    add()
    def last_work():
        asked.set()
        thread.join()
    """
    assert warm.run(script, PYTHONPATH=f"{late}{os.pathsep}{warm.environment['PYTHONPATH']}") == "True"


def test_ctrl_c_raises_and_the_next_call_works(warm):
    script = """
    import signal
    signal.signal(signal.SIGINT, signal.default_int_handler)
    add()
    for options in ({"fresh": True}, {"rounds": 1_000_000}):
        try:
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            while True:
                add(**options)
        except KeyboardInterrupt:
            print(add())
    """
    assert warm.run(script).split() == ["True", "True"]


def test_the_thread_limit_follows_affinity_unless_set(warm):
    script = """
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    print(add(), current().target.units, current().open().cl_device.max_compute_units)
    """
    assert warm.run(script) == "True 1 1"
    assert warm.run(script, MAGICKCL_THREADS="3") == "True 3 3"


@pytest.mark.parametrize(
    ("cores", "variables", "bound"),
    [
        ({0, 1, 2}, {}, True),
        ({1, 2, 3}, {}, False),
        ({0, 1, 2}, {"MAGICKCL_THREADS": "2"}, False),
        ({0, 1, 2}, {"POCL_MAX_PTHREAD_COUNT": "4"}, False),
        ({0, 1, 2}, {"POCL_AFFINITY": "0"}, False),
    ],
)
def test_threads_are_bound_only_if_every_core_of_ours_gets_one(monkeypatch, cores, variables, bound):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: cores, raising=False)
    for name in ("MAGICKCL_THREADS", "POCL_MAX_PTHREAD_COUNT", "POCL_AFFINITY"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert ("POCL_AFFINITY" in driver_environment()) == bound
    monkeypatch.setattr(multiprocessing, "parent_process", object)
    assert "POCL_AFFINITY" not in driver_environment()
