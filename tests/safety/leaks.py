"""Mixed calls with ever new sizes and parameters, and what the process holds after them."""

import ctypes
import functools
import gc
import mmap
from pathlib import Path

import numpy as np

import magickcl
from magickcl.runtime import choice, memory, streams
from tests.devices import current
from tests.images import noise
from tests.safety.scenes import image_of, levels_of

_PIXELS = noise(400, 400)


def mixed_calls(numbers, kinds):
    for number in numbers:
        rng = np.random.default_rng(number)
        height, width = rng.integers(20, 400, 2)
        image = image_of(kinds[number % len(kinds)], _PIXELS[:height, :width])
        operation = [
            magickcl.CLConvolve(rng.random((3, 3))),
            magickcl.CLGamma(1.1 + rng.random()),
            magickcl.CLOverlay(_PIXELS[:width, :height], *rng.integers(1, 9, 2), opacity=0.1 + rng.random() / 2),
            magickcl.CLContrastStretch(rng.random() / 10),
            magickcl.CLConvolve(rng.random((3, 3))),
        ][number % 5]
        with magickcl.use(current()):
            # Repeats use what was bound before.
            results = list(operation.map([image] * 3)) if number % 5 == 4 else [operation.apply(image)]
        assert levels_of(results[-1]).shape == (height, width, 3)


def holdings():
    """Counts of what is in use, and of what caches keep. Idle pools are emptied, having limits of their own."""
    context = current().open()
    resources = streams.resources_of(context)
    gc.collect()
    pools = (*resources.pools, memory.results)
    assert all(pool._idle_bytes <= pool.idle_limit and len(pool._idle) <= 128 for pool in pools)
    assert max(resources.kept_tiles.count, resources.kept_launches.count) <= 16
    for pool in pools:
        pool.trim()
    ctypes.CDLL(None).malloc_trim(0)
    objects = gc.get_objects()
    caches = [one for one in objects if type(one) is functools._lru_cache_wrapper and "magickcl" in one.__module__]
    return {
        "host bytes": int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE,
        "pool bytes": sum(pool.held for pool in pools),
        "objects": len(objects),
        "cached values": sum(cache.cache_info().currsize for cache in caches),
        "programs": context._programs.count,
        "queues": len(resources._idle),
        "driver's queues": len(getattr(context, "_queues", ())),
        "device choices": len(choice._claims),
        "threads": len(list(Path("/proc/self/task").iterdir())),
        "files": len(list(Path("/proc/self/fd").iterdir())),
    }
