"""A kernel's numbers and tables, read through generated expressions."""

from __future__ import annotations

import operator
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from magickcl.engine.functions import Call
from magickcl.engine.stages import Measured, Stage
from magickcl.spec import Array, round_up

_TABLE_TYPES = {"float": "f4", "int": "i4", "uint": "u4", "short": "i2", "ushort": "u2", "uchar": "u1"}
# lookup32() reads 32 entries, however short the table.
_SLACK = bytes(256)


#: Bytes of slots that travel with the launch, where a GPU reads them for free. Any others lead the tables.
DIRECT_BYTES = 512


class Packed:
    """Arguments as the device reads them. Compared by identity, to find their buffer quickly."""

    def __init__(self, direct: bytes, tables: bytes) -> None:
        self.direct, self.tables = direct, tables


class Arguments:
    """Collects values in slots of the size of a real. A table's slot holds its offset."""

    def __init__(self, real: np.dtype[Any]) -> None:
        self._real = real
        self._slots: list[tuple[str, Any]] = []
        #: Of all the calls that were bound.
        self.declared_cost, self.loops = 0.0, False

    def add(self, kind: str, value: Any) -> str:
        """The C expression for a value of a parameter type."""
        if kind == "const int":
            return str(operator.index(value))
        self._slots.append((kind, value))
        slot = len(self._slots) - 1
        beyond = slot - DIRECT_BYTES // self._real.itemsize
        place = f"k->slots[{slot}]" if beyond < 0 else f"((global const slot_value *)k->arguments)[{beyond}]"
        if kind in ("real", "int"):
            return f"{place}.as_{kind}_value"
        return f"({kind})(k->arguments + {place}.as_int_value)"

    def bind(self, call: Call, given: Sequence[str], defaults: Mapping[str, Any] | None = None) -> str:
        """The C call. `given` fills, in order, the parameters that Python doesn't supply."""
        function, values = call.function, call.values
        self.declared_cost += call.cost
        self.loops |= call.loops
        if unknown := values.keys() - {parameter.name for parameter in function.parameters}:
            raise TypeError(f"{function.name}() has no parameter {', '.join(unknown)}")
        values = {**(defaults or {}), **values}
        rest = iter(given)
        arguments = [
            "at" if one.type == "place" else self.add(one.type, values[one.name]) if one.is_value else next(rest)
            for one in function.parameters
        ]
        return f"{function.name}({', '.join(arguments)})"

    @property
    def measured(self) -> list[Measured]:
        return [value for _, value in self._slots if isinstance(value, Measured)]

    def pack(self, counts: Mapping[Stage, Array]) -> Packed:
        size = self._real.itemsize
        slots = bytearray(max(DIRECT_BYTES, round_up(len(self._slots) * size, 64)))
        tables = bytearray()
        with np.errstate(over="ignore"):
            for number, (kind, value) in enumerate(self._slots):
                if isinstance(value, Measured):
                    value = value.finish(*(counts[histogram] for histogram in (*value.earlier, value.histogram)))
                if kind == "real":
                    slots[number * size : (number + 1) * size] = self._real.type(value).tobytes()
                    continue
                if kind != "int":
                    table = np.asarray(value, _TABLE_TYPES.get(kind.split()[2], self._real)).tobytes()
                    value = len(slots) - DIRECT_BYTES + len(tables)
                    tables += table + bytes(-len(table) % 64)
                struct.pack_into("i", slots, number * size, value)
        tables[:0] = slots[DIRECT_BYTES:]
        return Packed(bytes(slots[:DIRECT_BYTES]), bytes(tables + _SLACK) if tables else b"")
