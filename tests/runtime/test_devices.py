import pickle
from concurrent import futures
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from conftest import opencl_device
from magickcl.engine.source import Code
from magickcl.errors import DeviceError, OutOfDeviceMemory
from magickcl.runtime import interface
from magickcl.runtime.devices import built_in, devices, use
from magickcl.runtime.native.context import NativeContext
from magickcl.runtime.native.processor import chosen_instruction_set
from magickcl.runtime.settings import memory_limit, thread_limit
from tests.devices import current

SOURCE = "kernel void run(global int *x) { x[0] = VALUE; }"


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
        thread_limit.__wrapped__()


def test_an_instruction_set_that_the_processor_lacks_is_refused(monkeypatch):
    monkeypatch.setenv("MAGICKCL_ISA", "mmx")
    with pytest.raises(ValueError, match="MAGICKCL_ISA must be one that this processor has"):
        chosen_instruction_set()


def test_the_built_in_device_is_the_cpu_and_comes_before_other_runtimes():
    with use("cpu") as device:
        assert device == built_in() == next(one for one in devices() if one.kind != "gpu")


def test_builds_are_counted_and_the_least_recently_used_is_unloaded(monkeypatch):
    monkeypatch.setattr(interface, "MAX_PROGRAMS", 2)
    context, counts, files = NativeContext(built_in().target.isa), [], {}
    for value in (1, 2, 1, 3, 1, 2):
        code = Code(SOURCE, (f"-DVALUE={value}",))
        files[value] = context.programs([code])[code].library.functions._name
        counts.append(context.builds)
    assert counts == [1, 2, 2, 3, 3, 4]
    loaded = Path("/proc/self/maps").read_text()
    assert [file in loaded for file in files.values()] == [True, True, False]


@pytest.mark.parametrize("device", [built_in, opencl_device])
def test_a_build_is_silent_and_a_failed_one_gives_its_log(device):
    context, code = device().open(), Code("#warning careful\n" + SOURCE, ("-DVALUE=1",))
    assert context.programs([code])[code]
    with pytest.raises(DeviceError, match="VALUE"):
        context.programs([Code(SOURCE)])


def test_a_drivers_errors_become_ours():
    context, code = opencl_device().open(), Code(SOURCE, ("-DVALUE=1",))
    program = context.programs([code])[code]
    with pytest.raises(DeviceError, match="INVALID_KERNEL_NAME") as caught, context.busy, context.busy:
        program.kernel("g")
    assert type(caught.value) is DeviceError


@pytest.mark.parametrize("device", [built_in, opencl_device])
def test_running_out_of_memory(device):
    context = device().open()
    with pytest.raises(OutOfDeviceMemory, match="MAGICKCL_MEMORY"), context.busy:
        context.allocate_host(1 << 50)
