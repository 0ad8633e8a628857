"""Sweep programs: chains of small neighbourhood steps that run in one kernel, on samples as they are stored.

Each sweep makes an image from up to four shifted earlier ones. The program is a table, so one build serves
every shape and size. The edge rule applies to the input alone.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple


class Op(IntEnum):
    """What a sweep makes of its taps a, b, c and d. In the order of the enum in cl_programs/extremes/sweeps.cl."""

    MINIMUM = 0
    MAXIMUM = 1
    CONSTANT = 2  # the program's amount
    EXCESS = 3  # a - b, or 0 if that is negative
    DISTANCE = 4  # |a - b|
    MINUS = 5  # a - b, but no lower than 0, or than a if that is negative
    PLUS = 6
    RISE = 7  # despeckle's step: a + amount if b >= a + 2 · amount and c > a, or else a. Zero just outside the image.
    FALL = 8  # the same downwards


class Tap(NamedTuple):
    """The result of a sweep, read at an offset. Sweep 0 is the input."""

    sweep: int = 0
    dx: int = 0
    dy: int = 0

    def moved(self, dx: int, dy: int) -> Tap:
        return Tap(self.sweep, self.dx + dx, self.dy + dy)


class Sweep(NamedTuple):
    op: Op
    taps: tuple[Tap, ...]
    #: If set, takes the extreme of this many rows, from the first tap to the second. No other may read their sweep.
    span: int = 0


class Reach(NamedTuple):
    """The offsets from an output pixel at which a sweep is needed, inclusive."""

    left: int
    top: int
    right: int
    bottom: int


class Program:
    """Sweeps in order. The last one is the result."""

    def __init__(self, amount: float = 0.0, slack: float = 0.0, offset: tuple[int, int] = (0, 0)) -> None:
        self.sweeps = [Sweep(Op.MINIMUM, ())]
        self.amount = amount
        self.slack = slack  # how much rounding error RISE and FALL tolerate
        self.offset = offset  # added to every position at which the input is read

    def add(self, op: Op, *taps: Tap, span: int = 0) -> Tap:
        self.sweeps.append(Sweep(op, taps, span))
        return Tap(len(self.sweeps) - 1)

    def ending_in(self, result: Tap) -> Program:
        if result != Tap(len(self.sweeps) - 1) or not result.sweep:
            self.add(Op.MINIMUM, result)
        return self

    def reaches(self) -> list[Reach]:
        found = {len(self.sweeps) - 1: Reach(0, 0, 0, 0)}
        for number in reversed(range(len(self.sweeps))):
            left, top, right, bottom = found[number]
            for source, dx, dy in self.sweeps[number].taps:
                new = Reach(left + dx, top + dy, right + dx, bottom + dy)
                old = found.get(source, new)
                found[source] = Reach(*map(min, old[:2], new[:2]), *map(max, old[2:], new[2:]))
        return [found[number] for number in range(len(self.sweeps))]

    def slots(self, private: frozenset[int] = frozenset()) -> list[int]:
        """Assigns each sweep a buffer, reusing those that are no longer read. A `private` sweep shares with none."""
        last_reader = {tap.sweep: number for number, sweep in enumerate(self.sweeps) for tap in sweep.taps}
        slots: list[int] = []
        free: list[int] = []
        count = 0
        for number, sweep in enumerate(self.sweeps):
            done = {tap.sweep for tap in sweep.taps if last_reader[tap.sweep] == number} - private
            shifted = {tap.sweep for tap in sweep.taps if tap.dx or tap.dy}
            free += [slots[one] for one in done - shifted]  # these can be overwritten as they are read
            slots.append(free.pop() if free and number not in private else count)
            count = max(count, slots[-1] + 1)
            free += [slots[one] for one in done & shifted]
        return slots
