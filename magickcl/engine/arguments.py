"""A kernel's numbers and tables: the C expressions that read them, and how a call's values are packed."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from magickcl.engine.functions import Call
from magickcl.engine.stages import Measured, Stage
from magickcl.spec import Array, round_up

#: Takes something from the stages of any graph that has the structure which was planned for.
Getter = Callable[[Sequence[Any]], Any]

#: Bytes of slots that travel with the launch, where a GPU reads them for free. Any others lead the tables.
DIRECT_BYTES = 512

_TABLE_TYPES = {"float": "f4", "int": "i4", "uint": "u4", "short": "i2", "ushort": "u2", "uchar": "u1"}
# lookup32() reads 32 entries, however short the table.
_SLACK = bytes(256)


class Packed:
    """Arguments as the device reads them. Compared by identity, to find their buffer quickly."""

    __slots__ = ("direct", "tables")

    def __init__(self, direct: bytes, tables: bytes) -> None:
        self.direct, self.tables = direct, tables


class Slots:
    """Gives each value a slot of the size of a real. A table's slot holds its offset.

    It holds getters and no values, so it serves every call that has the same structure.
    """

    def __init__(self, real: np.dtype[Any]) -> None:
        self._real = real
        self._codes: list[str] = []  # for `struct`
        self._getters: list[Getter] = []
        self._tables: list[tuple[int, np.dtype[Any]]] = []
        self._struct: struct.Struct | None = None
        #: The calls that declare a cost, and whether any has a loop of unknown length.
        self.costly: list[Getter] = []
        self.loops = False

    def add(self, kinds: Iterable[str], values: Getter) -> list[str]:
        """The C expression for each of some values, given their parameter types."""
        self._getters.append(values)
        return [self._slot(kind) for kind in kinds]

    def _slot(self, kind: str) -> str:
        slot, size = len(self._codes), self._real.itemsize
        self._codes.append(self._real.char if kind == "real" else f"i{size - 4}x")
        beyond = slot - DIRECT_BYTES // size
        place = f"k->slots[{slot}]" if beyond < 0 else f"((global const slot_value *)k->arguments)[{beyond}]"
        if kind in ("real", "int"):
            return f"{place}.as_{kind}_value"
        self._tables.append((slot, np.dtype(_TABLE_TYPES.get(kind.split()[2], self._real))))
        return f"({kind})(k->arguments + {place}.as_int_value)"

    def bind(self, call: Call, find: Getter, given: Sequence[str], defaults: Mapping[str, int] = {}) -> str:
        """The C call. `find` gets `call`'s counterpart, and `given` fills the parameters that Python doesn't supply."""
        function = call.function
        self.costly += [find] if call.cost else []
        self.loops |= call.loops
        if unknown := call.values.keys() - {parameter.name for parameter in function.parameters}:
            raise TypeError(f"{function.name}() has no parameter {', '.join(unknown)}")
        varying = [one for one in function.parameters if one.is_value and one.name not in function.constants]
        names = [one.name for one in varying]
        expressions = {name: str(operator.index({**defaults, **call.values}[name])) for name in function.constants}
        if varying:
            slots = self.add((one.type for one in varying), lambda stages: map(find(stages).values.__getitem__, names))
            expressions |= zip(names, slots, strict=True)
        rest = iter(given)
        arguments = [
            "at" if one.type == "place" else expressions.get(one.name) or next(rest) for one in function.parameters
        ]
        return f"{function.name}({', '.join(arguments)})"

    def values(self, stages: Sequence[Stage]) -> list[Any]:
        """One for each slot."""
        values: list[Any] = []
        for getter in self._getters:
            values += getter(stages)
        return values

    def measured(self, values: Sequence[Any]) -> list[Measured]:
        return [values[slot] for slot, _ in self._tables if type(values[slot]) is Measured]

    def pack(self, values: Sequence[Any], counts: Mapping[Stage, Array]) -> Packed:
        if self._struct is None:
            used = len(self._codes) * self._real.itemsize
            self._struct = struct.Struct(f"{''.join(self._codes)}{max(DIRECT_BYTES, round_up(used, 64)) - used}x")
        values, offset = list(values), self._struct.size - DIRECT_BYTES
        tables: list[bytes] = []
        for slot, dtype in self._tables:
            table = values[slot]
            if isinstance(table, Measured):
                table = table.finish(*(counts[histogram] for histogram in (*table.earlier, table.histogram)))
            data = (table if getattr(table, "dtype", None) is dtype else _cast(table, dtype)).tobytes()
            tables += data, _SLACK[: -len(data) % 64]
            values[slot], offset = offset, offset + round_up(len(data), 64)
        try:
            slots = self._struct.pack(*values)
        except OverflowError:  # Some versions of Python refuse to round to an infinite float.
            slots = self._struct.pack(*(float(_cast(one, self._real)) if type(one) is float else one for one in values))
        return Packed(slots[:DIRECT_BYTES], b"".join([slots[DIRECT_BYTES:], *tables, _SLACK]) if offset else b"")


_cast = np.errstate(over="ignore")(np.asarray)
