"""Starts the OpenCL drivers with the settings that make them safe, and lists their devices."""

from __future__ import annotations

import importlib
import os
import site
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from magickcl.errors import DeviceError
from magickcl.runtime.cache_folder import cache_folder
from magickcl.runtime.remedies import pip_install
from magickcl.runtime.settings import thread_limit
from magickcl.runtime.stacks import large_native_stacks

if TYPE_CHECKING:
    import pyopencl as cl


def driver_environment() -> dict[str, str]:
    """The variables that drivers should see as they start."""
    # "basic" is PoCL's single-threaded device, the only one that still works after a fork.
    variables = {"POCL_DEVICES": os.environ.get("POCL_DEVICES") or "pthread basic"}
    if "MAGICKCL_THREADS" in os.environ or "POCL_MAX_PTHREAD_COUNT" not in os.environ:
        variables["POCL_MAX_PTHREAD_COUNT"] = str(thread_limit())
    threads = variables.get("POCL_MAX_PTHREAD_COUNT") or os.environ["POCL_MAX_PTHREAD_COUNT"]
    if "POCL_AFFINITY" not in os.environ and _gains_from_binding(threads):
        variables["POCL_AFFINITY"] = "1"
    if folder := cache_folder():
        variables["POCL_CACHE_DIR"] = str(folder / "pocl")
    # Intel's wheel registers its library under a path that exists only where the wheel was built.
    for prefix in filter(None, (sys.prefix, site.USER_BASE)):
        library = os.path.join(prefix, "lib", "libintelocl.so")
        if os.path.exists(library):
            listed = os.environ.get("OCL_ICD_FILENAMES")
            variables["OCL_ICD_FILENAMES"] = f"{listed}{os.pathsep}{library}" if listed else library
            break
    return variables


def _gains_from_binding(threads: str) -> bool:
    """Linux often wakes two threads on one core, and parts them only after a short kernel is over.

    PoCL can bind thread n to core n. That must give each of our cores one, and it slows a pool of processes.
    """
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
    multiprocessing = sys.modules.get("multiprocessing")
    in_a_pool = multiprocessing is not None and multiprocessing.parent_process() is not None
    return threads == str(len(cores)) and cores == set(range(len(cores))) and not in_a_pool


def load_devices() -> list[cl.Device]:
    """Every device of every driver that starts."""
    try:
        import pyopencl as cl
    except ImportError as error:
        raise DeviceError(f"pyopencl does not load ({error}). Run: {pip_install('pyopencl')}") from error
    _cache_invokers_in_memory()

    variables = driver_environment()
    devices: list[cl.Device] = []
    # pyopencl reports "none" as an error, both for platforms and for devices.
    with _environment(variables), large_native_stacks(), suppress(cl.Error):
        # A driver that is registered twice lists the same platform twice.
        for platform in dict.fromkeys(cl.get_platforms()):
            with suppress(cl.Error):
                devices += platform.get_devices()
    return devices


def _cache_invokers_in_memory() -> None:
    """pyopencl generates Python code for each Kernel object, which is slow, and never frees its text.

    Its own cache for that code is a database, which fails in a read-only home and when damaged.
    """
    import pyopencl

    pyopencl._PYOPENCL_NO_CACHE = True  # PYOPENCL_NO_CACHE would be too late if pyopencl was imported
    invoker: Any = importlib.import_module("pyopencl.invoker")
    generate = getattr(invoker, "_generate_enqueue_and_set_args_module", None)
    if generate is None:
        return
    remembered = lru_cache(maxsize=1024)(generate)
    lock = threading.Lock()  # threads that generate the same code at once cause a warning

    def generate_once(name: str, passed: int, declared: int, types: object, *flags: object) -> object:
        if types is not None:  # other users of pyopencl, whose types need not be hashable
            return generate(name, passed, declared, types, *flags)
        with lock:
            return remembered(name, passed, declared, None, *flags)

    invoker._generate_enqueue_and_set_args_module = generate_once


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
