"""Checks the arguments of a raw kernel against what it declares."""

from __future__ import annotations

import re
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

_DTYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
    "long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Out:
    """An array that the kernel fills. The kernel finds zeros in it."""

    array: NDArray[Any]

    def __post_init__(self) -> None:
        if not isinstance(self.array, np.ndarray):
            raise TypeError(f"{type(self).__name__} takes a NumPy array, not {type(self.array).__name__}")
        if not self.array.flags.writeable:
            raise ValueError(f"{type(self).__name__} needs a writable array")


class InOut(Out):
    """An array that the kernel reads and changes."""


@dataclass(frozen=True)
class Local:
    """This many bytes of local memory for each work-group."""

    nbytes: int

    def __post_init__(self) -> None:
        if not isinstance(self.nbytes, Integral):
            raise TypeError(f"Local takes a whole number of bytes, not {self.nbytes!r}")
        if self.nbytes < 1:
            raise ValueError(f"Local needs at least one byte, not {self.nbytes}")


class Parameter(NamedTuple):
    """One parameter, as the kernel declares it."""

    name: str
    type_name: str
    space: Literal["global", "constant", "local", "private"]

    def __str__(self) -> str:
        return f"argument {self.name!r} ({self.type_name})"

    def layout(self) -> tuple[np.dtype[Any] | None, int]:
        """The dtype and number of a value's elements. The dtype of a struct or a typedef is unknown."""
        match = re.fullmatch(r"([a-z]+)(\d*)", self.type_name.replace("unsigned ", "u").rstrip("* "))
        if match and match[1] in _DTYPES:
            return np.dtype(_DTYPES[match[1]]), int(match[2] or 1)
        return None, 1


def checked(parameter: Parameter, value: object) -> Local | NDArray[Any] | bytes:
    """What to give the device for `value`: local memory, a buffer's first contents, or a scalar's bytes."""
    if parameter.space == "local":
        if not isinstance(value, Local):
            raise TypeError(f"{parameter} is local memory: pass Local(nbytes)")
        return value
    if parameter.space == "private":
        return _scalar(parameter, value)
    if not parameter.type_name.endswith("*"):
        raise TypeError(f"{parameter} has a type that run_kernel can't pass: use a pointer")
    return _array(parameter, value)


def _array(parameter: Parameter, value: object) -> NDArray[Any]:
    array = value.array if isinstance(value, Out) else value
    if not isinstance(array, np.ndarray) or array.dtype.hasobject:
        raise TypeError(f"{parameter} needs a NumPy array of numbers, not {type(array).__name__}")
    if isinstance(value, Out) and parameter.space == "constant":
        raise TypeError(f"{parameter} is constant, so it can't be an output")
    native = array.dtype.newbyteorder("=")
    dtype, width = parameter.layout()
    if dtype is not None and native != dtype:
        raise TypeError(f"{parameter} needs an array of {dtype}, not {array.dtype}")
    if width == 3 and array.shape[-1:] != (4,):
        raise ValueError(f"{parameter} takes the room of four values: pad the last axis to 4, or use vload3")
    if width != 3 and array.size % width:
        raise ValueError(f"{parameter} needs a multiple of {width} values, not {array.size}")
    if type(value) is Out:
        return np.zeros(array.shape, native)
    return np.array(array, native, order="C", copy=True if isinstance(value, InOut) else None)


def _scalar(parameter: Parameter, value: object) -> bytes:
    dtype, width = parameter.layout()
    if dtype is None:
        if not isinstance(value, np.generic):
            raise TypeError(f"{parameter} needs a NumPy scalar or record, so that its size is known")
        return value.tobytes()
    given = np.asarray(value)
    is_integer = dtype.kind != "f"
    if given.dtype.kind not in ("biu" if is_integer else "biuf") or given.shape != ((width,) if width > 1 else ()):
        noun = "whole number" if is_integer else "number"
        raise TypeError(f"{parameter} needs {f'{width} {noun}s' if width > 1 else f'a {noun}'}, not {value!r}")
    with np.errstate(over="ignore"):
        converted = given.astype(dtype)
    if (converted != given if is_integer else np.isinf(converted) != np.isinf(given)).any():
        raise ValueError(f"{parameter} can't hold {value!r}")
    return converted.tobytes() + bytes(dtype.itemsize if width == 3 else 0)
