"""The built-in device's threads: how many, on what stack, and how soon they stop."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

import magickcl
from magickcl.runtime import settings
from magickcl.runtime.devices import built_in
from tests.images import noise
from tests.machine import wait_for

# Threads of which Python knows nothing, and the processor time that each has used.
POOL = """
from pathlib import Path
def pool_threads():
    others = set(os.listdir("/proc/self/task")) - BEFORE
    return [int(Path(f"/proc/self/task/{one}/schedstat").read_text().split()[0]) for one in others]
def filter_for_a_while():
    array = noise(1000, 1000)
    expected = smoothing().apply(array)
    return is_smoothed(expected, array) and all((smoothing().apply(array) == expected).all() for _ in range(30))
"""


def test_small_work_stays_in_the_calling_thread_and_large_work_does_not(machine):
    script = """
works()
time.sleep(0.05)
BEFORE = set(os.listdir("/proc/self/task"))
print(all(works(seed, size=(64, 64)) for seed in range(5)), pool_threads())
print(filter_for_a_while(), len(pool_threads()), sum(pool_threads()) > 1e6)
"""
    assert machine.run(POOL + script, MAGICKCL_THREADS="3").splitlines() == ["True []", "True 3 True"]


def test_a_forked_child_computes_on_all_of_its_own_cores(machine, schedule_name):
    script = f"""
use_schedule({schedule_name!r})
assert filter_for_a_while()
os.environ["MAGICKCL_THREADS"] = "4"
if os.fork() == 0:
    BEFORE = set(os.listdir("/proc/self/task"))
    print(filter_for_a_while(), current().runtime, len(pool_threads()) >= 4, sum(pool_threads()) > 1e6, flush=True)
    os._exit(0)
