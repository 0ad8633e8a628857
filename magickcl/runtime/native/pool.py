"""The threads of cl_programs/native/pool.cl. They run no Python, so waking one never involves the GIL."""

from __future__ import annotations

import ctypes
import threading
from ctypes import c_int, c_size_t, c_void_p
from functools import cache

from magickcl.engine.functions import template_text
from magickcl.runtime.native.libraries import Loaded, load
from magickcl.runtime.native.processor import instruction_sets
from magickcl.runtime.settings import allowed_cores, thread_limit
from magickcl.runtime.workers import on_fork, with_large_stacks

# `services` in pool.cl. Python's own threads and locks are the same on every system.
_SERVICES = (
    *("PyMem_RawCalloc", "PyThread_start_new_thread"),
    *("PyThread_allocate_lock", "PyThread_free_lock", "PyThread_acquire_lock", "PyThread_release_lock"),
)


class ThreadPool:
    def __init__(self, library: Loaded) -> None:
        self.launch, self.cancel = library.functions["launch"], library.functions["cancel"]
        self.launch.restype = self.cancel.restype = None
        # These two keep the GIL, which starting a thread needs.
        create = ctypes.PYFUNCTYPE(c_size_t, c_void_p, c_int, c_void_p)(library.address_of("create"))
        self._start = ctypes.PYFUNCTYPE(None, c_void_p, c_void_p)(library.address_of("start"))
        self._serve = library.address_of("serve")
        services = [ctypes.cast(getattr(ctypes.pythonapi, name), c_void_p) for name in _SERVICES]
        size, cores = thread_limit(), allowed_cores()
        # Linux often wakes two threads on one core, and migrates one only after a short kernel is over.
        # Binding prevents that. With fewer threads than cores it would crowd every process onto the same few.
        bound = (c_int * size)(*cores) if size == len(cores) else None
        self.address: int = create((c_void_p * len(services))(*services), size, bound)
        self.started = False

    def start(self) -> None:
        with_large_stacks(lambda: self._start(self.address, self._serve))
        self.started = True


@cache
def _library() -> Loaded:
    library = load(template_text("native/pool.cl"), (), instruction_sets()[0])
    library.unloading.detach()  # its threads never end
    return library


_pools: list[ThreadPool] = []
_lock = threading.Lock()


def thread_pool() -> ThreadPool:
    """This process's pool, made on first use."""
    if not _pools:
        with _lock:
            if not _pools:
                _pools.append(ThreadPool(_library()))
    return _pools[0]


def started_threads() -> int:
    return thread_limit() if _pools and _pools[0].started else 0


def _after_fork() -> None:
    global _lock
    _lock = threading.Lock()
    _pools.clear()


on_fork(_after_fork)
