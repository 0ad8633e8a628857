"""Whatever could hang or kill the interpreter runs as a script."""

import textwrap

import pytest

from magickcl.runtime.cache_folder import cache_folder
from tests.machine import Machine

_IMPORTS = """
import magickcl
from tests.images import noise
from tests.safety.scenes import *

def use_schedule(name):
    if name == "tiles" and current().kind == "cpu":
        use(current().restricted(schedule="tiles", local_memory=32 << 10, max_group=256))
"""


class _Filtering(Machine):
    def start(self, script, prefix=(), **variables):
        return super().start(_IMPORTS + textwrap.dedent(script), prefix, **variables)


@pytest.fixture
def cold(tmp_path_factory):
    """A machine on which magickcl has never run."""
    return _Filtering(tmp_path_factory.mktemp("cold"))


@pytest.fixture
def machine(cold):
    """One that shares this process's kernel cache, so that each kernel is built once."""
    cold.environment["XDG_CACHE_HOME"] = str(cache_folder().parent)
    return cold
