"""Runs a device's trial in a child process, since a driver may hang or abort. `main` is the child's side."""

from __future__ import annotations

import faulthandler
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from magickcl.runtime.native.processes import start, wait_for_output
from magickcl.runtime.opencl import discovery, findings
from magickcl.runtime.opencl.findings import Verdict
from magickcl.runtime.opencl.survey import Candidate
from magickcl.runtime.workers import POLL_SECONDS

_START = "import sys; sys.path[:] = sys.argv[2:]; from magickcl.runtime.opencl.child import main; main(sys.argv[1])"
# Reports share a pipe with whatever the driver prints.
_REPORT = re.compile(r"^magickcl (step|verdict): (.*)$", re.MULTILINE)
_HEARTBEAT = b"\0"


def try_in_child(candidate: Candidate, seconds: float) -> Verdict | None:
    """None if no child can be started that sees the device. The child kills itself soon after `seconds`."""
    if not (python := _interpreter()):
        return None
    target = candidate.device.target
    request = json.dumps([target.device, candidate.signature, seconds])
    # With its cache, PoCL could pass although it can no longer build anything.
    environment = {"POCL_KERNEL_CACHE": "0", **os.environ, "PYTHONWARNINGS": "ignore", "MAGICKCL_ISA": target.isa}
    try:
        child = start([python, "-c", _START, request, *map(str, sys.path)], env=environment, stdin=subprocess.DEVNULL)
    except OSError:
        return None
    output = _output_of(child).replace(_HEARTBEAT, b"").decode(errors="replace")
    reports = {kind: json.loads(text) for kind, text in _REPORT.findall(output)}
    if "verdict" in reports:
        verdict = Verdict(*reports["verdict"])
        # If its linker fails, PoCL only prints so, and skips the kernel.
        return (findings.recognised(output) if verdict.fault else None) or verdict
    if "step" not in reports:
        return None
    causes = {-one.value: one.name for one in signal.Signals}
    cause = causes.get(child.returncode, f"status {child.returncode}")
    return findings.crashed(reports["step"], cause, _REPORT.sub("", output))


def _interpreter() -> str | None:
    if getattr(sys, "frozen", False):
        return None
    if Path(sys.executable or "").name.lower().startswith("python"):
        return sys.executable
    # In an application server, sys.executable is the server.
    name = "python.exe" if sys.platform == "win32" else "bin/python{}.{}".format(*sys.version_info)
    return os.path.join(sys.exec_prefix, name)


def _output_of(child: subprocess.Popen[bytes]) -> bytes:
    try:
        return wait_for_output(child)
    except BaseException:
        child.kill()
        with suppress(subprocess.TimeoutExpired):  # a process that is stuck in a driver may take long to die
            child.communicate(timeout=1)
        raise


def main(request: str) -> None:
    index, signature, seconds = json.loads(request)
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    faulthandler.dump_traceback_later(seconds + 10, exit=True)  # for a hang that holds the GIL
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Identical GPUs share a signature, and only one of them may be free.
    if twins := [i for i, one in enumerate(discovery.candidates()) if list(one.signature) == signature]:
        _report("verdict", findings.try_here(index if index in twins else twins[0], lambda step: _report("step", step)))
    os._exit(0)  # drivers can be slow to shut down


def _report(kind: str, value: object) -> None:
    os.write(1, f"\nmagickcl {kind}: {json.dumps(value)}\n".encode())


def _end_with(parent: int) -> None:
    """Exit when the parent dies. Windows reports only the broken pipe; elsewhere a fork may keep that open."""
    with suppress(OSError):
        while os.getppid() == parent:
            os.write(1, _HEARTBEAT)
            time.sleep(POLL_SECONDS)
    os._exit(1)
