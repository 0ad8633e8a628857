"""From an operation and a description of its images to plans. This settles the error budget and the arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from magickcl.engine.measuring import Unmeasured
from magickcl.engine.picture import Note, Picture
from magickcl.engine.plan import Plan
from magickcl.engine.stages import Format, Histogram, Input, Neighbourhood, Point, Repeat, Stage, upstream
from magickcl.errors import DeviceError
from magickcl.spec import DOUBLE, FLOAT, INT, UCHAR, UINT, Spec
from magickcl.target import Target

#: What approximate methods may add to the error of an 8-bit result, in levels. With the rounding it stays under one.
ERROR_BUDGET = 0.45
# Where a chain's error is at most this many budgets, finer approximations are tried with these shares of one.
_MAX_EXCESS, _SHARES = 4, (1, 0.6, 0.3)

# Float's 24 bits can't hold these to within one quantum.
_NEED_DOUBLES = frozenset((UINT, INT, DOUBLE))
_repaints = attrgetter("repaints")

Build = Callable[[Picture], Picture]
#: A bridge's own steps around an operation's. It must be hashable.
Adapter = Callable[[Build, Picture], Picture]


class Spending(NamedTuple):
    """A picture's note."""

    #: The error budget is kept for the methods that gain the most by it.
    is_sparing: bool = False


def _within_budget(lower: Callable[[float, bool], Picture]) -> Picture:
    """Only afterwards is it known whether later steps enlarge an approximation's error, or keep over 8 bits of it."""
    for is_sparing in (False, True):
        for share in _SHARES:
            result = lower(share * ERROR_BUDGET, is_sparing)
            if not result.stage.error or is_within_budget(result):
                return result
            if result.spec.dtype != UCHAR:
                return lower(0.0, False)
            # A smaller share also stops a median from rounding first, which may leave the budget to a later blur.
            if result.stage.error > _MAX_EXCESS * ERROR_BUDGET and not (is_sparing and share == 1):
                break
    return lower(0.0, False)


def is_within_budget(image: Picture) -> bool:
    return image.spec.dtype == UCHAR and image.stage.error <= ERROR_BUDGET * (1 + 1e-9)


def _asks_for_doubles(stages: list[Stage]) -> bool:
    for stage in stages:
        if isinstance(stage, Neighbourhood):
            retry = stage.schedule.retry
            # Users' code is written out for one arithmetic, so it can't also serve a retry in another.
            snippets = (one.call.function.snippets for one in stages if isinstance(one, Point))
            if stage.schedule.doubles or (retry and retry.doubles and any(snippets)):
                return True
    return False


class Lowered:
    """An operation's stages for images of given (spec, layout). `spec` describes the result."""

    def __init__(
        self, build: Build, images: Sequence[tuple[Spec, str]], target: Target, adapter: Adapter | None = None
    ) -> None:
        def lower(real: np.dtype[Any], error_budget: float = 0.0, is_sparing: bool = False) -> Picture:
            others = tuple([Picture.of(*image, place, target, real) for place, image in enumerate(images) if place])
            first = Picture.of(*images[0], 0, target, real, error_budget, others)
            first = first.noted(Spending, is_sparing=True) if is_sparing else first
            try:
                return adapter(build, first) if adapter else build(first)
            except Unmeasured as stopped:
                return stopped.picture

        source = images[0][0]
        result = _within_budget(partial(lower, DOUBLE if source.dtype in _NEED_DOUBLES else FLOAT))

        graph = stages = upstream(result.stage)
        if any([isinstance(stage.source, Repeat) for stage in graph if type(stage) is Input]):  # noqa: C419  # quicker
            stages = upstream(result.stage, earlier=True)
        wide = _NEED_DOUBLES.intersection([source.dtype, result.spec.dtype, *[stage.spec.dtype for stage in stages]])
        if wide and not target.doubles:
            raise DeviceError(
                f"{min(map(str, wide))} pixels need double arithmetic to stay accurate, and this device has none. "
                "Convert them to float32 or uint16, or choose a CPU with MAGICKCL_DEVICE=cpu."
            )
        if result.real is not DOUBLE and target.doubles and (wide or result.wants_doubles or _asks_for_doubles(stages)):
            result, graph = lower(DOUBLE), []
        self._result, self._graph = result, graph
        self.spec = result.spec._replace(repainted=any(map(_repaints, stages)))
        #: The one in which to keep the result on a device.
        self.layout = result.layout if self.spec.fits(result.layout) else self.spec.packed
        #: If so, its plan only counts what the rest depends on: see measuring.py.
        self.measures = type(result.stage) is Histogram
        self._plans: dict[str, Plan] = {}

    def note(self, kind: type[Note]) -> Note:
        """What the steps left on the result."""
        return self._result.note(kind)

    def plan(self, layout: str) -> Plan:
        plan = self._plans.get(layout)
        if plan is None:
            result = self._result
            format = Format.of(self.spec, layout)
            plan = self._plans[layout] = Plan(result.stage, self.spec, format, result.target, result.real, self._graph)
        return plan
