"""Ctrl-C, at every place where it can strike."""

import pytest


def test_every_kind_of_call(machine, schedule_name):
    script = f"""
    from tests.safety.interrupts import interrupt_everywhere
    use_schedule({schedule_name!r})
    operation = smoothing()
    for kind, size, budget in [("numpy", SMALL, 1 << 30), ("resident", SMALL, 1 << 30), ("pillow", SMALL, 12_000)]:
        array = noise(*size)
        with use(current().restricted(memory=budget)):
            image = image_of(kind, array)
            def check():
                return is_smoothed(operation.apply(image), array)
            assert check() and check() and check()
            print(interrupt_everywhere(lambda: operation.apply(image), check, waits=kind != "resident"))
    """
    assert [int(points) > 20 for points in machine.run(script).split()] == [True] * 3


def test_while_other_threads_work_on_its_tiles(machine):
    script = """
    from magickcl.runtime.workers import share
    from tests.safety.interrupts import interrupt_everywhere
    working = set()
    def tile(number):
        if threading.current_thread() is not threading.main_thread():
            working.add(number)
            time.sleep(0.004)
            working.remove(number)
        time.sleep(0.001)
    print(interrupt_everywhere(lambda: share(tile, range(4), 3), lambda: not working))
    """
    assert int(machine.run(script)) > 10


@pytest.mark.wand
def test_a_wand_image_is_unchanged_or_wholly_done(machine):
    script = """
    import magickcl.wand
    from tests.safety.interrupts import interrupt_everywhere
    array, mask, seen = noise(8, 9), smoothing().mask, set()
    image = image_of("wand", array)
    def check():
        global image
        unchanged, done = np.allclose(levels_of(image), array), is_smoothed(image, array)
        seen.add(done)
        image = image_of("wand", array)
        return unchanged or done
    for _ in range(3):
        magickcl.wand.convolve(image, mask)
        check()
    interrupt_everywhere(lambda: magickcl.wand.convolve(image, mask), check, stride=3)
    print(len(seen), check(), works(0, "wand"))
    """
    assert machine.run(script) == "2 True True"


def test_real_signals_during_map(machine, schedule_name):
    script = f"""
    import itertools, signal
    use_schedule({schedule_name!r})
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    sys.unraisablehook = lambda _: None  # a signal within a finalizer is lost, so the timer repeats
    use(current().restricted(memory=TIGHT))
    image = image_of("pillow", noise(*LARGE))
    smoothing().apply(image)
    for delay in np.linspace(0.001, 0.03, 10):
        try:
            signal.setitimer(signal.ITIMER_REAL, delay, 10)
            for _ in smoothing().map(itertools.repeat(image)):
                pass
        except KeyboardInterrupt:
            signal.setitimer(signal.ITIMER_REAL, 0)
            print(works(0, "pillow", LARGE))
    """
    assert machine.run(script).split() == ["True"] * 10


def test_a_map_hangs_nowhere_and_leaves_no_task_running(opencl):
    """A thread pool's own code counts too, since its locks may be taken in Python."""
    script = """
    from magickcl.calls import dispatch
    from tests.safety.interrupts import interrupt_everywhere
    use_schedule("tiles")
    operation, working = smoothing(), set()
    def apply(operation, number, on_read):
        working.add(token := object())
        on_read()
        time.sleep(0.002)
        working.remove(token)
        return number
    dispatch.apply = apply
    def work():
        assert list(operation.map(range(4))) == [0, 1, 2, 3]
    work()
    modules = ("magickcl", "concurrent", "threading")
    print(interrupt_everywhere(work, lambda: not working, modules=modules))
    """
    assert int(opencl.run(script)) > 30


def test_a_long_launch_has_ended_wherever_its_wait_is_interrupted(machine):
    script = """
    from magickcl.engine import tiling
    from magickcl.runtime.native.pool import thread_pool
    from tests.safety.interrupts import interrupt_everywhere
    tiling._LONG_COST = 0
    array, operation, controls = noise(500, 700), smoothing(), []
    expected, pool = operation.apply(array), thread_pool()
    launch = pool.launch
    pool.launch = lambda request, control: (controls.append(control), launch(request))
    def check():
        running = [one for one in controls if one[1] == 1]
        return not running and (operation.apply(array) == expected).all()
    print(interrupt_everywhere(lambda: operation.apply(array), check), len(controls))
    """
    assert min(map(int, machine.run(script).split())) > 20
