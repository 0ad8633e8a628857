"""Runs scripts in fresh interpreters, since drivers start once for each process and may abort it."""

import os
import signal
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PRELUDE = '''
import os, sys, threading, time
import numpy as np
from magickcl.errors import DeviceError
from magickcl.runtime.devices import devices, use
from magickcl.runtime.raw import Out, run_kernel
from tests.devices import current

SOURCE = """kernel void add(global const int *x, int k, int rounds, global int *y) {
    volatile int spin = 0;
    for (int i = 0; i < rounds; i++) spin++;
    y[get_global_id(0)] = x[get_global_id(0)] + k;
}"""

def add(k=1, rounds=0, fresh=False):
    """True if a kernel gives the right answer. `fresh` forces a build."""
    x, y = np.arange(64, dtype=np.int32), np.empty(64, np.int32)
    source = SOURCE + f"constant long unique = {time.time_ns()};" * fresh
    run_kernel(source, "add", 64, x, k, rounds, Out(y))
    return bool((y == x + k).all())

def outcome():
    try:
        return add()
    except DeviceError as error:
        return f"DeviceError: {error}"
'''


class Machine:
    """A home folder and an environment of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.cache = self.home / ".cache" / "magickcl"
        for name in ("home", "tmp"):
            (folder / name).mkdir()
        ignored = ("MAGICKCL_", "POCL_", "XDG_CACHE", "OCL_ICD_FILENAMES")
        self.environment = {name: text for name, text in os.environ.items() if not name.startswith(ignored)}
        self.environment |= {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
        }
        self.environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
        self.scripts = 0

    def start(self, script, prefix=(), **variables):
        self.scripts += 1
        path = self.folder / f"script{self.scripts}.py"
        path.write_text(PRELUDE + textwrap.dedent(script))
        # Newer Pythons warn about any fork in a process that has threads.
        command = [*prefix, sys.executable, "-W", "error", "-W", "ignore:This process", str(path)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env=self.environment | variables, start_new_session=True, **pipes)

    def finish(self, process, seconds=90):
        """What the script printed. It must end in time, with status 0 and nothing on stderr."""
        try:
            output, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            pytest.fail(f"The script hung: {process.communicate()}")
        assert (process.returncode, errors) == (0, ""), f"{process.returncode}\n{output}\n{errors}"
        return output.strip()

    def run(self, script="print(outcome())", **options):
        return self.finish(self.start(script, **options))


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def has_ended(pid):
    with suppress(OSError):  # an orphan may never be reaped
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False
