"""What to tell someone whose machine can't run kernels."""

from __future__ import annotations

import os
import platform
import shlex
import shutil
import sys
from collections.abc import Iterable

AFTER_FORK = (
    'Start workers with multiprocessing\'s "spawn" or "forkserver" method, or fork before OpenCL is first used.'
)
NO_LINKER = "PoCL could not link a kernel: it needs ld and the libgcc and libc development files"
CHILDREN_IGNORED = "PoCL can't wait for its linker while SIGCHLD is ignored: restore that signal's default"
UNKNOWN_CPU = "this version of PoCL does not know this processor"
NO_CACHE = (
    "PoCL has no folder in which it may write and run kernels: "
    "set POCL_CACHE_DIR to a writable one that has free space (mind ulimit -f) and is not mounted noexec"
)

# The loader in older pyopencl wheels can't be pointed at one more library.
_INTEL_PACKAGES = "intel-opencl-rt intel-cmplr-lib-rt 'pyopencl>=2026.1.5'"
_LINKER_COMMANDS = {
    "apt-get": "apt-get update && apt-get install -y gcc libc6-dev",
    "dnf": "dnf install -y gcc glibc-devel",
    "zypper": "zypper install -y gcc glibc-devel",
    "pacman": "pacman -S --noconfirm gcc",
}


def pip_install(packages: str) -> str:
    return f"{shlex.quote(sys.executable)} -m pip install {packages}"


def mending_command(faults: Iterable[str]) -> str:
    """The one shell command that gives this machine a device, when those it has show these faults."""
    faults = set(faults)
    if NO_CACHE in faults:
        return "export POCL_CACHE_DIR=/a/writable/folder"
    if sys.platform != "linux":
        return "conda install -c conda-forge pyopencl pocl"
    linker = next((command for tool, command in _LINKER_COMMANDS.items() if shutil.which(tool)), None)
    if NO_LINKER in faults and linker and os.geteuid() == 0:
        return linker
    if platform.machine() == "x86_64":
        # Intel's runtime needs neither a linker nor root, and runs on processors that PoCL doesn't know.
        return pip_install(_INTEL_PACKAGES if faults else "pocl-binary-distribution")
    if NO_LINKER in faults and linker:
        return f"sudo sh -c {shlex.quote(linker)}"
    if shutil.which("apt-get"):
        return f"{'sudo ' if os.geteuid() else ''}apt-get install -y pocl-opencl-icd"
    return "conda install -c conda-forge pyopencl pocl"
