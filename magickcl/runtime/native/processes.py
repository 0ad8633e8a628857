"""Runs the compiler and the linker so that they end when the call, or the process, does."""

from __future__ import annotations

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

from magickcl.errors import DeviceError
from magickcl.runtime.workers import POLL_SECONDS, no_fork, raise_if_cancelled


def start(command: Sequence[str | Path], **options: Any) -> subprocess.Popen[bytes]:
    """A child with one pipe for all its output, and no console of its own."""
    with no_fork:  # a process forked now would hold the child's pipes open
        return subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # Ctrl-C is for the caller to handle
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            **options,
        )


def run(command: Sequence[str | Path], folder: Path) -> str:
    """What the command printed."""
    # Clang takes options from the environment, and the cache's keys don't cover those.
    environment = {name: os.environ[name] for name in ("SYSTEMROOT", "PATH") if name in os.environ}
    with ExitStack() as stack:
        lifeline, held = os.pipe()
        stack.callback(os.close, held)
        stack.callback(os.close, lifeline)
        try:
            child = start(command, cwd=folder, env=environment, stdin=lifeline)
        except OSError as error:
            if not folder.exists():
                raise
            raise DeviceError(f"The compiler can't be started: {error}") from error
        stack.enter_context(child)
        stack.callback(child.wait)
        stack.callback(child.kill)
        _end_with_this_process(child, lifeline)
        output = wait_for_output(child).decode(errors="replace")
    if child.returncode == -signal.SIGINT:  # Ctrl-C came before the child had a session of its own.
        return run(command, folder)
    return output + (f"\n{signal.Signals(-child.returncode).name}" if child.returncode < 0 else "")


def wait_for_output(child: subprocess.Popen[bytes]) -> bytes:
    """A signal or a cancellation ends the wait, but not the child."""
    while True:
        with suppress(subprocess.TimeoutExpired):
            return child.communicate(timeout=POLL_SECONDS)[0]
        raise_if_cancelled()


def _end_with_this_process(child: subprocess.Popen[bytes], lifeline: int) -> None:
    """SIGTERM runs none of our code, but it closes our files. macOS can't act on that, and lets the build finish."""
    if sys.platform == "linux":
        import fcntl

        # The child is signalled when the pipe's other end is closed.
        with suppress(OSError):  # it may have ended already
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, child.pid)
            fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    elif sys.platform == "win32":
        process = ctypes.c_void_p(child._handle)  # type: ignore[attr-defined]
        ctypes.WinDLL("kernel32").AssignProcessToJobObject(_job(), process)


if sys.platform == "win32":

    @cache
    def _job() -> ctypes.c_void_p:
        """Windows ends the processes in this job when its handle is closed."""
        kernel = ctypes.WinDLL("kernel32")
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        extended_limits, kill_on_close = 9, 0x2000
        limits = (ctypes.c_uint64 * 18)(0, 0, kill_on_close)  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
        kernel.SetInformationJobObject(job, extended_limits, limits, ctypes.sizeof(limits))
        return job
