"""`magickcl doctor`: shows what works on this machine, and how to mend what doesn't."""

from __future__ import annotations

import importlib.util
import os
import platform
import shutil
import subprocess
import sys
from importlib import metadata

from magickcl.errors import DeviceError
from magickcl.runtime.cache_folder import cache_folder
from magickcl.runtime.devices import current, prove_devices
from magickcl.runtime.remedies import pip_install
from magickcl.target import Target

# NumPy comes first, as it does in real use: that order decides which libstdc++ ImageMagick gets.
_ASK_IMAGEMAGICK = """
import numpy, wand.api, wand.image, wand.version as v
wand.image.Image(width=1, height=1).close()
print(*v.MAGICK_VERSION.split()[:2], f"Q{v.QUANTUM_DEPTH}" + "-HDRI" * bool(v.MAGICK_HDRI), end=" ")
print("from", wand.api.library._name)
"""


def doctor() -> int:
    """Print the report. The result is 0 if a device is ready for use, and otherwise 1."""
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    print(", ".join(f"{name} {_version(name)}" for name in ("NumPy", "Pillow", "pyopencl", "Wand")))
    print(_imagemagick())
    print(f"Kernel cache: {cache_folder() or 'none'}\nDevices:", flush=True)
    try:
        for label, kind, target, fault in prove_devices():
            print(f"  {'FAILED' if fault else 'ok':6} {kind} {label}: {fault or _abilities(target)}", flush=True)
        print(f"In use: {current()}")
    except (DeviceError, ValueError) as error:
        print(error)
        return 1
    return 0


def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "missing"


def _abilities(target: Target) -> str:
    doubles = "doubles" if target.doubles else "no doubles"
    return f"{target.units} compute units, {target.memory >> 20} MiB budget, {doubles}"


def _imagemagick() -> str:
    """Asks another process, since a broken library can take its process down."""
    if importlib.util.find_spec("wand") is None:
        return f"ImageMagick: optional, and needs Wand. To add it, run: {pip_install('Wand')}"
    try:
        child = subprocess.run(
            [sys.executable, "-c", _ASK_IMAGEMAGICK], capture_output=True, errors="replace", timeout=60
        )
    except subprocess.TimeoutExpired:
        return "ImageMagick: optional, and hangs when loaded"
    if child.returncode == 0:
        found = child.stdout.strip()
        if os.environ.get("MAGICK_HOME", "") in found:
            return found
        return f"{found}\nThe one in MAGICK_HOME does not load. To use it, run: {_imagemagick_command()}"
    state = "crashes when loaded" if child.returncode < 0 else "does not load"
    return f"ImageMagick: optional, and {state}. To add it, run: {_imagemagick_command()}"


def _imagemagick_command() -> str:
    home = os.environ.get("MAGICK_HOME")
    if home and os.path.exists(runtime := os.path.join(home, "lib", "libstdc++.so.6")):
        return f"export LD_PRELOAD={runtime}"
    if shutil.which("apt-get"):
        return f"{'sudo ' if os.geteuid() else ''}apt-get install -y libmagickwand-dev"
    if shutil.which("brew"):
        return "brew install imagemagick"
    return "conda install -c conda-forge imagemagick"
