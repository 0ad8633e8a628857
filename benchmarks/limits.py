"""What the hardware allows, measured with two bare kernels."""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pyopencl

from magickcl import Device
from magickcl.runtime.memory import host_block

_SOURCE = """
kernel void copy(global const uint4 *from, global uint4 *to, int each) {
    for (int i = 0; i < each; i++) to[get_global_id(0) * each + i] = from[get_global_id(0) * each + i];
}
kernel void multiply_add(global const uint4 *from, global float8 *to, int each) {
    float8 sums[12], factor = to[0];
    _Pragma("unroll") for (int i = 0; i < 12; i++) sums[i] = to[i];
    for (int n = 0; n < each; n++) _Pragma("unroll") for (int i = 0; i < 12; i++) sums[i] = sums[i] * factor + factor;
    _Pragma("unroll") for (int i = 1; i < 12; i++) sums[0] += sums[i];
    to[12 + get_global_id(0)] = sums[0];
}"""
_BYTES = 256 << 20


@cache
def rates(device: Device) -> tuple[float, float, float]:
    """Bytes a second in the device's memory and in the host's (read plus written), and multiply-adds a second."""
    context, gpu = device.open(), device.kind == "gpu"
    queue, program = context.new_queue(), context.build(_SOURCE, ("-w",))
    host = host_block(2 * _BYTES).array.reshape(2, -1)
    host[:] = 0
    placing = pyopencl.mem_flags.COPY_HOST_PTR if gpu else pyopencl.mem_flags.USE_HOST_PTR
    buffers = [pyopencl.Buffer(context.cl, placing, hostbuf=half) for half in host]

    def seconds(name: str, items: int, each: int) -> float:
        kernel, times = pyopencl.Kernel(program, name), []
        for _ in range(7):
            start = time.perf_counter()
            kernel(queue, (items,), (128 if gpu else 1,), *buffers, np.int32(each)).wait()
            times.append(time.perf_counter() - start)
        return min(times)

    items, steps = (1 << 20, 1000) if gpu else (device.target.units, 2_000_000)
    arithmetic = 96 * items * steps / seconds("multiply_add", items, steps)
    items = _BYTES // 16 if gpu else 64
    memory = 2 * _BYTES / seconds("copy", items, _BYTES // 16 // items)
    if not gpu:
        return memory, memory, arithmetic
    with ThreadPoolExecutor(8) as pool:
        start = time.perf_counter()
        list(pool.map(np.copyto, np.split(host[1], 8), np.split(host[0], 8)))
        return memory, 2 * _BYTES / (time.perf_counter() - start), arithmetic


def least_seconds(device: Device, interface: str, moved_bytes: int, multiply_adds: int) -> float:
    """The time to read the input and write the result once, or to do the arithmetic, whichever is longer."""
    memory, host_memory, arithmetic = rates(device)
    return max(moved_bytes / (memory if interface == "resident" else host_memory), multiply_adds / arithmetic)
