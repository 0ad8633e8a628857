"""Raises KeyboardInterrupt at each place where Python would act on Ctrl-C: as functions start and C calls end."""

import itertools
import sys
from concurrent.futures import ThreadPoolExecutor

import pyopencl as cl

from magickcl.runtime.opencl import gate


def _is_in_finalizer(frame):
    """Python itself discards what is raised there."""
    return frame is not None and (frame.f_code.co_name == "__del__" or _is_in_finalizer(frame.f_back))


def _interrupted(work, point, modules):
    passed = itertools.count()

    def strike(frame, event, _):
        ours = frame.f_globals.get("__name__", "").startswith(modules) and frame.f_code.co_name != "<genexpr>"
        if ours and event in ("call", "c_return") and not _is_in_finalizer(frame) and next(passed) == point:
            raise KeyboardInterrupt

    sys.setprofile(strike)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    assert next(passed) <= point, "the interrupt was swallowed"
    return False


def interrupt_everywhere(work, check, stride=1, waits=True, modules=("magickcl",)):
    """Interrupts `work` at one place after another, and calls `check` after each. Returns how many there were."""
    launches, enqueue = [], cl.enqueue_nd_range_kernel
    cl.enqueue_nd_range_kernel = lambda *arguments: launches.append(enqueue(*arguments)) or launches[-1]
    with ThreadPoolExecutor(1) as bystander:
        for point in itertools.count(0, stride):
            launches.clear()
            if not _interrupted(work, point, modules):
                cl.enqueue_nd_range_kernel = enqueue
                return point // stride
            running = [event for event in launches if event.command_execution_status]
            assert not (waits and running), f"a kernel outlived its buffers, at point {point}"
            assert not bystander.submit(gate._others_inside).result(), f"a fork would now wait, at point {point}"
            assert check(), f"wrong pixels after point {point}"
    return None
