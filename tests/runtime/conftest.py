"""Machines on which PoCL has never run, or has run once."""

import os
import shutil

import pytest

from tests.machine import Machine


@pytest.fixture
def cold(tmp_path_factory, _used_machine):
    """A machine on which magickcl has never run."""
    return Machine(tmp_path_factory.mktemp("cold"))  # a short name leaves room for forkserver's socket


@pytest.fixture(scope="session")
def _used_machine(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("used"))
    result = machine.run()
    if result != "True" and os.environ.get("CI") != "true":
        pytest.skip(f"These tests are about PoCL, which does not work here. {result}")
    assert result == "True"
    return machine


@pytest.fixture
def warm(cold, _used_machine):
    """A machine whose cache holds a verdict and the built kernel."""
    shutil.copytree(_used_machine.cache, cold.cache)
    return cold
