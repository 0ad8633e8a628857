"""Machines that make a driver abort: each must work, or raise DeviceError with the remedy."""

import os
import stat

import pytest

NO_CHILDREN = """
def forbid(event, arguments):
    assert event != "subprocess.Popen", "a process was started"
sys.addaudithook(forbid)
"""


def works_or_says(output, *phrases):
    """Some builds of PoCL bring a linker of their own, and so work."""
    return output == "True" or all(phrase in output for phrase in phrases)


def compiled_files(machine):
    return sorted([*machine.cache.glob("pocl/??/*/program.bc"), *machine.cache.glob("pocl/??/**/*.so")])


def test_nothing_loads_pyopencl_before_a_device_is_needed(cold):
    assert cold.run("print('pyopencl' in sys.modules)") == "False"


def test_a_warm_start_runs_no_trial_and_compiles_nothing(warm):
    before = [(path, path.stat().st_ino) for path in compiled_files(warm)]
    script = NO_CHILDREN + "print(add(), current().open().builds)"
    assert warm.run(script, PYOPENCL_NO_CACHE="1") == "True 1"
    assert before and [(path, path.stat().st_ino) for path in compiled_files(warm)] == before


def test_the_environment_is_left_as_it_was(warm):
    script = "import pyopencl; before = dict(os.environ); print(add(), os.environ == before)"
    assert warm.run(script) == "True True"


def test_no_driver(cold):
    script = """
    import pyopencl
    os.environ["PYOPENCL_HOME"] = os.environ["OCL_ICD_VENDORS"] = os.environ["TMPDIR"]
    sys.prefix = os.environ["TMPDIR"]
    print(devices(), outcome())
    from magickcl.cli.doctor import doctor
    assert doctor() == 1
    """
    output = cold.run(script)
    assert output.startswith("[] DeviceError: No OpenCL driver lists a device.")
    assert output.count("To mend this, run: ") == 2


@pytest.mark.parametrize("linker", ["missing", "failing"])
def test_no_linker_despite_an_earlier_verdict(warm, linker):
    tools = warm.folder / "bin"
    tools.mkdir()
    if linker == "failing":
        (tools / "ld").write_text("#!/bin/sh\necho 'ld: cannot find -lgcc' >&2\nexit 1\n")
        (tools / "ld").chmod(0o755)
    script = "try: print(add(fresh=True))\nexcept DeviceError as error: print(error)"
    output = warm.run(script, PATH=str(tools))
    assert works_or_says(output, "it needs ld", "To mend this, run: ")
    assert warm.run(NO_CHILDREN + script, PATH=str(tools)) == output


def test_a_linker_that_goes_missing_later(warm):
    script = """
    path = os.environ["PATH"]
    add()
    os.environ["PATH"] = ""
    try:
        print(add(fresh=True))
    except DeviceError as error:
        print(error)
    os.environ["PATH"] = path
    assert add()
    """
    assert works_or_says(warm.run(script), "it needs ld")


def test_room_to_write_that_runs_out_later(warm):
    script = """
    import resource
    add()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        print(add(fresh=True))
    except DeviceError as error:
        print(error)
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert add(fresh=True)
    """
    assert "free space" in warm.run(script)


def test_a_process_that_ignores_its_children(warm):
    script = """
    import signal
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        print(add(fresh=True))
    except DeviceError as error:
        print(error)
    """
    assert works_or_says(warm.run(script), "SIGCHLD")


def test_a_missing_home_gets_a_private_folder(cold):
    assert cold.run(HOME=str(cold.folder / "nobody")) == "True"
    (folder,) = (cold.folder / "tmp").iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert not (cold.folder / "nobody").exists()


def test_an_unwritable_home_and_a_fallback_that_others_can_write(cold):
    (cold.home / ".cache").touch()  # stops root too, which permissions would not
    cold.home.chmod(0o500)
    exposed = cold.folder / "tmp" / f"magickcl-{os.geteuid()}"
    exposed.mkdir()
    exposed.chmod(0o777)
    assert cold.run() == "True"
    assert not any(exposed.iterdir())


def mounted_noexec(prefix):
    return f"""
    real = os.statvfs
    def statvfs(path):
        fields = list(real(path))
        fields[8] |= os.ST_NOEXEC * str(path).startswith({str(prefix)!r})
        return os.statvfs_result(fields)
    os.statvfs = statvfs
    print(outcome())
    """


