"""A template with one call's sizes and values bound to it. Planning is pure: it needs no device."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from magickcl.engine.arguments import Packed
from magickcl.engine.fusion import UNMOVED, Offset, offset
from magickcl.engine.stages import Format, Histogram, Input, Neighbourhood, Repeat, Schedule, Stage, Stored, upstream
from magickcl.engine.templates import KernelTemplate, template_for
from magickcl.spec import Array, Rect, Spec, round_up
from magickcl.target import Target

# Operations for each pixel: of a usual point stage, and of looking a byte up.
_STEP_COST, _LOOK_UP_COST = 40, 10
# Costs count vector operations, and a CPU may have to run a user's code a pixel at a time.
_SCALAR_SLOWDOWN = 8


class Kernel:
    """One launch for each tile: reads `buffers`, writes `root`."""

    def __init__(
        self, template: KernelTemplate, stages: Sequence[Any], on_cpu: bool, retry: Schedule | None = None
    ) -> None:
        self.template, self.steps, self.codes, self.code = template, template.steps, template.codes, template.codes[0]
        self.root: Stage = stages[template.root]
        self._stages = stages
        around = None if template.neighbourhood is None else stages[template.neighbourhood]
        self.neighbourhood: Neighbourhood | None = around
        self.schedule: Schedule = retry or template.walk or around.schedule  # type: ignore[union-attr]
        #: From a pixel of `root` to the neighbourhood's.
        self.offset = offset(stages, template.path) if template.path else UNMOVED
        self.cost = self.schedule.cost + (_LOOK_UP_COST if template.is_tabulated else _STEP_COST * len(self.steps))
        for find in () if template.is_tabulated else template.slots.costly:
            call = find(stages)
            self.cost += call.cost * (_SCALAR_SLOWDOWN if on_cpu and call.function.snippets else 1)
        self.loops = template.slots.loops
        self._values = template.slots.values(stages)
        self.measured = template.slots.measured(self._values)
        self._packed: Packed | None = None
        self.retry = Kernel(template.retry, stages, on_cpu, self.schedule.retry) if template.retry else None
        self.margins = Kernel(template.margins, stages, on_cpu) if template.margins else None
        size = self.schedule.workspace + self.schedule.scratch * on_cpu
        if retry := self.schedule.retry:
            size = max(size, retry.workspace + retry.scratch * on_cpu) + 4
        #: The global memory of a CPU's core or a GPU's block. A GPU's ends with the mark that give_up() leaves.
        self.own_bytes = round_up(size, 4096)

    @property
    def buffers(self) -> list[Stage]:
        return [self._stages[place] for place in self.template.buffers]

    @property
    def uses(self) -> list[tuple[Stage, int | None, Offset]]:
        """It reads a stage at an offset from the neighbourhood's input of some number, or else from its output."""
        stages = self._stages
        return [(stages[place], through, offset(stages, path)) for place, through, path in self.template.uses]

    @property
    def bounds(self) -> Rect:
        """The pixels that it computes. Beyond them lie its `margins`, if any."""
        return (self.neighbourhood or self.root).spec.bounds

    @property
    def attempts(self) -> tuple[Kernel, ...]:
        return (self, self.retry) if self.retry else (self,)

    def packed(self, counts: Mapping[Stage, Array]) -> Packed:
        packed = self._packed or self.template.slots.pack(self._values, counts)
        self._packed = None if self.measured else packed
        return packed


class RepeatPlans(NamedTuple):
    start: Plan
    step: Plan | None
    changes: Plan | None


class Plan:
    """The kernels that compute `result` into a buffer of `format`, and what must be computed beforehand."""

    def __init__(
        self,
        result: Stage,
        spec: Spec,
        format: Format,
        target: Target,
        real: np.dtype[Any],
        graph: Sequence[Stage] = (),
    ) -> None:
        """`graph` is `upstream(result)`, if that is at hand."""
        self.spec, self.format, self.target, self.real = spec, format, target, real
        as_wanted = result.format == format and result.spec[:4] == spec[:4]
        #: True if the result is the first argument, untouched.
        self.changes_nothing = as_wanted and isinstance(result, Input) and result.source == 0
        self.measures = isinstance(result, Histogram) and result.measure is not None
        # A tile or a crop may want only part of the root, and a whole stage fills all of its buffer.
        is_whole = isinstance(result, Neighbourhood) and result.schedule.whole
        is_ready = isinstance(result, Histogram) or (as_wanted and bool(result.inputs) and not is_whole)
        self.root = result if is_ready else Stored(spec, format, result)
        stages: list[Any] = list(graph or upstream(result))
        stages += () if is_ready else (self.root,)
        self.template = template = template_for(stages, target, real)
        self.kernels = [Kernel(one, stages, target.schedule == "strips") for one in template.kernels]
        self.attempts = [one for kernel in self.kernels for one in (kernel, kernel.retry, kernel.margins) if one]
        self.codes = template.codes
        self.formats: dict[Stage, Format] = {stages[place]: held for place, held in template.formats}
        self.inputs: list[Input] = [stages[place] for place in template.inputs]
        #: The number of each intermediate's buffer.
        self.slots: dict[Stage, int] = {stages[place]: slot for place, slot in template.intermediates}
        self.histograms = list({one.histogram: None for kernel in self.kernels for one in kernel.measured})
        self.repeats = [stage for stage in self.inputs if isinstance(stage.source, Repeat)]
        self._earlier: dict[Stage, Plan] = {}
        #: The runtime's own record about it: see runtime/memo.py.
        self.memo: Any = None

    def shape(self) -> Hashable:
        """All that its launches over whole images depend on. Plans that differ only in values have equal shapes."""
        key: list[object] = [self.template]
        for stage in self.formats:
            key += stage.spec[:2]
        for kernel in self.attempts:
            schedule = kernel.schedule
            # The cost only decides how launches are cut and shared, so it is rounded to a factor of √2.
            key += kernel.offset, int(kernel.cost**2).bit_length(), kernel.own_bytes, schedule.block, schedule.phases
            if kernel.margins:
                key.append(kernel.bounds)
        if isinstance(root := self.root, Histogram):
            key += root.shape, root.copies
        return tuple(key)

    @property
    def is_whole(self) -> bool:
        """Whether a stage is computed all at once, so that there can be only one tile."""
        return any(kernel.schedule.whole for kernel in self.kernels)

    @property
    def is_pointwise(self) -> bool:
        """Whether one kernel reads each pixel of the first argument only to write that same pixel."""
        kernel, *others = self.kernels
        moves = [any(moved) for stage, _, moved in kernel.uses if isinstance(stage, Input) and stage.source == 0]
        return not (others or kernel.neighbourhood or any(moves))

    def merged(self, counts: Array | list[Array]) -> Array:
        """For a plan whose root is a Histogram: several sets of its counters as one."""
        assert isinstance(self.root, Histogram)
        return self.root.merge.reduce(counts, axis=0, dtype=np.int64)  # type: ignore[no-any-return]

    def measurement(self, counts: Array) -> Hashable:
        """For a plan that only counts what the rest of its chain depends on."""
        assert isinstance(self.root, Histogram)
        assert self.root.measure
        return self.root.measure(counts)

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
