"""Runs a device's trial, and turns the outcome into a verdict with a reason that a user can read."""

from __future__ import annotations

import importlib
import math
import re
from collections.abc import Callable
from typing import NamedTuple

from magickcl.errors import BuildError, DeviceError, OutOfDeviceMemory
from magickcl.runtime.opencl import discovery
from magickcl.runtime.remedies import system_install

#: How long to cache a failure that may be temporary. A new trial in every process would cost too much.
DOUBTFUL_SECONDS = 3600.0
OPENING = "opening the device"
_LONGEST_QUOTE = 200
# An entry point, not an import: the trial runs operations, which are layered above the runtime.
_TRIAL = "magickcl.trial"


class WrongPixels(Exception):
    """Its argument is the name of the check that failed."""


class Verdict(NamedTuple):
    fault: str  # "" if the device works
    seconds: float  # for how long other processes may rely on it


def try_here(index: int, announce: Callable[[str], object] = str) -> Verdict:
    """The trial of a listed device, in this process, which the driver may hang or abort."""
    trial = importlib.import_module(_TRIAL)
    announce(OPENING)
    try:
        context = discovery.open_untried(index)
    except DeviceError as error:
        return Verdict(f"it could not be opened, and may be busy: {_summary(str(error))}", 0)
    try:
        trial.run_trial(discovery.candidates()[index].device, context, announce)
    except WrongPixels as error:
        return Verdict(f"it gave wrong pixels for {error}", DOUBTFUL_SECONDS)
    except (OutOfDeviceMemory, MemoryError):
        return Verdict("it had no free memory", 0)
    except BuildError as error:
        return recognised(error.log) or Verdict(f"it can't build our kernels: {_summary(error.log)}", DOUBTFUL_SECONDS)
    except Exception as error:
        return Verdict(f"its trial failed: {_summary(str(error)) or type(error).__name__}", 0)
    return Verdict("", math.inf)


def crashed(step: str, cause: str, output: str) -> Verdict:
    """`cause` is a signal's name or an exit status, and `output` what the driver printed."""
    if known := recognised(output):
        return known
    # These signals come from outside, as when memory is short.
    transient = step == OPENING or cause in ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")
    fault = f"its driver crashed ({cause}) while {step}: {_summary(output)}".removesuffix(": ")
    return Verdict(fault, 0 if transient else DOUBTFUL_SECONDS)


def recognised(log: str) -> Verdict | None:
    """The cause of a failure, if the driver's log shows a known one."""
    if "unknown target CPU" in log:
        return Verdict("its compiler is too old to know this processor", math.inf)
    if re.search("No space left|quota exceeded", log):
        return Verdict("the disk had no room for its compiler's files", 0)
    if "Error waiting for child process" in log:
        return Verdict("it can't run its linker while this process ignores SIGCHLD", 0)
    if re.search(r'Final linking|linker command|\bld: |"ld"', log):
        return Verdict(f"it can't link kernels. Run: {system_install(apt='gcc', dnf='gcc', conda='pocl')}", 0)
    return None


def _summary(log: str) -> str:
    """The first error, or else the last line."""
    lines = [line.strip() for line in log.splitlines() if line.strip() and not line.startswith("(options:")]
    line = next((one for one in lines if re.search(r"(?i)\berror\b", one)), lines[-1] if lines else "")
    return line[:_LONGEST_QUOTE].rstrip(".")
