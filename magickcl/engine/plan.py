"""From a graph of stages to the kernels that compute it. Planning is pure: it needs no device."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from magickcl.engine.arguments import Packed
from magickcl.engine.fusion import Fused, fuse, offset
from magickcl.engine.points import point_schedule
from magickcl.engine.source import Writer
from magickcl.engine.stages import Format, Histogram, Input, Point, Repeat, Schedule, Stage, Stored
from magickcl.spec import DOUBLE, Array, Spec
from magickcl.target import Target


class Use(NamedTuple):
    """A kernel reads `stage` at an offset from its core's input number `through`, or else from its output."""

    stage: Stage
    through: int | None
    dx: int
    dy: int


class Kernel:
    """One launch for each tile: reads `buffers`, writes `root`."""

    def __init__(
        self,
        fused: Fused,
        formats: dict[Stage, Format],
        target: Target,
        real: np.dtype[Any],
        schedule: Schedule | None = None,
    ) -> None:
        """`schedule` is given for the kernel that retries another's blocks."""
        self.root, self.core, self.buffers = fused.root, fused.core, fused.buffers
        self.schedule = schedule or (fused.core.schedule if fused.core else point_schedule(fused, formats, target))
        self.core_offset = offset(fused.core_path)
        expressions = [*enumerate(fused.before), (None, fused.after)]
        self.uses = [
            Use(stage, through, *offset(path))
            for through, stages in expressions
            for stage, path in stages
            if stage in fused.buffers
        ]
        points = [
            [stage.call.function.name for stage, _ in stages if isinstance(stage, Point) and stage not in self.buffers]
            for _, stages in expressions
        ]
        entry = [one.function.name for one in self.schedule.hooks.values() or [self.schedule.entry]]
        before = points[-2:-1] if schedule else points[: -2 if self.schedule.retry else -1]
        merely_walks = not (fused.core or self.schedule.scratch)
        #: The functions that it runs, in order.
        self.steps = [*(name for part in before for name in part), *([] if merely_walks else entry), *points[-1]]
        writer = Writer(fused, self.schedule, formats, target, real, retries=schedule is not None)
        self.codes, self.arguments = writer.codes, writer.arguments
        self.code = self.codes[0]
        tabulated = not (fused.core or merely_walks)  # its steps run on 256 values only
        self.cost = self.schedule.cost + (10 if tabulated else 40 * len(self.steps) + self.arguments.declared_cost)
        self.snippets = dict(snippet for function in writer.functions for snippet in function.snippets)
        self.measured = self.arguments.measured
        self._packed: Packed | None = None
        retry = self.schedule.retry
        self.retry = retry and Kernel(fused, formats, target, DOUBLE if retry.doubles else real, retry)

    @property
    def attempts(self) -> tuple[Kernel, ...]:
        return (self, self.retry) if self.retry else (self,)

    def packed(self, counts: Mapping[Stage, Array]) -> Packed:
        packed = self._packed or self.arguments.pack(counts)
        self._packed = None if self.measured else packed
        return packed


class RepeatPlans(NamedTuple):
    start: Plan
    step: Plan | None
    changes: Plan | None


class Plan:
    """The kernels that compute `result` into a buffer of `format`, and what must be computed beforehand."""

    def __init__(self, result: Stage, spec: Spec, format: Format, target: Target, real: np.dtype[Any]) -> None:
        self.spec, self.format, self.target, self.real = spec, format, target, real
        #: True if the result is the first argument, untouched.
        as_wanted = result.format == format and result.spec[:4] == spec[:4]
        self.changes_nothing = as_wanted and isinstance(result, Input) and result.source == 0
        ready = isinstance(result, Histogram) or (as_wanted and bool(result.inputs))
        self.root = result if ready else Stored(spec, format, result)
        fused = fuse(self.root)
        self.formats = {
            stage: stage.format or Format(real, stage.spec.packed, 1.0)
            for kernel in fused
            for stage in (*kernel.buffers, kernel.root)
        }
        self.kernels = [Kernel(one, self.formats, target, real) for one in fused]
        self.codes = [code for kernel in self.kernels for one in kernel.attempts for code in one.codes]
        self.inputs = [stage for stage in self.formats if isinstance(stage, Input)]
        self.slots = _share_buffers(self.kernels)
        self.histograms = list(dict.fromkeys(one.histogram for kernel in self.kernels for one in kernel.measured))
        self.repeats = [stage for stage in self.inputs if isinstance(stage.source, Repeat)]
        self._earlier: dict[Stage, Plan] = {}
        #: Room for the runtime to keep what it derives from this plan.
        self.cache: dict[object, Any] = {}

    @property
    def is_pointwise(self) -> bool:
        """Whether one kernel reads each pixel of the first argument only to write that same pixel."""
        kernel = self.kernels[0]
        own = [use for use in kernel.uses if isinstance(use.stage, Input) and use.stage.source == 0]
        return len(self.kernels) == 1 and not kernel.core and not any(use.dx or use.dy for use in own)

    def earlier(self, stage: Stage, into: Input | None = None) -> Plan:
        """The plan for a histogram, or for a part of a Repeat."""
        if stage not in self._earlier:
            spec, format = (into.spec, into.format) if into else (stage.spec, self.format)
            self._earlier[stage] = Plan(stage, spec, format, self.target, self.real)
        return self._earlier[stage]

    def repeat_plans(self, stage: Input) -> RepeatPlans:
        start, step, _, changes = stage.source
        return RepeatPlans(
            self.earlier(start, stage), step and self.earlier(step, stage), changes and self.earlier(changes)
        )

    def passes(self, purpose: str = "", times: int = 1) -> Iterator[tuple[Plan, str, int]]:
        """The plans that run for this one, in order, each with its purpose and how often it may run."""
        within = {earlier for histogram in self.histograms for earlier in self.earlier(histogram).histograms}
        for histogram in self.histograms:
            if histogram not in within:  # which is counted only once
                yield from self.earlier(histogram).passes(" (counts the whole image)", times)
        for stage in self.repeats:
            start, step, _ = self.repeat_plans(stage)
            yield from start.passes(purpose, times)
            if step:
                yield from step.passes(f" (up to {stage.source.limit} times)", times * stage.source.limit)
        yield self, purpose, times


def _share_buffers(kernels: list[Kernel]) -> dict[Stage, int]:
    """Numbers the intermediate buffers. One that is no longer read is used again."""
    last_reader = {stage: kernel for kernel in kernels for stage in kernel.buffers}
    slots: dict[Stage, int] = {}
    free: list[int] = []
    count = 0
    for kernel in kernels[:-1]:
        slots[kernel.root] = free.pop() if free else count
        count = max(count, slots[kernel.root] + 1)
        free += [slots[stage] for stage in kernel.buffers if stage in slots and last_reader[stage] is kernel]
    return slots
