"""What to tell someone whose machine lacks something. Each command runs as printed on that machine."""

from __future__ import annotations

import os
import sys

AFTER_FORK = (
    'Start workers with multiprocessing\'s "spawn" or "forkserver" method, or fork before OpenCL is first used.'
)


def pip_install(requirement: str) -> str:
    import importlib.util
    import shlex
    import shutil
    import subprocess

    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    install = join([sys.executable, "-m", "pip", "install", requirement])
    if importlib.util.find_spec("pip"):
        return install
    if shutil.which("uv"):
        return join(["uv", "pip", "install", "--python", sys.executable, requirement])
    return f"{join([sys.executable, '-m', 'ensurepip'])} && {install}"


def system_install(*, apt: str, dnf: str, conda: str, brew: str = "") -> str:
    """Each argument is the package's name for that installer."""
    import shutil

    if sys.platform != "win32":
        sudo = "sudo " if os.geteuid() else ""
        if shutil.which("apt-get"):
            return f"{sudo}apt-get update && {sudo}apt-get install -y {apt}"
        if shutil.which("dnf"):
            return f"{sudo}dnf install -y {dnf}"
        if brew and shutil.which("brew"):
            return f"brew install {brew}"
    return f"conda install -c conda-forge {conda}"


def opencl_install() -> str:
    """The command that gives this machine an OpenCL device."""
    import sysconfig

    if sysconfig.get_platform() in ("linux-x86_64", "win-amd64"):
        return pip_install("magickcl[intel]")
    # On macOS, pyopencl's wheel sees only Apple's devices, and not Homebrew's PoCL.
    return system_install(apt="pocl-opencl-icd", dnf="pocl", conda="pyopencl pocl")
