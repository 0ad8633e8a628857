"""Arrays and raw addresses."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np

from magickcl.spec import Array


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def array_at(address: int, shape: tuple[int, ...], typestr: str = "|u1", owner: Any = None) -> Array:
    """A writable array over memory that `owner` keeps alive, or else the caller."""
    interface = {"shape": shape, "typestr": typestr, "data": (address, False), "version": 3}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))
