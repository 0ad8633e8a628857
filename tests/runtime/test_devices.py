import linecache
import pickle
from concurrent import futures
from concurrent.futures import ThreadPoolExecutor

import pyopencl as cl
import pytest

from conftest import device_for
from magickcl.errors import DeviceError, OutOfDeviceMemory
from magickcl.runtime import context as context_module
from magickcl.runtime.devices import current, devices, use
from magickcl.runtime.settings import memory_limit, thread_limit

SOURCE = "kernel void f(global int *x) { x[0] = VALUE; }"


@pytest.fixture(autouse=True)
def _no_choice(monkeypatch):
    monkeypatch.delenv("MAGICKCL_MEMORY", raising=False)
    yield
    use(None)


def in_another_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def test_a_restricted_twin_shares_the_context():
    device = current()
    twin = device.restricted(doubles=False, memory=1 << 20)
    assert device in devices()
    assert len({device, twin, pickle.loads(pickle.dumps(twin))}) == 2
    assert twin.open() is device.open()
    assert (twin.target.doubles, twin.target.memory) == (False, 1 << 20)


@pytest.mark.parametrize("keep_result", [False, True])
def test_a_plain_call_chooses_for_every_thread(keep_result):
    twin = current().restricted(memory=123)
    result = use(twin)
    if not keep_result:
        del result
    assert current() == in_another_thread(current) == twin


def test_a_block_is_private_to_its_thread_and_is_undone():
    usual = current()
    outer, inner = usual.restricted(memory=1), usual.restricted(memory=2)
    with use(outer):
        with pytest.raises(KeyError), use(inner):
            assert (current(), in_another_thread(current)) == (inner, usual)
            raise KeyError
        assert current() == outer
    assert current() == usual


def test_other_threads_do_not_see_a_block_that_is_about_to_be_entered():
    usual = current()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(current).result()
        block = use(usual.restricted(memory=1))
        seen = pool.submit(current)
        with pytest.raises(futures.TimeoutError):
            seen.result(timeout=0.01)
        with block:
            assert seen.result() == usual


def test_a_name_chooses_and_never_falls_back(monkeypatch):
    device = current()
    with use(str(device).upper()):
        assert current() == device
    monkeypatch.setenv("MAGICKCL_DEVICE", "abacus")
    with pytest.raises(DeviceError, match=r"matches 'abacus'\. This machine has: "):
        current()
    monkeypatch.setenv("MAGICKCL_DEVICE", f" {device.kind.upper()}")
    assert current().kind == device.kind
    with pytest.raises(TypeError, match="not int"):
        use(0)


def test_the_memory_variable_caps_the_budget_whenever_it_changes(monkeypatch):
    small = current().restricted(memory=1000)
    monkeypatch.setenv("MAGICKCL_MEMORY", "16MiB")
    assert current().target.memory == 16 << 20
    with use(small):
        assert current() == small


@pytest.mark.parametrize(("text", "size"), [("1000", 1000), (" 1.5 gib ", 3 << 29), ("2MB", 2_000_000)])
def test_sizes(text, size):
    assert memory_limit(text) == size


@pytest.mark.parametrize("text", ["0", "-1", "lots", "1,5GiB", "9" * 400])
def test_bad_limits_name_their_variable(text, monkeypatch):
    with pytest.raises(ValueError, match="MAGICKCL_MEMORY"):
        memory_limit(text)
    monkeypatch.setenv("MAGICKCL_THREADS", text)
    with pytest.raises(ValueError, match="MAGICKCL_THREADS"):
        thread_limit()


def test_builds_are_counted_and_the_least_recently_used_is_dropped(monkeypatch):
    monkeypatch.setattr(context_module, "MOST_PROGRAMS", 2)
    context = context_module.Context(current().open().cl_device)
    counts = []
    with context.busy:
        for value in (1, 2, 1, 3, 1, 2):
            context.build(SOURCE, (f"-DVALUE={value}",))
            counts.append(context.builds)
    assert counts == [1, 2, 2, 3, 3, 4]


def test_a_build_is_silent_and_a_failed_one_gives_its_log():
    context = current().open()
    with context.busy:
        assert context.build("#warning careful\n" + SOURCE, ("-DVALUE=1",)).num_kernels == 1
        with pytest.raises(DeviceError, match="VALUE"):
            context.build(SOURCE, ())


def test_kernel_objects_leave_nothing_behind():
    context = current().open()
    with context.busy:
        program = context.build(SOURCE, ("-DVALUE=1",))
        cl.Kernel(program, "f")
        before = len(linecache.cache)
        for _ in range(20):
            cl.Kernel(program, "f")
    assert len(linecache.cache) == before


def test_busy_translates_errors():
    context = device_for("strips").open()  # a GPU may put off allocating
    with pytest.raises(OutOfDeviceMemory), context.busy, context.busy:
        cl.Buffer(context.cl, cl.mem_flags.READ_WRITE, 1 << 50)
    with pytest.raises(DeviceError, match="INVALID_KERNEL_NAME") as caught, context.busy:
        cl.Kernel(context.build(SOURCE, ("-DVALUE=1",)), "g")
    assert type(caught.value) is DeviceError
