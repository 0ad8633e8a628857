"""Whatever could hang or kill the interpreter runs as a script."""

import os
import shlex
import textwrap

import pytest

from conftest import opencl_device
from magickcl.runtime import cache
from tests.machine import Machine

_IMPORTS = '''
import magickcl
from tests.images import noise
from tests.safety.scenes import *

def use_schedule(name):
    """For "tiles", a GPU or an OpenCL runtime that stands in for one."""
    if name == "tiles":
        device = next(one for one in devices() if one.target.device is not None)
        modest = device.restricted(schedule="tiles", local_memory=32 << 10, max_group=256)
        use(device if device.kind == "gpu" else modest)
'''


class _Filtering(Machine):
    def start(self, script, prefix=(), **variables):
        return super().start(_IMPORTS + textwrap.dedent(script), prefix, **variables)


@pytest.fixture
def cold(tmp_path_factory):
    """A machine on which magickcl has never run."""
    return _Filtering(tmp_path_factory.mktemp("cold"))  # a short name leaves room for forkserver's socket


@pytest.fixture
def machine(cold):
    """One that shares this process's caches and the drivers', so that each kernel is built once."""
    cold.environment["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    cold.environment[cache.VARIABLE] = os.environ.get(cache.VARIABLE, "")
    return cold


@pytest.fixture
def opencl(machine):
    """The same, for scripts that need an OpenCL device."""
    opencl_device()
    return machine


@pytest.fixture(params=["strips", "tiles"])
def schedule_name(request):
    """For a script's `use_schedule`."""
    if request.param == "tiles":
        opencl_device()
    return request.param


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, checks its exit status, and returns what it printed."""
    from magickcl.cli import main

    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        found = main(shlex.split(line))
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed.err if status else printed.out + printed.err

    return run
