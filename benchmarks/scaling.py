"""How a chain's time and memory grow with the image, up to 400 megapixels in a 256 MiB device budget. Linux only."""

from __future__ import annotations

import multiprocessing
import os
import time
from pathlib import Path

from benchmarks.inputs import photograph


def _peak_bytes() -> int:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def measure(side: int) -> str:
    import magickcl as cl
    from magickcl.runtime.devices import preferred
    from magickcl.runtime.streams import resources_of

    chain = cl.CLBlur(sigma=2) | cl.CLModulate(saturation=120) | cl.CLConvolve([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])
    chain.apply(photograph(2000, 2000, 3, "uint8"))
    image = photograph(side, side, 3, "uint8")
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak of making the image
    before = _peak_bytes()
    times = []
    for _ in range(3):
        start = time.perf_counter()
        chain.apply(image)
        times.append(time.perf_counter() - start)
    extra = (_peak_bytes() - before) / image.nbytes
    pools = resources_of(preferred().open())
    held = max(pools.device_memory.peak, pools.host_memory.peak) / 2**20
    pixels = side * side / 1e6
    return (
        f"| {pixels:.0f} | {times[0] * 1e3 / pixels:.2f} | {min(times) * 1e3 / pixels:.2f} | {extra:.2f} | {held:.0f} |"
    )


if __name__ == "__main__":
    os.environ["MAGICKCL_MEMORY"] = "256MiB"
    print("| Megapixels | First call, ms each | Later, ms each | Host memory with the result, images | Device MiB |")
    print("|---|---|---|---|---|")
    # A process for each size, since peak memory never falls.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print(*pool.map(measure, (3163, 5477, 10000, 20000), 1), sep="\n")
