"""Checks the photographic operations' parameters that are tables: nodes, matrices and lists of colours."""

from __future__ import annotations

import reprlib
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from magickcl.ops.fields import check_number

Rows = tuple[tuple[float, ...], ...]


def is_sequence(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Collection) and hasattr(value, "index") and not isinstance(value, str | bytes)


def check_rows(name: str, value: Any, wanted: str, counts: range, width: int, low: float, high: float) -> Rows:
    """Some rows of `width` numbers. `wanted` describes them to the user."""
    if not is_sequence(value) or not all(map(is_sequence, value)):
        raise TypeError(f"{name} must be {wanted}, not {reprlib.repr(value)}")
    if len(value) not in counts or any(len(row) != width for row in value):
        raise ValueError(f"{name} must be {wanted}, not {reprlib.repr(value)}")
    return tuple(
        tuple(check_number(f"{name}[{down}][{across}]", one, low, high) for across, one in enumerate(row))
        for down, row in enumerate(value)
    )


def check_matrix(name: str, value: ArrayLike) -> Rows:
    return check_rows(name, value, "3 rows of 3 numbers", range(3, 4), 3, -1e4, 1e4)
