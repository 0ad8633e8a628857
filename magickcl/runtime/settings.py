"""The environment variables that limit memory and threads."""

from __future__ import annotations

import os
import re

_SIZE = re.compile(r"(\d{1,20}(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?", re.IGNORECASE)
_MOST_THREADS = 4096


def memory_limit(text: str) -> int:
    """The bytes that a value of MAGICKCL_MEMORY means. MiB counts in 1024s and MB in 1000s."""
    size = 0
    if match := _SIZE.fullmatch(text.strip()):
        number, prefix, binary = match.groups()
        power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
        size = int(float(number) * (1024 if binary else 1000) ** power)
    if size < 1:
        raise ValueError(f"MAGICKCL_MEMORY must be a positive size such as 268435456 or 256MiB, not {text!r}")
    return size


def thread_limit() -> int:
    """How many threads a CPU device may use: MAGICKCL_THREADS, or the cores this process may run on."""
    text = os.environ.get("MAGICKCL_THREADS", "").strip()
    if not text:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not (text.isdecimal() and 1 <= int(text) <= _MOST_THREADS):
        raise ValueError(f"MAGICKCL_THREADS must be a whole number from 1 to {_MOST_THREADS}, not {text!r}")
    return int(text)
