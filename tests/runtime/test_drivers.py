"""How drivers' devices are described, ranked, tried and reported."""

import importlib.util
import json
import math
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyopencl as cl
import pytest

import magickcl
from conftest import opencl_device
from magickcl import trial
from magickcl.cli import doctor
from magickcl.engine.source import Code
from magickcl.errors import BuildError, DeviceError, OutOfDeviceMemory
from magickcl.runtime import cache, remedies
from magickcl.runtime.executor import Run
from magickcl.runtime.opencl import building, child, discovery, findings, loader, verdicts
from magickcl.runtime.opencl.findings import Verdict
from magickcl.runtime.opencl.survey import describe
from magickcl.runtime.workers import Cancellation, Cancelled
from tests.machine import Machine, has_ended, wait_for

CPU = cl.device_type.CPU
WORKS = Verdict("", math.inf)


def handle(name="Card", platform="Maker", version="OpenCL 3.0", **facts):
    """Stands in for a pyopencl device."""
    facts.setdefault("vendor", platform)
    usual = {
        "type": cl.device_type.GPU,
        "driver_version": "1.0",
        "host_unified_memory": False,
        "extensions": "cl_khr_fp64",
        "global_mem_size": 8 << 30,
        "max_mem_alloc_size": 2 << 30,
        "local_mem_size": 32 << 10,
        "max_compute_units": 8,
        "max_work_group_size": 256,
        "max_work_item_sizes": [256, 256, 64],
    }
    return SimpleNamespace(name=name, platform=SimpleNamespace(name=platform, version=version), **usual | facts)


def pocl(release):
    return handle(f"pocl {release}", "Portable Computing Language", f"OpenCL 3.0 PoCL {release} Linux", type=CPU)


@pytest.fixture
def forgetful(monkeypatch, tmp_path):
    """No verdict is known, and new ones reach no other test."""
    monkeypatch.setattr(cache, "_places", lambda: [(tmp_path / "cache", 0o700)])
    monkeypatch.setattr(verdicts, "_known", {})


@pytest.fixture
def trials(monkeypatch, forgetful):
    """The verdicts that trials are yet to give."""
    pending = []
    monkeypatch.setattr(child, "try_in_child", lambda *_: pending.pop(0))
    return pending


def in_a_new_process(candidate, **options):
    verdicts._known.clear()
    return verdicts.fault(candidate, **options)


@pytest.fixture(scope="module")
def real():
    device = opencl_device()
    return discovery.candidate_for(device)._replace(device=device)


def trial_that_runs(statement):
    """A start for the child, in which the statement takes the place of the checks."""
    return (
        "import os, sys, time; sys.path[:] = sys.argv[2:]\n"
        "from magickcl.errors import *\n"
        "from magickcl import trial\n"
        f"def run(device, context, announce): announce('testing'); {statement}\n"
        f"trial.run_trial = run\n{child._START}"
    )


def hang(folder):
    return f"open({str(folder / 'pid')!r}, 'w').write(str(os.getpid())); time.sleep(60)"


def hung_child(folder):
    return int(wait_for(lambda: (folder / "pid").exists() and (folder / "pid").read_text()))


def test_ranking():
    best_first = [
        handle("large", global_mem_size=16 << 30),
        handle("small"),
        handle("integrated", host_unified_memory=True, global_mem_size=32 << 30),
        handle("layered", "OpenCLOn12", global_mem_size=64 << 30),
        pocl("7.1"),
        pocl("3.0"),
        handle("intel", "Intel(R) OpenCL", type=CPU),
        handle("Microsoft Basic Render Driver", "OpenCLOn12", global_mem_size=64 << 30),
        handle("simulator", type=cl.device_type.ALL),
    ]
    ranked = sorted(map(describe, reversed(best_first)), key=lambda one: one.rank)
    assert [one.device.name for one in ranked] == [one.name for one in best_first]


