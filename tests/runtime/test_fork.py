"""A child computes, or raises with the remedy. It never hangs."""

import pytest

IN_CHILD = """
def in_child(work):
    sys.stdout.flush()
    if (child := os.fork()) == 0:
        print(work())
        sys.exit()  # a whole shutdown, which lets go of everything inherited
    assert os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_pools_before_and_after_first_use(warm, method):
    script = f"""
    import multiprocessing
    if __name__ == "__main__":
        for _ in range(2):
            with multiprocessing.get_context({method!r}).Pool(2) as pool:
                print(*pool.map(add, [1, 2]), add())
    """
    assert warm.run(script).split() == ["True"] * 6


def test_fork_while_other_threads_build_and_launch(warm):
    script = """
stop = threading.Event()
def work(**options):
    while not stop.is_set():
        assert add(**options)
threads = [threading.Thread(target=work, kwargs=one) for one in ({"fresh": True}, {"rounds": 100_000})]
for thread in threads:
    thread.start()
for _ in range(3):
    time.sleep(0.05)
    in_child(add)
stop.set()
"""
    assert warm.run(IN_CHILD + script).split() == ["True"] * 3


def test_a_child_keeps_its_choice_and_can_use_threads_and_fork_again(warm):
    script = """
from concurrent.futures import ThreadPoolExecutor
use(current().restricted(doubles=False))
add()
def child():
    with ThreadPoolExecutor(4) as pool:
        right = all(pool.map(add, range(200)))
    in_child(add)
    return right and not current().target.doubles
in_child(child)
"""
    assert warm.run(IN_CHILD + script).split() == ["True"] * 2


def test_the_parents_context_is_refused(warm):
    script = """
context = current().open()
def child():
    assert current().open() is not context
    try:
        with context.busy:
            pass
    except DeviceError as error:
        return error
in_child(child)
"""
    assert "can't be used after a fork" in warm.run(IN_CHILD + script)


def test_a_device_that_does_not_survive_fork_names_the_remedy(warm):
    script = "add(); in_child(outcome); use(current()); in_child(outcome); print(add())"
    output = warm.run(IN_CHILD + script, POCL_DEVICES="pthread")
    assert output.count('"spawn"') == 2
    assert output.endswith("True")


def test_a_parent_that_used_pyopencl_itself(warm):
    script = """
import pyopencl
for platform in pyopencl.get_platforms():
    platform.get_devices()
in_child(outcome)
print(add())
"""
    output = warm.run(IN_CHILD + script, POCL_CACHE_DIR=str(warm.cache.parent))
    assert '"spawn"' in output
    assert output.endswith("True")


def test_a_call_that_never_ends_does_not_hang_the_fork(warm):
    script = """
from magickcl.runtime import gate
gate._PATIENCE_SECONDS = 0.1
held, release = threading.Event(), threading.Event()
def hold():
    with current().open().busy:
        held.set()
        release.wait()
threading.Thread(target=hold).start()
held.wait()
in_child(outcome)
release.set()
"""
    assert "forked in the middle of an OpenCL call" in warm.run(IN_CHILD + script)
