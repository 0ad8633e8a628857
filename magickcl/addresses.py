"""Arrays and raw addresses."""

from __future__ import annotations

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np

from magickcl.spec import Array


def address_of(array: Array) -> int:
    """NumPy's C interface puts it first after the object's header. Asking for it takes ten times as long."""
    return ctypes.c_size_t.from_address(id(array) + object.__basicsize__).value


def array_at(
    address: int, shape: tuple[int, ...], typestr: str = "|u1", owner: Any = None, writable: bool = True
) -> Array:
    """An array over memory that `owner` keeps alive, or else the caller."""
    interface = {"shape": shape, "typestr": typestr, "data": (address, not writable), "version": 3}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))