@pytest.mark.parametrize(
    ("device", "kind", "schedule"),
    [
        (pocl("7.1"), "cpu", "strips"),
        (handle("Neighbourhood", "Intel(R) OpenCL", type=CPU), "cpu", "strips"),
        (handle("Iris", "Intel(R) OpenCL Graphics"), "gpu", "tiles"),
        (handle("llvmpipe (LLVM 19.1.7, 256 bits)", "rusticl", type=CPU), "cpu", "tiles"),
        (handle("Microsoft Basic Render Driver", "OpenCLOn12"), "cpu", "tiles"),
    ],
)
def test_only_known_runtimes_get_the_cpu_schedule(device, kind, schedule):
    found = describe(device).device
    assert (found.kind, found.target.schedule, found.target.works_in_place) == (kind, schedule, schedule == "strips")


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        ({"max_work_group_size": 16}, "at most 16"),
        ({"max_work_item_sizes": [1024, 1, 1]}, "at most 1,"),
        ({"local_mem_size": 16384}, "16384 bytes of local memory"),
    ],
)
def test_a_device_that_is_too_small_needs_no_trial(trials, facts, reason):
    assert reason in verdicts.fault(describe(handle(**facts)))


def test_a_kernel_that_is_allowed_too_few_work_items(monkeypatch):
    device = opencl_device().restricted(schedule="tiles", max_group=256)
    operation, image = magickcl.CLPointKernel("r = b + 0 * g;"), np.arange(3, dtype=np.uint8).reshape(1, 1, 3)
    monkeypatch.setattr(cl.Kernel, "get_work_group_info", lambda *_: 64)
    for _ in range(2):
        with magickcl.use(device), pytest.raises(DeviceError, match=r"needs 128\. .*restricted\(max_group=64\)"):
            operation.apply(image)
    with magickcl.use(device.restricted(max_group=64)):
        assert operation.apply(image).tolist() == [[[2, 1, 2]]]


@pytest.mark.parametrize("schedule_name", ["strips", "tiles"])
def test_the_trial_reaches_the_kernels_that_drivers_fail_on(real, schedule_name):
    with magickcl.use(real.device.restricted(schedule=schedule_name, overrides=("fourier",))):
        steps = "".join(check.operation.explain(check.image) for check in trial._checks())
    assert all(name in steps for name in ("> kernel_", "maths", "convolve_by_fourier", "sweep_", "by_histogram"))


@pytest.mark.parametrize("spoiled", range(5))
def test_one_wrong_bit_fails_the_trial(monkeypatch, real, spoiled):
    results, to_host = [], Run.to_host

    def faulty(*arguments):
        results.append(to_host(*arguments))
        results[-1][4, 20] ^= 2 * (len(results) > spoiled)
        return results[-1]

    monkeypatch.setattr(Run, "to_host", faulty)
    reason = f"it gave wrong pixels for {trial._checks()[spoiled].name}"
    assert findings.try_here(real.device.target.device) == (reason, 3600)


@pytest.mark.parametrize(
    ("error", "reason", "seconds"),
    [
        (OutOfDeviceMemory("full"), "it had no free memory", 0),
        (DeviceError("lost"), "its trial failed: lost", 0),
        (BuildError("", "on X:\nerror: bad\nmore", ""), "it can't build our kernels: error: bad", 3600),
        (BuildError("", "error: unknown target CPU 'generic'", ""), "its compiler is too old", math.inf),
        (BuildError("", "error: No space left on device", ""), "the disk had no room", 0),
        (BuildError("", "Final linking of kernel run failed.", ""), "it can't link kernels. Run: ", 0),
    ],
)
def test_reasons(monkeypatch, real, error, reason, seconds):
    def fail(*_):
        raise error

    monkeypatch.setattr(trial, "run_trial", fail)
    verdict = findings.try_here(real.device.target.device)
    assert verdict.fault.startswith(reason) and verdict.seconds == seconds
    monkeypatch.setattr(discovery, "open_untried", fail)
    verdict = findings.try_here(real.device.target.device)
    assert "may be busy" in verdict.fault and verdict.seconds == 0


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("print('oops', flush=True); os.abort()", ("its driver crashed (SIGABRT) while testing: oops", 3600)),
        ("os.kill(os.getpid(), 9)", ("its driver crashed (SIGKILL) while testing", 0)),
        ("raise trial.WrongPixels('a test')", ("it gave wrong pixels for a test", 3600)),
        (
            "print('error: Error waiting for child process', flush=True); raise trial.WrongPixels('a test')",
            ("it can't run its linker while this process ignores SIGCHLD", 0),
        ),
    ],
    ids=["abort", "killed", "wrong", "explained"],
)
def test_a_child_that_fails(monkeypatch, real, statement, verdict):
    monkeypatch.setattr(child, "_START", trial_that_runs(statement))
    assert child.try_in_child(real, 60) == verdict


