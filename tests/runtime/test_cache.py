"""The built-in device's builds and their cache, on machines that are awkward in every way."""

import os
import shutil
import signal
import stat
import time
from pathlib import Path

import pytest

from tests.machine import has_ended, wait_for

NO_CHILDREN = """
def forbid(event, arguments):
    assert event != "subprocess.Popen", "a process was started"
sys.addaudithook(forbid)
"""
TRY = """
try:
    print(works())
except DeviceError as error:
    print(error)
"""
NO_SHARED_FOLDERS = "from magickcl.runtime import cache\ncache._SHARED_FOLDERS = ()\n"
# The preprocessor makes a million statements of it.
SLOW_TO_BUILD = """
LEVELS = [f"#define S{n + 1} " + f"S{n} " * 10 for n in range(6)]
slow = magickcl.CLPointKernel("\\n".join(["#define S0 r = r * r + g; g = g * r + b;", *LEVELS, "S6"]))
"""

_first_cache = []


@pytest.fixture
def warm(cold):
    """A machine whose cache holds what `works()` needs."""
    if not _first_cache:
        assert cold.run(TRY) == "True"
        _first_cache.append(shutil.copytree(cold.cache, cold.folder / "first"))
    shutil.copytree(_first_cache[0], cold.cache, dirs_exist_ok=True)
    return cold


def libraries(folder):
    return sorted(folder.rglob("*.so"))


def test_a_warm_start_starts_no_process_and_loads_no_driver(warm):
    script = "print(works(), works(0, 'pillow', (900, 1100)), 'pyopencl' in sys.modules)"
    assert warm.run(script) == "True True False"
    assert warm.run(NO_CHILDREN + script) == "True True False"


def test_the_cache_is_private_and_holds_only_finished_files(cold):
    assert cold.run("os.umask(0)" + TRY, PATH="") == "True"
    assert stat.S_IMODE(cold.cache.stat().st_mode) == 0o700
    assert sorted(path for path in cold.cache.rglob("*") if path.is_file()) == libraries(cold.cache) != []
    assert not any((cold.folder / "tmp").iterdir())


def test_a_process_that_ignores_its_children(cold):
    script = """
import signal
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
try:
    magickcl.CLPointKernel("r = mistyped;").apply(noise(2, 2))
except ValueError as error:
    print("mistyped" in str(error))
"""
    assert cold.run(script + TRY).split() == ["True", "True"]


def test_a_missing_home_gets_a_private_folder(cold):
    assert cold.run(TRY, HOME=str(cold.folder / "nobody")) == "True"
    (folder,) = (cold.folder / "tmp").iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert not (cold.folder / "nobody").exists()


def test_a_folder_that_others_can_write_is_neither_read_nor_written(warm):
    exposed = warm.folder / "tmp" / f"magickcl-{os.geteuid()}"
    shutil.move(warm.cache, exposed)
    exposed.chmod(0o777)
    warm.cache.touch()  # stops root too, which permissions would not
    before = sorted(exposed.rglob("*"))
    script = "from pathlib import Path\n"
    script += f"print(works(), {str(exposed) + os.sep!r} in Path('/proc/self/maps').read_text())"
    (other := warm.folder / "other").mkdir()
    assert warm.run(NO_SHARED_FOLDERS.replace("()", f"[{str(other)!r}]") + script) == "True False"
    assert libraries(other)
    assert sorted(exposed.rglob("*")) == before


def mounted(*commands):
    """A prefix that runs a script after these commands, with mounts of its own."""
    if os.system("unshare --mount true 2>/dev/null") and os.environ.get("CI") != "true":
        pytest.skip("this needs the right to mount")
    return "unshare", "--mount", "sh", "-ec", f'{"; ".join(commands)}; exec "$@"', "sh"


@pytest.mark.parametrize("options", ["noexec", "ro", "size=16k", "size=100k"])
def test_a_home_that_cannot_hold_code_is_passed_over(cold, options):
    assert cold.run(TRY, prefix=mounted(f'mount -t tmpfs -o {options} none "$HOME"')) == "True"
    assert options == "size=100k" or libraries(cold.folder / "tmp")


@pytest.mark.parametrize("options", ["noexec", "ro", "size=16k"])
def test_with_no_folder_at_all_the_error_says_so(cold, options):
    mounts = mounted(*(f'mount -t tmpfs -o {options} none "${name}"' for name in ("HOME", "TMPDIR")))
    output = cold.run(NO_SHARED_FOLDERS + TRY, prefix=mounts)
    assert "no folder in which it can be both written and run. Set MAGICKCL_CACHE_DIR" in output


def test_a_cache_filled_by_root_serves_another_user_read_only(cold):
    kernels = cold.folder / "kernels"
    kernels.mkdir()
    assert cold.run(TRY, MAGICKCL_CACHE_DIR=str(kernels)) == "True"
    mounts = mounted(f"mount --bind -o ro {kernels} /mnt")
    script = """
from magickcl.engine.functions import PROGRAMS, template_text
from magickcl.runtime.native import toolchain
# The checkout may be closed to that user, so what is needed of it is read first.
[template_text(file.relative_to(PROGRAMS).as_posix()) for file in PROGRAMS.rglob("*.cl")]
toolchain.zig(), smoothing().explain(noise(*SMALL))
os.seteuid(65534)
"""
    assert cold.run(script + NO_CHILDREN + TRY, prefix=mounts, MAGICKCL_CACHE_DIR="/mnt") == "True"


def test_a_chosen_folder_is_filled_although_the_usual_one_has_the_kernels(warm):
    assert warm.run(TRY, MAGICKCL_CACHE_DIR="~/kernels") == "True"
    assert len(libraries(warm.home / "kernels")) == len(libraries(warm.cache))


