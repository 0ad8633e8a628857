"""The tiny kernel that proves a device. It also runs as a script, so it imports nothing of magickcl."""

from __future__ import annotations

import sys
from array import array
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyopencl as cl

STARTED, PASSED = "trial started", "trial passed"
_SOURCE = "kernel void trial(global int *x) { int i = get_global_id(0); x[i] = 3 * x[i] + i; }"


def run_trial(device: cl.Device) -> None:
    """Raise unless `device` builds the kernel and gives the right answer. A driver may also abort."""
    import pyopencl as cl

    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    values = array("i", range(64))
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    kernel = cl.Kernel(cl.Program(context, _SOURCE).build(), "trial")
    kernel.set_arg(0, buffer)
    cl.enqueue_nd_range_kernel(queue, kernel, (len(values),), None)
    cl.enqueue_copy(queue, values, buffer)
    if list(values) != [4 * i for i in range(len(values))]:
        raise RuntimeError("the trial kernel gave a wrong answer")


def _main(platform_version: str, name: str) -> None:
    import pyopencl as cl

    print(STARTED, flush=True)
    platforms = (one for one in cl.get_platforms() if one.version == platform_version)
    run_trial(next(device for one in platforms for device in one.get_devices() if device.name == name))
    print(PASSED, flush=True)


if __name__ == "__main__":
    _main(*sys.argv[1:3])
