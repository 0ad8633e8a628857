"""`magickcl doctor`: shows what works on this machine, and how to mend what doesn't."""

from __future__ import annotations

import importlib.util
import os
import platform
import subprocess
import sys
from contextlib import suppress
from importlib import metadata

import numpy as np

from magickcl.errors import DeviceError, NoCacheFolder
from magickcl.ops.convolution import CLConvolve
from magickcl.runtime import cache
from magickcl.runtime.devices import Device, built_in, default_gpu, opencl_devices, opencl_fault, selection, use
from magickcl.runtime.native.pool import thread_pool
from magickcl.runtime.opencl import discovery
from magickcl.runtime.remedies import opencl_install, pip_install, system_install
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
    print(", ".join(f"{name} {_version(name)}" for name in ("NumPy", "Pillow", "ziglang", "pyopencl", "Wand")))
    print(_imagemagick())
    print(f"Kernel cache: {_cache()}\nDevices:", flush=True)
    try:
        faults = {}
        for device in filter(None, [built_in(), *opencl_devices()]):
            fault = faults[device.target.device] = _fault(device)
            state = "FAILED" if fault else "ok"
            print(f"  {state:6} {device.kind} {device}: {fault or _abilities(device.target)}", flush=True)
        if all(fault for index, fault in faults.items() if index is not None):
            advice = discovery.problem() or f"To add one, run: {opencl_install()}"
            print(f"OpenCL: no device. Only run_kernel needs one. {advice}")
        device, is_fixed = selection()
        gpu = None if is_fixed else default_gpu()
        print(f"In use: {device}{f', and for heavy work {gpu}' if gpu else ''}")
    except (DeviceError, ValueError) as error:
        print(error)
        return 1
    return 1 if faults[device.target.device] else 0


def _fault(device: Device) -> str:
    """Why the device fails a new trial, or "" if it passes."""
    if device.target.device is not None:
        return opencl_fault(device, afresh=True)
    try:
        with use(device):
            result = CLConvolve([[1, 1, 1]]).apply(np.array([[0, 90, 0]], np.uint8))
    except NoCacheFolder as error:
        with suppress(DeviceError):
            thread_pool()  # every filled cache holds it
            return ""
        return str(error)
    except DeviceError as error:
        return str(error)
    return "" if result.tolist() == [[30, 30, 30]] else "it gave wrong pixels"


def _cache() -> str:
    folder, chosen = next(cache.writable_folders(), None), cache.chosen_folder()
    if folder is None:
        return "no folder is writable, so only the kernels that a cache already holds can run"
    passed_over = chosen and folder.parent != chosen
    return f"{folder}" + (f", because {chosen} is not a folder that only you can write to" if passed_over else "")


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
    return system_install(apt="libmagickwand-dev", dnf="ImageMagick-devel", brew="imagemagick", conda="imagemagick")
