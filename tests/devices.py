"""Imports little, since the tests' scripts use it too."""

from magickcl.runtime.devices import selection


def current():
    """The chosen device, or else the CPU."""
    return selection()[0]