def test_a_noexec_home_is_passed_over(cold):
    assert cold.run(mounted_noexec(cold.home)) == "True"
    assert not compiled_files(cold)
    assert any((cold.folder / "tmp").glob("**/add.so"))


def test_noexec_everywhere_names_the_remedy(cold):
    assert "set POCL_CACHE_DIR" in cold.run(mounted_noexec("/"))


def garbled(data):
    """Of the same length, and with both ends intact."""
    start, end = len(data) // 4, len(data) // 2
    return data[:start] + bytes(byte ^ 0x55 for byte in data[start:end]) + data[end:]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("**/*.so", lambda data: data[: len(data) // 2]),
        ("**/*.bc", lambda data: data[: len(data) // 2]),
        ("pocl/**/*", lambda data: b""),
        ("**/*", lambda data: b"\xff" * len(data)),
        ("**/*.so", garbled),
        ("**/*.bc", garbled),
    ],
    ids=["short library", "short bitcode", "emptied", "overwritten", "garbled library", "garbled bitcode"],
)
def test_a_corrupt_cache(warm, pattern, damage):
    files = [path for path in warm.cache.glob(pattern) if path.is_file()]
    assert files
    for path in files:
        path.write_bytes(damage(path.read_bytes()))
    damaged = {path.read_bytes() for path in files}
    assert warm.run() == "True"
    assert not damaged & {path.read_bytes() for path in compiled_files(warm)}


def test_files_that_a_killed_process_left_unsealed_are_kept_only_if_whole(warm):
    for seal in list(warm.cache.glob("**/*.crc-*")):
        seal.unlink()
    (bitcode,), (library,) = warm.cache.glob("pocl/??/*/program.bc"), warm.cache.glob("pocl/??/**/*.so")
    library.write_bytes(library.read_bytes()[:-100])
    written = bitcode.stat().st_mtime_ns
    assert warm.run() == "True"
    assert bitcode.stat().st_mtime_ns == written
    assert len(list(warm.cache.glob("**/*.crc-*"))) == 2


def test_a_cache_that_is_deleted_while_in_use(warm):
    script = f"""
    import shutil
    add()
    shutil.rmtree({str(warm.cache)!r})
    y = np.empty(8, np.int32)
    run_kernel(SOURCE, "add", 8, np.zeros(8, np.int32), 5, 0, Out(y), local_size=2)
    print(y.sum(), add(fresh=True))
    """
    assert warm.run(script) == "40 True"


def test_programs_unused_for_a_month_are_removed(warm):
    (marker,) = warm.cache.glob("pocl/??/*/last_accessed")
    os.utime(marker, (0, 0))
    warm.run("add(fresh=True)")
    assert not marker.parent.exists()


def test_simultaneous_cold_starts_in_a_home_with_an_awkward_name(cold):
    home = cold.folder / "Zoë's home"
    home.mkdir()
    processes = [cold.start("print(outcome())", HOME=str(home)) for _ in range(3)]
    assert [cold.finish(process) for process in processes] == ["True"] * 3


def test_small_stacks(warm):
    script = """
    threading.stack_size(64 << 10)
    def work():
        print(add(fresh=True), flush=True)
        if os.fork() == 0:
            print("stack is too small" in outcome(), flush=True)
            os._exit(0)
        print(os.wait()[1])
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    print(threading.stack_size())
    """
    small_native_stacks = ("sh", "-c", 'ulimit -s 256 && exec "$@"', "sh")
    assert warm.run(script, prefix=small_native_stacks).split() == ["True", "True", "0", "65536"]


def test_a_program_with_no_interpreter_to_start(cold):
    assert cold.run(NO_CHILDREN + "sys.executable = '/usr/bin/uwsgi'\nprint(outcome())") == "True"


def test_doctor_proves_devices_and_survives_a_crashing_imagemagick(warm):
    wand = warm.folder / "broken" / "wand"
    wand.mkdir(parents=True)
    (wand / "__init__.py").write_text("import os; os.kill(os.getpid(), 9)")
    path = os.pathsep.join((str(wand.parent), warm.environment["PYTHONPATH"]))
    output = warm.run("from magickcl.cli.doctor import doctor\nsys.exit(doctor())", PYTHONPATH=path)
    assert "crashes when loaded. To add it, run: " in output
    assert "\n  ok     cpu " in output
    assert "Pillow " in output
