"""Runs the compiler and the linker so that they end when the call, or the process, does."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from magickcl.errors import DeviceError
from magickcl.runtime.workers import POLL_SECONDS, raise_if_cancelled

# A child that is forked while a process is being started would hold that one's pipes open.
_starting = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_starting.acquire,
        after_in_parent=_starting.release,
        after_in_child=_starting._at_fork_reinit,  # type: ignore[attr-defined]
    )


def run(command: Sequence[str | Path], folder: Path) -> str:
    """What the command printed."""
    # Clang takes options from the environment, and the cache's keys don't cover those.
    environment = {name: os.environ[name] for name in ("SYSTEMROOT", "PATH") if name in os.environ}
    with ExitStack() as stack:
        lifeline, held = os.pipe()
        stack.callback(os.close, held)
        stack.callback(os.close, lifeline)
        with _starting:
            try:
                child = subprocess.Popen(
                    command,
                    cwd=folder,
                    env=environment,
                    stdin=lifeline,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            except OSError as error:
                if not folder.exists():
                    raise
                raise DeviceError(f"The compiler can't be started: {error}") from error
        stack.enter_context(child)
        stack.callback(child.wait)
        stack.callback(child.kill)
        _end_with_this_process(child.pid, lifeline)
        while True:
            with suppress(subprocess.TimeoutExpired):
                output = child.communicate(timeout=POLL_SECONDS)[0].decode(errors="replace")
                return output + (f"\n{signal.Signals(-child.returncode).name}" if child.returncode < 0 else "")
            raise_if_cancelled()


def _end_with_this_process(child: int, lifeline: int) -> None:
    """SIGTERM runs none of our code, but it closes the pipe's other end. Linux then signals the child."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # it may have ended already
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, child)
            fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