def test_a_child_that_hangs(monkeypatch, forgetful, real, tmp_path):
    monkeypatch.setattr(child, "_START", f"import os, time; {hang(tmp_path)}")
    monkeypatch.setattr(verdicts, "TRIAL_SECONDS", 1)
    assert verdicts.fault(real) == "it hung: its trial did not end in 1 seconds"
    assert has_ended(hung_child(tmp_path))


@pytest.mark.parametrize("ending", [KeyboardInterrupt, Cancelled])
def test_an_interrupted_trial_ends_and_leaves_no_verdict(monkeypatch, forgetful, real, tmp_path, ending):
    monkeypatch.setattr(child, "_START", f"import os, time; {hang(tmp_path)}")
    scope = Cancellation()

    def interrupt():
        pid = hung_child(tmp_path)
        if ending is Cancelled:
            scope.cancelled = True
        else:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
        return pid

    usual = signal.signal(signal.SIGUSR1, signal.default_int_handler)  # a background job ignores SIGINT
    try:
        with ThreadPoolExecutor(1) as pool, pytest.raises(ending):
            pid = pool.submit(interrupt)
            scope.run(lambda: verdicts.fault(real))
    finally:
        signal.signal(signal.SIGUSR1, usual)
    wait_for(lambda: has_ended(pid.result()))
    monkeypatch.setattr(child, "try_in_child", lambda *_: WORKS)
    assert verdicts.fault(real) == ""


def test_a_trial_holds_up_no_fork_and_does_not_outlive_its_caller(real, tmp_path):
    machine = Machine(tmp_path)
    process = machine.start(f"""
        from magickcl.runtime.opencl import child
        child._START = {trial_that_runs(hang(tmp_path))!r}
        threading.Thread(target=devices).start()
        while not os.path.exists({str(tmp_path / "pid")!r}):
            time.sleep(0.01)
        if os.fork() == 0:
            time.sleep(60)
        os.kill(os.getpid(), 15)
    """)
    with process:
        try:
            assert process.wait(20) == -signal.SIGTERM
            pid = hung_child(tmp_path)
            wait_for(lambda: has_ended(pid))
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize(("name", "value"), [("frozen", True), ("executable", "/nowhere/python")])
def test_with_no_interpreter_only_a_gpu_is_tried(monkeypatch, forgetful, real, name, value):
    monkeypatch.setattr(sys, name, value, raising=False)
    monkeypatch.setattr(findings, "try_here", lambda _: WORKS)
    gpu = describe(handle())
    assert verdicts.fault(gpu._replace(device=gpu.device.restricted(device=0))) == ""
    assert "no Python could be started" in verdicts.fault(describe(pocl("7.1")))


