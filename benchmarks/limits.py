"""What the hardware allows, measured with two bare kernels."""

from __future__ import annotations

import ctypes
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np

from magickcl import Device
from magickcl.engine.source import Code
from magickcl.runtime.devices import built_in
from magickcl.runtime.native.libraries import load

_MULTIPLY_ADD = """
float16 sums[12], factor = to[0];
_Pragma("unroll") for (int i = 0; i < 12; i++) sums[i] = to[i];
for (int n = 0; n < steps; n++) _Pragma("unroll") for (int i = 0; i < 12; i++) sums[i] = sums[i] * factor + factor;
_Pragma("unroll") for (int i = 1; i < 12; i++) sums[0] += sums[i];
"""
_ON_CPU = f"""
NATIVE_EXPORT __attribute__((min_vector_width(512))) void multiply_add(float16 *to, int steps) {{
    {_MULTIPLY_ADD} to[12] = sums[0];
}}"""
_ON_GPU = f"""
kernel void copy(global const uint4 *from, global uint4 *to, int steps) {{
    to[get_global_id(0)] = from[get_global_id(0)];
}}
kernel void multiply_add(global const uint4 *from, global float8 *to, int steps) {{
    {_MULTIPLY_ADD.replace("float16", "float8")} to[12 + get_global_id(0)] = sums[0];
}}"""
_BYTES = 256 << 20


def _quickest(work: Callable[[], object]) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _host_rates() -> tuple[float, float]:
    cpu = built_in()
    threads, steps = cpu.target.units, 2_000_000
    halves = [np.array_split(half, threads) for half in np.ones((2, _BYTES), np.uint8)]
    library, sums = load(_ON_CPU, (), cpu.target.isa), cpu.open().constant(bytes(1024))
    with ThreadPoolExecutor(threads) as pool:
        copying = _quickest(lambda: list(pool.map(np.copyto, *halves)))
        arguments = [ctypes.c_void_p(sums.buffer)] * threads, [steps] * threads
        computing = _quickest(lambda: list(pool.map(library.functions.multiply_add, *arguments)))
    return 2 * _BYTES / copying, 12 * 16 * steps * threads / computing


def _gpu_rates(device: Device) -> tuple[float, float]:
    import pyopencl

    context: Any = device.open()
    code, queue = Code(_ON_GPU, ("-w",)), pyopencl.CommandQueue(context.cl)
    program, buffers = context.programs([code])[code], [context.constant(bytes(_BYTES)).buffer]
    buffers.append(context.allocate(_BYTES).buffer)

    def seconds(name: str, items: int, steps: int) -> float:
        return _quickest(lambda: program.kernel(name)(queue, (items,), (128,), *buffers, np.int32(steps)).wait())

    return 2 * _BYTES / seconds("copy", _BYTES // 16, 0), 12 * 8 * 1000 * 2**20 / seconds("multiply_add", 2**20, 1000)


@cache
def rates(device: Device) -> tuple[float, float, float]:
    """Bytes a second in the device's memory and in the host's (read plus written), and multiply-adds a second."""
    host = _host_rates()
    memory, arithmetic = _gpu_rates(device) if device.kind == "gpu" else host
    return memory, host[0], arithmetic


def least_seconds(device: Device, interface: str, moved_bytes: int, multiply_adds: int) -> float:
    """The time to read the input and write the result once, or to do the arithmetic, whichever is longer."""
    memory, host_memory, arithmetic = rates(device)
    return max(moved_bytes / (memory if interface == "resident" else host_memory), multiply_adds / arithmetic)
