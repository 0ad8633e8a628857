"""Starts the OpenCL drivers with the settings that make them safe, and lists their devices."""

from __future__ import annotations

import os
import site
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from magickcl.runtime.native.processor import instruction_sets
from magickcl.runtime.settings import thread_limit

if TYPE_CHECKING:
    import pyopencl as cl

_COMPILER_VARIABLES = ("CL_CONFIG_", "POCL_EXTRA_BUILD", "POCL_KERNELLIB", "POCL_LLVM", "PYOPENCL_BUILD", "RUSTICL_")


def driver_environment() -> dict[str, str]:
    """The variables that drivers should see as they start."""
    # pyopencl's own cache is a database, which fails in a read-only home and when damaged.
    variables = {"PYOPENCL_NO_CACHE": "1"}
    if "MAGICKCL_THREADS" in os.environ or "POCL_MAX_PTHREAD_COUNT" not in os.environ:
        variables["POCL_MAX_PTHREAD_COUNT"] = str(thread_limit())
    # Intel's wheel registers its library under a path that exists only where the wheel was built.
    within = ("Library", "bin", "intelocl64.dll") if sys.platform == "win32" else ("lib", "libintelocl.so")
    for prefix in filter(None, (sys.prefix, site.USER_BASE)):
        if os.path.exists(library := os.path.join(prefix, *within)):
            variables["OCL_ICD_FILENAMES"] = _extended("OCL_ICD_FILENAMES", library)
            if sys.platform == "win32":  # for the libraries beside it
                variables["PATH"] = _extended("PATH", os.path.dirname(library))
            break
    return variables


def _extended(variable: str, path: str) -> str:
    return os.pathsep.join(filter(None, (os.environ.get(variable), path)))


def compiler_settings() -> list[str]:
    """What can change a driver's code, besides its version. A home may be shared between unlike processors."""
    chosen = (f"{name}={text}" for name, text in os.environ.items() if name.startswith(_COMPILER_VARIABLES))
    return [*instruction_sets(), *sorted(chosen)]


def load_devices() -> list[cl.Device]:
    """Every device of every driver that starts. ImportError if pyopencl doesn't."""
    devices: list[cl.Device] = []
    with _environment(driver_environment()):
        import pyopencl as cl

        # pyopencl reports "none" as an error, both for platforms and for devices.
        with suppress(cl.Error):
            # A driver that is registered twice lists the same platform twice.
            for platform in dict.fromkeys(cl.get_platforms()):
                with suppress(cl.Error):
                    devices += platform.get_devices()
    return devices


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
