"""Interval arithmetic, which bounds what a tile of a warp reads."""

from __future__ import annotations

import math

# Far past any position, and small enough that no sum or product overflows.
_HUGE = 1e100


class Interval:
    """The values from the smallest of its arguments to the largest."""

    __slots__ = ("high", "low")

    def __init__(self, *values: float) -> None:
        self.low, self.high = min(max(min(values), -_HUGE), _HUGE), max(min(max(values), _HUGE), -_HUGE)

    def __add__(self, other: Interval | float) -> Interval:
        low, high = _ends(other)
        return Interval(self.low + low, self.high + high)

    def __sub__(self, other: Interval | float) -> Interval:
        return self + other * -1

    def __mul__(self, other: Interval | float) -> Interval:
        low, high = _ends(other)
        return Interval(self.low * low, self.low * high, self.high * low, self.high * high)

    def __abs__(self) -> Interval:
        return Interval(max(self.low, -self.high, 0), max(-self.low, self.high))

    def clamped(self, low: float, high: float = math.inf) -> Interval:
        return Interval(min(max(self.low, low), high), min(max(self.high, low), high))

    def reciprocal(self) -> Interval:
        return Interval(-_HUGE, _HUGE) if self.low <= 0 <= self.high else Interval(1 / self.low, 1 / self.high)

    def hypot(self, other: Interval) -> Interval:
        x, y = abs(self), abs(other)
        return Interval(math.hypot(x.low, y.low), math.hypot(x.high, y.high))

    def sine(self) -> Interval:
        """Of so many turns."""
        peaks = [sign for sign in (1, -1) if (sign / 4 - self.low) % 1 <= self.high - self.low]
        return Interval(math.sin(math.tau * self.low), math.sin(math.tau * self.high), *peaks)

    def cosine(self) -> Interval:
        return (self + 0.25).sine()

    def polynomial(self, *terms: float) -> Interval:
        """The highest power comes first."""
        total = Interval(terms[0])
        for term in terms[1:]:
            total = total * self + term
        return total


def _ends(value: Interval | float) -> tuple[float, float]:
    return (value.low, value.high) if isinstance(value, Interval) else (value, value)