def test_an_application_server_is_not_taken_for_an_interpreter(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/usr/bin/uwsgi")
    assert subprocess.check_output([child._interpreter(), "-c", "import sys; print(sys.prefix)"], text=True) == (
        f"{sys.prefix}\n"
    )


def test_the_users_settings_do_not_reach_the_trial(monkeypatch, real):
    monkeypatch.setenv("MAGICKCL_MEMORY", "1")
    monkeypatch.setenv("MAGICKCL_DEVICE", "abacus")
    with magickcl.use(real.device.restricted(memory=1, max_allocation=1)):
        assert findings.try_here(real.device.target.device) == WORKS


@pytest.mark.parametrize(
    ("seconds", "later", "kept"), [(math.inf, 1e8, True), (3600, 60, True), (3600, 3601, False), (0, 0, False)]
)
def test_how_long_a_verdict_is_kept(monkeypatch, trials, seconds, later, kept):
    candidate, now = describe(handle()), time.time()
    trials += [Verdict("bad", seconds), WORKS]
    assert verdicts.fault(candidate) == verdicts.fault(candidate) == "bad"
    monkeypatch.setattr(verdicts, "time", SimpleNamespace(time=lambda: now + later, monotonic=time.monotonic))
    assert in_a_new_process(candidate) == ("bad" if kept else "")


def test_a_passing_fault_lapses_within_a_process(monkeypatch, trials):
    monkeypatch.setattr(verdicts, "_MIN_SECONDS", 0)
    trials += [Verdict("busy", 0), WORKS]
    assert [verdicts.fault(describe(handle())) for _ in range(3)] == ["busy", "", ""]


def test_what_calls_for_a_new_trial(monkeypatch, trials, tmp_path):
    trials += [Verdict(str(number), math.inf) for number in range(20)]
    candidate = describe(pocl("7.1"))
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(verdicts.fault, [candidate] * 4)) == {"0"}
    monkeypatch.setenv("MAGICKCL_MEMORY", "1")
    assert in_a_new_process(candidate) == "0"
    assert in_a_new_process(candidate, afresh=True) == in_a_new_process(candidate) == "1"
    cache.write(verdicts._key(candidate), b"[]")
    assert in_a_new_process(candidate) == "2"
    assert in_a_new_process(describe(pocl("7.2"))) == "3"
    assert in_a_new_process(candidate._replace(device=candidate.device.restricted(isa="other"))) == "4"
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", "-DOTHER")
    assert in_a_new_process(candidate) == "5"
    monkeypatch.setattr(verdicts, "_TRIAL", Path(__file__))
    assert in_a_new_process(candidate) == "6"
    monkeypatch.setattr(shutil, "which", lambda _: "/new/ld")
    assert in_a_new_process(candidate) == "7"


def test_a_failed_device_is_left_out_and_doctor_says_why(monkeypatch, real, trials, capsys):
    trials += [Verdict("it gave wrong pixels", math.inf)] * 20
    monkeypatch.delenv("MAGICKCL_DEVICE", raising=False)
    monkeypatch.setattr(doctor, "_imagemagick", str)
    monkeypatch.setattr(doctor, "default_gpu", lambda: None)
    assert [device.runtime for device in magickcl.devices()] == ["built-in"]
    with pytest.raises(DeviceError, match="wrong pixels"):
        magickcl.use(str(real.device))
    assert doctor.doctor() == 0
    report = capsys.readouterr().out
    assert f"FAILED {real.device.kind} {real.device}: it gave wrong pixels" in report
    assert f"To add one, run: {remedies.opencl_install()}" in report
    trials[:] = [WORKS] * 20
    assert doctor.doctor() == 0
    report = capsys.readouterr().out
    assert f"ok     {real.device.kind} {real.device}: " in report and "To add one" not in report


def test_run_kernel_names_the_extra_when_there_is_no_device(tmp_path):
    script = """
        import pyopencl, sysconfig
        pyopencl.get_platforms, sysconfig.get_platform = list, lambda: "linux-x86_64"
        print(outcome())
    """
    error = Machine(tmp_path).run(script)
    assert error.startswith("DeviceError: run_kernel needs an OpenCL device")
    assert shlex.split(error.rpartition("run: ")[2])[-1] == "magickcl[intel]"


