"""How much of the machine to use: what the environment variables say, or else what the process is allowed."""

from __future__ import annotations

import ctypes
import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from magickcl.runtime.workers import on_fork

_SIZE = r"(?i)(\d{1,20}(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?"
_MAX_THREADS = 4096
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_limit(text: str) -> int:
    """The bytes that a value of MAGICKCL_MEMORY means. MiB counts in 1024s and MB in 1000s."""
    size = 0
    if match := re.fullmatch(_SIZE, text.strip()):
        number, prefix, binary = match.groups()
        power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
        size = int(float(number) * (1024 if binary else 1000) ** power)
    if size < 1:
        raise ValueError(f"MAGICKCL_MEMORY must be a positive size such as 268435456 or 256MiB, not {text!r}")
    return size


def host_memory() -> int:
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX: its own size, then the physical memory
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[1])
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def allowed_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1))


@cache
def thread_limit() -> int:
    """How many threads a CPU device may use: MAGICKCL_THREADS, or what affinity and a container's quota allow."""
    text = os.environ.get("MAGICKCL_THREADS", "").strip()
    if not text:
        return min(len(allowed_cores()), *_quotas(), _MAX_THREADS)
    if not (text.isdecimal() and 1 <= int(text) <= _MAX_THREADS):
        raise ValueError(f"MAGICKCL_THREADS must be a whole number from 1 to {_MAX_THREADS}, not {text!r}")
    return int(text)


def _quotas() -> Iterator[int]:
    """In cores, rounded up, for this process's control group and each above it."""
    lines = []
    with suppress(OSError):
        lines = _OWN_GROUPS.read_text("utf-8", "surrogateescape").splitlines()
    for _, controllers, path in (line.split(":", 2) for line in lines):
        if not controllers:  # version 2
            root, files = _GROUPS, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            root, files = _GROUPS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        # A container may see its own group as the root.
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # no limit is "max" or -1
                quota, period = (int(word) for name in files for word in (root / folder / name).read_bytes().split())
                if quota > 0:
                    yield math.ceil(quota / period)


on_fork(thread_limit.cache_clear)