assert os.wait()[1] == 0
"""
    assert machine.run(POOL + script) == "True built-in True True"


def test_a_child_has_its_own_threads_although_the_parent_chose_the_cpu(machine):
    script = """
    use("cpu")
    os.environ["MAGICKCL_THREADS"] = "3"
    if os.fork() == 0:
        print(current().target.units, flush=True)
        os._exit(0)
    print(os.wait()[1], current().target.units)
    """
    assert machine.run(script, MAGICKCL_THREADS="1").split() == ["3", "0", "1"]


def test_the_number_of_threads_follows_affinity_unless_set(machine):
    script = """
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    print(works(0, "numpy", (900, 900)), current().target.units)
    """
    assert machine.run(script) == "True 1"
    assert machine.run(script, MAGICKCL_THREADS="3") == "True 3"


@pytest.mark.parametrize(
    ("groups", "files", "threads"),
    [
        ("0::/", {"cpu.max": "max 100000\n"}, 64),
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/pod/app", {"pod/cpu.max": "400000 100000", "pod/app/cpu.max": "800000 100000"}, 4),
        ("0::/as/the/host/sees/it", {"cpu.max": "20000 100000"}, 1),
        ("5:memory:/a\n4:cpu,cpuacct:/a", {"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_the_number_of_threads_follows_a_containers_quota(monkeypatch, tmp_path, groups, files, threads):
    for name, text in {"own": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.delenv("MAGICKCL_THREADS", raising=False)
    monkeypatch.setattr(settings, "allowed_cores", lambda: range(64))
    monkeypatch.setattr(settings, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(settings, "_GROUPS", tmp_path)
    assert settings.thread_limit.__wrapped__() == threads


def test_many_callers_share_a_pool_of_many_threads(machine):
    script = """
    from concurrent.futures import ThreadPoolExecutor
    def work(seed):
        array = noise(300 + 90 * seed, 700, seed=seed)
        expected = smoothing().apply(array)
        return is_smoothed(expected, array) and all((smoothing().apply(array) == expected).all() for _ in range(40))
    with ThreadPoolExecutor(5) as pool:
        print(all(pool.map(work, range(5))))
    """
    assert machine.run(script, MAGICKCL_THREADS="12") == machine.run(script) == "True"


def test_a_kernel_with_large_variables_runs_from_a_small_stack(machine):
    script = """
    code = "float seen[100000]; for (int i = 0; i < 100000; i++) seen[i] = r * i; r = seen[x + 1] / (x + 1);"
    array = noise(2, 20)
    threading.stack_size(64 << 10)
    threading.Thread(target=lambda: print((magickcl.CLPointKernel(code).apply(array) == array).all())).start()
    """
    assert machine.run(script, prefix=("sh", "-c", 'ulimit -s 256 && exec "$@"', "sh")) == "True"


def test_a_kernel_whose_variables_fit_no_stack_is_refused():
    code = "float seen[10000000]; for (int i = 0; i < width; i++) seen[i * height] = r; r = seen[x];"
    with magickcl.use(built_in()), pytest.raises(ValueError, match=r"variables take .* past the limit"):
        magickcl.CLPointKernel(code).apply(noise(1, 1))


# Each would take minutes, so a signal that waited for it would time out.
ENDLESS = {
    "mode": "magickcl.CLStatistic('mode', 255), noise(64, 64, 3, np.float32)",
    "point kernel": "magickcl.CLPointKernel('for (int i = 0; i < 1000000; i++) r = r * g + b;'), noise(4, 60000)",
    "before a core": "magickcl.CLPointKernel('for (int i = 0; i < 1000000; i++) r = r * g + b;') | smoothing(), "
    "noise(500, 500)",
    "unknown bound": "magickcl.CLPointKernel('for (int i = 0; i < n*n*n*n*n; i++) r = r * g;', n=20), noise(500, 500)",
    "endless loops": "magickcl.CLPointKernel('while (x > 0 && r < 2) r *= g; for (; x > 1;) r *= b;'), noise(9, 9)",
    "tiles in threads": "smoothing() | magickcl.CLStatistic('median', 101), noise(3000, 3000, 3, np.float32)",
}


@pytest.mark.parametrize("name", ENDLESS)
def test_a_signal_ends_a_long_call_and_its_threads(machine, name):
    script = f"""
    import signal
    operation, array = {ENDLESS[name]}
    use("cpu")
    operation.apply(array[:1, :1])
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    try:
        operation.apply(array)
    except KeyboardInterrupt:
        before = time.process_time()
        time.sleep(0.2)
        print(time.process_time() - before < 0.05, works(0, "numpy", (900, 900)))
    """
    assert machine.finish(machine.start(script), seconds=20) == "True True"


@pytest.mark.parametrize(
    ("files", "side", "options"),
    [
        (1, 64, "-blur 0x1 -statistic mode 101"),
        (3, 256, "-blur 0x1 -statistic mode 101"),
        (2, 256, "-resize 1200x1200 -virtual-pixel tile -morphology Convolve:100000 3x1:1,0,0"),
    ],
    ids=["one long launch", "in threads", "many short launches"],
)
def test_sigterm_ends_the_command_and_leaves_its_files(tmp_path, files, side, options):
    names = [f"{number}.png" for number in range(files)]
    for name in names:
        Image.fromarray(noise(side, side)).save(tmp_path / name)
    command = [sys.executable, "-m", "magickcl", "mogrify", *options.split(), *names]
    environment = os.environ | {"MAGICKCL_DEVICE": "cpu", "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            while (used := seconds_used(process.pid)) < 1.5:
                assert process.poll() is None
                time.sleep(0.05)
            process.send_signal(signal.SIGTERM)
            wait_for(lambda: status_of(process.pid)[0] == "Z")
            # Processor time, which a busy machine doesn't stretch: no core goes on for a second.
            assert seconds_used(process.pid) - used < os.cpu_count()
            assert process.communicate(timeout=20)[1] == "magickcl: interrupted\n"
        finally:
            process.kill()
    assert sorted(os.listdir(tmp_path)) == names
    assert all(np.array_equal(Image.open(tmp_path / name), noise(side, side)) for name in names)


def seconds_used(process):
    return sum(map(int, status_of(process)[11:13])) / os.sysconf("SC_CLK_TCK")


def status_of(process):
    """The fields of a process's status that follow its name."""
    with open(f"/proc/{process}/stat") as file:
        return file.read().rpartition(")")[2].split()
