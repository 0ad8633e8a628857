"""Steps that can't be planned until something is known of the pixels, such as the size that a trim leaves.

Lowering stops at such a step, and its result is the histogram to count. The caller counts it, and lowers the chain
again with the measurement noted on the picture.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

from magickcl.engine.picture import Picture
from magickcl.engine.stages import Histogram
from magickcl.spec import Array

Value = TypeVar("Value", bound=Hashable)


class Measurements(NamedTuple):
    """A picture's note of those that later steps have yet to take, in order."""

    values: tuple[Any, ...] = ()


class Unmeasured(Exception):
    """Ends a lowering early. The picture's stage is a Histogram."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture


def measured(
    picture: Picture, histogram: Callable[[Picture], Histogram], measure: Callable[[Array], Value]
) -> tuple[Picture, Value]:
    """The picture to go on with, and `measure` of the histogram's counts."""
    if known := picture.note(Measurements).values:
        return picture.noted(Measurements, values=known[1:]), known[0]
    stage = histogram(picture)
    stage.measure = measure
    raise Unmeasured(picture._replace(stage=stage))