@pytest.mark.parametrize(
    ("platform", "programs", "ending"),
    [
        ("linux-x86_64", ["pip", "uv"], " -m pip install 'magickcl[intel]'"),
        ("linux-x86_64", ["uv"], f"uv pip install --python {shlex.quote(sys.executable)} 'magickcl[intel]'"),
        ("linux-aarch64", ["apt-get"], "apt-get install -y pocl-opencl-icd"),
        ("macosx-14.0-arm64", ["brew"], "conda install -c conda-forge pyopencl pocl"),
    ],
)
def test_advice_fits_the_platform(monkeypatch, platform, programs, ending):
    monkeypatch.setattr("sysconfig.get_platform", lambda: platform)
    monkeypatch.setattr(shutil, "which", programs.__contains__)
    monkeypatch.setattr(importlib.util, "find_spec", programs.__contains__)
    assert remedies.opencl_install().endswith(ending)


def test_intels_library_is_found_on_windows(monkeypatch, tmp_path):
    library = tmp_path / "Library" / "bin" / "intelocl64.dll"
    library.parent.mkdir(parents=True)
    library.touch()
    monkeypatch.setattr(loader, "sys", SimpleNamespace(platform="win32", prefix=str(tmp_path)))
    monkeypatch.setenv("OCL_ICD_FILENAMES", "theirs")
    variables = loader.driver_environment()
    assert variables["OCL_ICD_FILENAMES"].split(os.pathsep) == ["theirs", str(library)]
    assert variables["PATH"].endswith(str(library.parent))


def test_binaries_are_kept_and_a_refused_one_is_built_again(monkeypatch, real, forgetful):
    context, from_source, built = real.device.open(), building._from_source, []
    monkeypatch.setattr(building, "has_src_build_cache", lambda _: False)
    monkeypatch.setattr(building, "is_intels_cpu", lambda _: True)
    monkeypatch.setattr(building, "_from_source", lambda cl, code: built.append(code) or from_source(cl, code))
    code = Code("kernel void f(global int *x) { x[0] = VALUE; }", ("-DVALUE=1",))

    def builds(code):
        assert context.compile(code).kernel("f").num_args == 1
        return len(built)

    others = set(next(cache.writable_folders()).iterdir())
    assert [builds(code), builds(code)] == [1, 1]
    (entry,) = set(next(cache.writable_folders()).iterdir()) - others
    cache.write(entry.name, b"no driver's binary" * 10)
    assert [builds(code), builds(code), builds(code._replace(options=("-DVALUE=2",)))] == [2, 2, 3]
    assert "vec_type_hint" in built[0].text
    users = code._replace(options=(*code.options, "-cl-kernel-arg-info"))
    assert [builds(users), builds(users), built[-1]] == [4, 5, users]


def test_pyopencl_and_the_environment_are_left_as_they_were(real, tmp_path):
    script = f"""
        import json, pyopencl as cl, pyopencl.invoker, pyopencl.cache, pyopencl.characterize, pyopencl.tools

        def state():
            modules = cl, cl.invoker, cl.cache, cl.characterize, cl.tools
            holders = *modules, *(one for one in vars(cl).values() if isinstance(one, type))
            found = {{f"{{one}}.{{name}}": value for one in holders for name, value in vars(one).items()}}
            found = {{name: value for name, value in found.items() if not name.endswith('__warningregistry__')}}
            return found | dict(os.environ)

        before = state()
        from magickcl.runtime.opencl import verdicts
        verdicts._try = lambda _: verdicts.Verdict("", 0)
        use({str(real.device)!r})
        assert add()
        after = state()
        print(json.dumps([name for name in before | after if before.get(name) != after.get(name)]))
    """
    # With its cache on, pyopencl would itself add a name.
    variables = {"PYOPENCL_NO_CACHE": "yes", "POCL_MAX_PTHREAD_COUNT": "1", "MAGICKCL_THREADS": "2"}
    assert json.loads(Machine(tmp_path).run(script, **variables)) == []
