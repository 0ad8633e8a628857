"""Selection networks for small windows, written as OpenCL C for cl_programs/rank/network.cl.

Several output rows are computed together. Each input row is sorted once, rows that several outputs share
are merged once, and values that can no longer have a wanted rank are dropped before each merge.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from magickcl.engine.functions import Function, function_in, program_text

Wires = tuple[int, ...]


class Gate(NamedTuple):
    """`lower` or `higher` of two wires, or the `key_tap` of a line and a column."""

    kind: str
    first: int
    second: int


class Network:
    """Sorts the ranks in `band` of `rows` windows, one under another. A wire is the number of its gate."""

    def __init__(self, width: int, height: int, band: range, rows: int) -> None:
        self._width, self._height, self._band = width, height, band
        self._wires: dict[Gate, int] = {}
        self._sorted_lines: dict[range, Wires] = {}
        #: For each row, its wires from the lowest rank up.
        self.outputs: list[Wires] = []
        self._solve(range(rows), range(0), (), 0, width * height)
        used = {wire for wires in self.outputs for wire in wires}
        for gate, wire in reversed(self._wires.items()):
            if wire in used and gate.kind != "key_tap":
                used |= {gate.first, gate.second}
        #: The gates that the outputs depend on, inputs first.
        self.gates = {wire: gate for gate, wire in self._wires.items() if wire in used}

    def _wire(self, kind: str, first: int, second: int) -> int:
        return self._wires.setdefault(Gate(kind, first, second), len(self._wires))

    def _ordered(self, first: int, second: int) -> Wires:
        return self._wire("lower", first, second), self._wire("higher", first, second)

    def _merged(self, first: Wires, second: Wires) -> Wires:
        """Batcher's odd-even merge, for any two lengths."""
        if not first or not second:
            return first + second
        if len(first) == len(second) == 1:
            return self._ordered(first[0], second[0])
        even, odd = self._merged(first[::2], second[::2]), self._merged(first[1::2], second[1::2])
        pairs = [self._ordered(*pair) for pair in zip(odd, even[1:], strict=False)]
        return (even[0], *(wire for pair in pairs for wire in pair), *odd[len(pairs) :], *even[len(pairs) + 1 :])

    def _sorted(self, wires: Wires) -> Wires:
        half = len(wires) // 2
        return self._merged(self._sorted(wires[:half]), self._sorted(wires[half:])) if half else wires

    def _lines(self, lines: range) -> Wires:
        """Whole lines, sorted together."""
        if lines not in self._sorted_lines:
            if len(lines) <= 1:
                taps = (self._wire("key_tap", line, column) for line in lines for column in range(self._width))
                wires = self._sorted(tuple(taps))
            else:
                half = 1 << (len(lines) - 1).bit_length() - 1
                wires = self._merged(self._lines(lines[:half]), self._lines(lines[half:]))
            self._sorted_lines[lines] = wires
        return self._sorted_lines[lines]

    def _solve(self, rows: range, seen: range, kept: Wires, below: int, remaining: int) -> None:
        """`kept` holds the sorted candidates from the lines `seen`. `below` values were dropped as too low, and
        `remaining` are still candidates, counting those of lines not yet merged."""
        shared = range(rows[-1], rows[0] + self._height)
        if shared:
            parts = (range(shared.start, seen.start), range(seen.stop, shared.stop)) if seen else (shared,)
            for part in parts:
                kept = self._merged(kept, self._lines(part))
            start = max(0, self._band.start - below - (remaining - len(kept)))
            candidates = kept[start : self._band.stop - below]
            kept, below, remaining = candidates, below + start, remaining - len(kept) + len(candidates)
        if len(rows) == 1:
            self.outputs.append(kept)
            return
        for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
            self._solve(half, shared, kept, below, remaining)

    def text(self) -> str:
        statements = []
        unfinished = dict(enumerate(self.outputs))
        for wire, (kind, first, second) in self.gates.items():
            arguments = f"s, {first}, {second}" if kind == "key_tap" else f"v{first}, v{second}"
            statements.append(f"const keys v{wire} = {kind}({arguments});")
            # Finishing a row at once frees its registers.
            for row in [row for row, wires in unfinished.items() if max(wires) == wire]:
                values = ", ".join(f"v{one}" for one in unfinished.pop(row))
                statements.append(f"{{ const keys sorted[BAND] = {{{values}}}; finish_row(s, {row}, sorted); }}")
        return "INLINE void network(const spot *s)\n{\n" + "\n".join(statements) + "\n}\n"


class Program(NamedTuple):
    function: Function
    rows: int
    gates: int  # for each output


# More gates than this take seconds to compile, and overflow a CPU's instruction cache.
_MAX_GATES = 4000


@lru_cache(maxsize=64)
def program(width: int, height: int, band: range) -> Program:
    """The network with the fewest gates for each output, among those within _MAX_GATES."""
    networks = [Network(width, height, band, rows) for rows in (1, 2, 4)]
    # Choosing from a band adds a few gates for each of its values.
    small = [one for one in networks if len(one.gates) + 4 * len(band) * len(one.outputs) <= _MAX_GATES]
    best = min(small or networks[:1], key=lambda one: len(one.gates) / len(one.outputs))
    function = function_in(program_text("rank/network.cl") + best.text(), "select_by_network")
    return Program(function, len(best.outputs), len(best.gates) // len(best.outputs))
