"""Decides whether a device works, by a trial in another process, and remembers the answer."""

from __future__ import annotations

import os
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from magickcl.runtime import cache
from magickcl.runtime.opencl import trial
from magickcl.runtime.workers import on_fork

if TYPE_CHECKING:
    from magickcl.runtime.opencl.discovery import Candidate

_TRIAL_SECONDS = 120
_RUN_TRIAL = "import sys; sys.path[:] = sys.argv[4:]; import magickcl.runtime.opencl.trial as t; t.main(*sys.argv[1:4])"

_locks: dict[str, threading.Lock] = {}
_faults: dict[str, str] = {}
on_fork(_locks.clear)


def fault(candidate: Candidate, *, afresh: bool = False) -> str:
    key = cache.key_of("verdict", *candidate.signature)
    with _locks.setdefault(key, threading.Lock()):
        if afresh or key not in _faults:
            record = None if afresh else cache.read(key)
            _faults[key] = _try(candidate, key) if record is None else record.decode()
        return _faults[key]


def _try(candidate: Candidate, key: str) -> str:
    output = _run_in_child(candidate)
    last_words = output.replace(trial.STARTED, "").replace(trial.OPENED, "").strip().rpartition("\n")[2]
    found = "" if trial.PASSED in output else f"its trial failed: {last_words or 'the driver crashed'}"
    # A device that could not be opened, or had no memory, may merely be busy.
    if trial.OPENED in output and "OutOfDeviceMemory" not in output:
        cache.write(key, found.encode())
    return found


def _run_in_child(candidate: Candidate) -> str:
    import subprocess

    # In an application server, sys.executable is not an interpreter.
    named = Path(sys.executable or "").name.lower().startswith("python")
    python = sys.executable if named else os.path.join(sys.exec_prefix, "bin", "python3")
    try:
        child = subprocess.run(
            [python, "-c", _RUN_TRIAL, *candidate.signature, *map(str, sys.path)],
            env={**os.environ, "PYTHONWARNINGS": "ignore"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_TRIAL_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"{trial.OPENED}\nno answer in {_TRIAL_SECONDS} seconds"
    except OSError as error:
        return str(error)
    return child.stdout.decode(errors="replace")