def test_doctor_accepts_a_read_only_cache(warm):
    script = (
        NO_SHARED_FOLDERS + "sys.modules['pyopencl'] = None\nfrom magickcl.cli.doctor import doctor\nprint(doctor())"
    )
    mounts = mounted(*(f'mount --bind -o ro "${name}" "${name}"' for name in ("HOME", "TMPDIR")))
    output = warm.run(script, prefix=mounts)
    assert "only the kernels that a cache already holds" in output and output.endswith("\n0")


def test_a_fork_waits_for_the_first_builds_imports(cold):
    script = """
    importing = threading.Event()
    def slowly(event, arguments):
        if event == "import" and arguments[0].endswith("native.processes") and not importing.is_set():
            importing.set()
            time.sleep(0.3)
    sys.addaudithook(slowly)
    threading.Thread(target=works).start()
    importing.wait()
    if os.fork() == 0:
        print(works(0, "pillow"), flush=True)
        os._exit(0)
    os.wait()
    """
    assert cold.run(script) == "True"


def test_a_ctrl_c_that_the_program_handles_leaves_the_build_alone(cold):
    script = """
    import signal
    signal.signal(signal.SIGINT, lambda *_: None)
    thread = threading.Thread(target=lambda: print(works()))
    thread.start()
    while thread.is_alive():
        os.killpg(0, signal.SIGINT)
        thread.join(0.02)
    """
    assert cold.run(script) == "True"


def test_room_to_write_that_runs_out_later(warm):
    script = """
    import resource
    works()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        magickcl.CLNegate().apply(noise(2, 2))
    except DeviceError as error:
        print(error)
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (magickcl.CLNegate().apply(noise(2, 2)) == 255 - noise(2, 2)).all()
    """
    assert "free space" in warm.run(script)


def garbled(data):
    """Of the same length, and with both ends intact."""
    start, end = len(data) // 4, len(data) // 2
    return data[:start] + bytes(byte ^ 0x55 for byte in data[start:end]) + data[end:]


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: b"", garbled], ids=["short", "empty", "garbled"]
)
def test_a_damaged_library_is_built_again(warm, damage):
    sound = [path.read_bytes() for path in libraries(warm.cache)]
    for path in libraries(warm.cache):
        path.write_bytes(damage(path.read_bytes()))
    assert warm.run(TRY) == "True"
    assert [path.read_bytes() for path in libraries(warm.cache)] == sound


def test_a_cache_that_is_deleted_while_in_use(warm):
    script = f"""
    import shutil
    works()
    shutil.rmtree({str(warm.cache)!r})
    print(works(1), works(2, "pillow"))
    """
    assert warm.run(script) == "True True"


def test_only_entries_unused_for_a_month_are_removed(warm):
    used = list(warm.cache.iterdir())
    used += [warm.cache / name for name in ("photos", ".git", "build-releases")]  # a user's own
    for name in ("0" * 32, ".unfinished-a1b2c3d4", "photos", ".git", "build-releases"):
        (warm.cache / name).mkdir()
    for entry in warm.cache.iterdir():
        os.utime(entry, (0, 0))
    assert warm.run("print(works(), works(0, 'pillow'))") == "True True"
    assert all(entry.exists() for entry in used)
    assert len(list(warm.cache.iterdir())) == len(used) + 1


def test_each_level_of_instructions_has_its_own_entries(warm):
    before = libraries(warm.cache)
    script = "from magickcl.runtime.native.processor import instruction_sets as sets\n"
    script += "os.environ['MAGICKCL_ISA'] = sets()[0]\nprint(works(), len(sets()) > 1)"
    right, differs = warm.run(script).split()
    assert (right, len(libraries(warm.cache))) == ("True", len(before) + (differs == "True"))


def test_simultaneous_cold_starts_in_a_home_with_an_awkward_name(cold):
    home = cold.folder / "Zoë's -home"
    home.mkdir()
    processes = [cold.start(TRY, HOME=str(home)) for _ in range(3)]
    assert [cold.finish(process) for process in processes] == ["True"] * 3


def test_a_missing_compiler_names_the_remedy(cold):
    assert "-m pip install" in cold.run("sys.modules['ziglang'] = None" + TRY)


def compilers_of(process):
    children = [path.read_text().split() for path in Path(f"/proc/{process.pid}/task").glob("*/children")]
    return [int(child) for found in children for child in found]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_a_signal_stops_a_build(warm, number):
    script = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    slow.apply(noise(2, 2))
except KeyboardInterrupt:
    print(works())
"""
    process = warm.start(SLOW_TO_BUILD + script)
    (compiler,) = wait_for(lambda: compilers_of(process))
    time.sleep(0.1)
    process.send_signal(number)
    assert process.communicate(timeout=20) == ("True\n" if number == signal.SIGINT else "", "")
    wait_for(lambda: has_ended(compiler))


def test_a_build_holds_up_neither_calls_nor_builds_nor_a_fork(warm):
    script = """
threading.Thread(target=slow.apply, args=[noise(2, 2)], daemon=True).start()
while not any(name.startswith(".unfinished") for name in os.listdir(os.path.expanduser("~/.cache/magickcl"))):
    time.sleep(0.01)
print(works(), works(0, "pillow"), flush=True)
if os.fork() == 0:
    print(works(0, "numpy", SMALL, magickcl.CLNegate() | magickcl.CLNegate() | smoothing()), flush=True)
    os._exit(0)
print(os.wait()[1], threading.active_count())
"""
    assert warm.run(SLOW_TO_BUILD + script).split() == ["True", "True", "True", "0", "2"]
