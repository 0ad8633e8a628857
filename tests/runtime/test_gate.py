"""Fork, exit and Ctrl-C around an OpenCL driver. A child computes, or raises with the remedy. It never hangs."""

IN_CHILD = """
from magickcl.runtime.devices import opencl_device
def in_child(work):
    sys.stdout.flush()
    if (child := os.fork()) == 0:
        print(work())
        sys.exit()  # a whole shutdown, which lets go of everything inherited
    assert os.waitpid(child, 0)[1] == 0
"""


def test_a_raw_kernel_works_in_a_child_only_if_the_parent_never_started_the_driver(opencl):
    output = opencl.run(IN_CHILD + "in_child(outcome); add(); in_child(outcome); print(add())")
    assert output.startswith("True\nDeviceError") and output.endswith("True")
    assert '"spawn"' in output


def test_a_device_named_in_the_environment_gives_way_to_the_cpu_in_a_child(opencl):
    script = """
os.environ["MAGICKCL_DEVICE"] = str(opencl_device())
def child():
    try:
        use(os.environ["MAGICKCL_DEVICE"])
    except DeviceError as error:
        return works(), current().runtime, '"spawn"' in str(error), len(devices())
assert add()
in_child(child)
"""
    assert opencl.run(IN_CHILD + script) == "(True, 'built-in', True, 1)"


def test_fork_while_other_threads_build_and_launch(opencl):
    script = """
add()
stop = threading.Event()
def work(**options):
    while not stop.is_set():
        assert add(**options)
threads = [threading.Thread(target=work, kwargs=one) for one in ({"fresh": True}, {"rounds": 100_000})]
for thread in threads:
    thread.start()
for _ in range(3):
    time.sleep(0.05)
    in_child(works)
stop.set()
"""
    assert opencl.run(IN_CHILD + script).split() == ["True"] * 3


def test_a_child_keeps_its_choice_and_can_use_threads_and_fork_again(machine):
    script = """
from concurrent.futures import ThreadPoolExecutor
use(current().restricted(doubles=False))
works()
def child():
    with ThreadPoolExecutor(4) as pool:
        right = all(pool.map(works, range(200)))
    in_child(works)
    return right and not current().target.doubles
in_child(child)
"""
    assert machine.run(IN_CHILD + script).split() == ["True"] * 2


def test_the_parents_context_is_refused(opencl):
    script = """
context = opencl_device().open()
def child():
    try:
        with context.busy:
            pass
    except DeviceError as error:
        return error
in_child(child)
"""
    assert "can't be used after a fork" in opencl.run(IN_CHILD + script)


def test_a_parent_that_used_pyopencl_itself(opencl):
    script = """
import pyopencl
for platform in pyopencl.get_platforms():
    platform.get_devices()
in_child(lambda: (works(0, 'numpy', (900, 900)), outcome()))
print(add())
"""
    output = opencl.run(IN_CHILD + script)
    assert output.startswith("(True, ") and "spawn" in output and output.endswith("True")


def test_a_call_that_never_ends_does_not_hang_the_fork(opencl):
    script = """
from magickcl.runtime.opencl import gate
gate._TIMEOUT_SECONDS = 0.1
held, release = threading.Event(), threading.Event()
def hold():
    with opencl_device().open().busy:
        held.set()
        release.wait()
threading.Thread(target=hold).start()
held.wait()
in_child(works)
release.set()
"""
    assert opencl.run(IN_CHILD + script) == "True"


def test_eight_threads_start_together_and_share_one_build(opencl):
    script = """
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(8) as pool:
    print(all(pool.map(add, range(400))), opencl_device().open().builds)
"""
    assert opencl.run(IN_CHILD + script) == "True 1"


def test_the_gil_is_free_while_a_kernel_runs(opencl):
    script = """
    use(next((one for one in devices() if one.kind == "cpu" and one.runtime != "built-in"), None))  # slow enough
    add()
    thread = threading.Thread(target=add, kwargs={"rounds": 20_000_000})
    ticks = [time.monotonic()]
    thread.start()
    while thread.is_alive():
        time.sleep(0.001)
        ticks.append(time.monotonic())
    print(np.diff(ticks).max() / (ticks[-1] - ticks[0]))
    """
    assert float(opencl.run(script)) < 0.7


def test_exit_while_daemon_threads_build_and_launch(opencl):
    script = """
    def work(**options):
        while True:
            add(**options)
    add()
    for options in ({"fresh": True}, {"rounds": 1000}, {}):
        threading.Thread(target=work, kwargs=options, daemon=True).start()
    time.sleep(0.1)
    """
    assert opencl.run(script) == ""


def test_exit_waits_for_a_holder_and_for_queued_work(opencl):
    script = """
from types import SimpleNamespace
from magickcl.engine.source import Code
context, held = opencl_device().open(), threading.Event()
code = Code('kernel void run(int x) { printf("%d", x); }')
queue, program = context.new_queue(), context.programs([code])[code]
def work():
    with context.busy:
        held.set()
        time.sleep(0.2)
        queue.launch(program, SimpleNamespace(global_size=(1, 1), group=(1, 1), long=False), [], np.int32(7).tobytes())
threading.Thread(target=work, daemon=True).start()
held.wait()
"""
    assert opencl.run(IN_CHILD + script) == "7"


def test_an_earlier_exit_handler_can_still_wait_for_a_thread(opencl):
    late = opencl.folder / "late"
    late.mkdir()
    (late / "sitecustomize.py").write_text(
        "import atexit, sys\nmain = sys.modules['__main__']\n"
        "atexit.register(lambda: hasattr(main, 'last_work') and main.last_work())\n"
    )
    script = """
    asked = threading.Event()
    thread = threading.Thread(target=lambda: asked.wait() and print(add(), works()), daemon=True)
    thread.start()
    add()
    def last_work():
        asked.set()
        thread.join()
    """
    assert opencl.run(script, PYTHONPATH=f"{late}:{opencl.environment['PYTHONPATH']}") == "True True"


def test_ctrl_c_raises_and_the_next_call_works(opencl):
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
    assert opencl.run(script).split() == ["True", "True"]


def test_a_driver_builds_for_a_thread_with_a_small_stack(opencl):
    script = """
    threading.stack_size(64 << 10)
    thread = threading.Thread(target=lambda: print(add(fresh=True)))
    thread.start()
    thread.join()
    print(threading.stack_size())
    """
    assert opencl.run(script).split() == ["True", "65536"]
