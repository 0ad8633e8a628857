"""Decides whether a device works, by a trial in another process, and remembers the answer."""

from __future__ import annotations

import glob
import hashlib
import os
import shutil
import signal
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from magickcl.runtime import gate, trial
from magickcl.runtime.cache_audit import audit
from magickcl.runtime.cache_folder import cache_folder, has_room
from magickcl.runtime.discovery import Candidate
from magickcl.runtime.loader import driver_environment
from magickcl.runtime.remedies import CHILDREN_IGNORED, NO_CACHE, NO_LINKER, UNKNOWN_CPU
from magickcl.runtime.stacks import on_large_stack

_TRIAL_SECONDS = 120
# Any other fault may pass, as when a GPU is busy, and must not keep a device out of use.
_LASTING = {b"works": "", b"no linker": NO_LINKER, b"unknown cpu": UNKNOWN_CPU}
_LINKED_FILES = ("/usr/lib/gcc/*/*/libgcc.a", "/usr/lib/*-linux-gnu/libc.so", "/usr/lib*/libc.so")
_RUN_SCRIPT = "import sys; sys.path[:] = sys.argv[4:]; import runpy; runpy.run_path(sys.argv[3], None, '__main__')"

_lock = threading.Lock()
_faults: dict[str, str] = {}


def fault(candidate: Candidate, *, afresh: bool = False) -> str:
    """Why the device can't be used, or "" if it can. `afresh` ignores what is remembered."""
    if candidate.is_pocl_cpu and (folder := cache_folder()) and not has_room(folder):
        return NO_CACHE  # not remembered, because space may be freed
    key = _fingerprint(candidate)
    if afresh or key not in _faults:
        with gate.inside(), _lock:
            if afresh or key not in _faults:
                _faults[key] = _recall_or_try(candidate, key, afresh)
    return _faults[key]


def _recall_or_try(candidate: Candidate, key: str, afresh: bool) -> str:
    folder = cache_folder()
    if folder is None:
        return NO_CACHE if candidate.is_pocl_cpu else _try(candidate)
    record = folder / f"verdict-{key}"
    if not afresh:
        with suppress(OSError, KeyError):  # a missing, half-written or damaged record is no verdict
            return _LASTING[record.read_bytes()]
    found = _try(candidate)
    words = {meaning: word for word, meaning in _LASTING.items()}
    with suppress(OSError):
        record.write_bytes(words.get(found, b""))
    return found


def _fingerprint(candidate: Candidate) -> str:
    """Changes whenever the verdict might, as when a cache is copied into a slimmer container."""
    facts: list[object] = [*candidate.signature]
    if candidate.is_pocl_cpu:
        facts += [shutil.which("ld"), _children_ignored()]
        facts += sorted(path for pattern in _LINKED_FILES for path in glob.glob(pattern))
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def _children_ignored() -> bool:
    return hasattr(signal, "SIGCHLD") and signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN


def _try(candidate: Candidate) -> str:
    output = _run_in_child(candidate)
    if trial.STARTED not in output:
        output = _run_here(candidate)
    if trial.PASSED in output:
        return ""
    if candidate.is_pocl_cpu and "unknown target CPU" in output:
        return UNKNOWN_CPU
    if candidate.is_pocl_cpu and any(sign in output for sign in ("linker", "ld:", '"ld"', "Final linking")):
        return CHILDREN_IGNORED if _children_ignored() else NO_LINKER
    last_words = output.replace(trial.STARTED, "").strip().rpartition("\n")[2]
    return f"the trial kernel failed: {last_words or 'the driver crashed'}"


def _run_in_child(candidate: Candidate) -> str:
    import subprocess

    # In a frozen program or an application server, sys.executable is not an interpreter.
    if getattr(sys, "frozen", False) or not Path(sys.executable or "").name.lower().startswith("python"):
        return ""
    command = [sys.executable, "-c", _RUN_SCRIPT, *candidate.signature[:2], trial.__file__]
    command += map(str, sys.path)
    variables = {**os.environ, **driver_environment(), "PYOPENCL_NO_CACHE": "1", "PYTHONWARNINGS": "ignore"}
    try:
        with ExitStack() as cleanup:
            if candidate.is_pocl_cpu:  # an empty cache, or the trial might not need the linker
                empty = tempfile.TemporaryDirectory(prefix="trial-", dir=cache_folder())
                variables["POCL_CACHE_DIR"] = cleanup.enter_context(empty)
            child = subprocess.run(
                command,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=_TRIAL_SECONDS,
            )
    except subprocess.TimeoutExpired:
        return f"{trial.STARTED}\nno answer in {_TRIAL_SECONDS} seconds"
    except OSError:
        return ""
    return child.stdout.decode(errors="replace")


def _run_here(candidate: Candidate) -> str:
    """The trial without a second interpreter. What is known to abort is looked for first."""
    handle = candidate.handle
    assert handle is not None
    libgcc, *libc = map(glob.glob, _LINKED_FILES)
    if candidate.is_pocl_cpu and (_children_ignored() or not (shutil.which("ld") and libgcc and any(libc))):
        return "no linker"
    if candidate.is_pocl_cpu and (folder := cache_folder()):
        audit(folder / "pocl")
    try:
        on_large_stack(lambda: trial.run_trial(handle))
    except Exception as error:
        return str(error)
    return trial.PASSED
