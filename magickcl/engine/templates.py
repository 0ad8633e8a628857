"""The part of a plan that depends only on a graph's structure: which stages share a kernel, and each one's source.

A template names stages by their place in the graph, so every call with the same structure shares it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from magickcl.engine.fusion import Fused, fuse
from magickcl.engine.points import point_schedule
from magickcl.engine.source import Writer
from magickcl.engine.stages import Format, Input, Point, Schedule, Shift, Stage
from magickcl.lru import LRU
from magickcl.spec import DOUBLE
from magickcl.target import Target

_templates: LRU[object, Template] = LRU(256)


class KernelTemplate:
    def __init__(
        self,
        fused: Fused,
        places: Mapping[Stage, int],
        formats: Mapping[Stage, Format],
        target: Target,
        real: np.dtype[Any],
        retry: Schedule | None = None,
    ) -> None:
        """`retry` is given for the kernel that takes over the blocks which another gave up.

        Without `fused.before`, the neighbourhood stage is not run.
        """

        def placed(stages: Iterable[Stage]) -> list[int]:
            return [places[stage] for stage in stages]

        around = fused.neighbourhood
        self.root, self.buffers, self.path = places[fused.root], placed(fused.buffers), placed(fused.path)
        self.neighbourhood = places[around] if around else None
        schedule = retry or (around.schedule if around and fused.before else point_schedule(fused, formats, target))
        #: The schedule of a kernel that has only point stages.
        self.walk = None if fused.before else schedule
        expressions = [*enumerate(fused.before), (None, fused.after)]
        #: Each buffer that is read: for which of the neighbourhood's inputs, and through which shifts.
        self.uses = [
            (places[stage], through, placed(path))
            for through, stages in expressions
            for stage, path in stages
            if stage in fused.buffers
        ]
        points = [
            [stage.call.function.name for stage, _ in stages if isinstance(stage, Point) and stage not in fused.buffers]
            for _, stages in expressions
        ]
        entry = [one.function.name for one in schedule.hooks.values() or [schedule.entry]]
        before = points[-2:-1] if retry else points[: -2 if schedule.retry else -1]
        #: Its point stages run only on the 256 values of a byte, and the results are looked up.
        self.is_tabulated = not around and schedule.scratch > 0
        shown = entry if around or self.is_tabulated else []
        #: The functions that it runs, in order.
        self.steps = [*(name for part in before for name in part), *shown, *points[-1]]
        writer = Writer(fused, places, schedule, formats, target, real, retries=retry is not None)
        self.codes, self.slots = writer.codes, writer.slots
        self.snippets = dict(snippet for function in writer.functions for snippet in function.snippets)
        further = schedule.retry
        self.retry = further and KernelTemplate(
            fused, places, formats, target, DOUBLE if further.doubles else real, further
        )
        #: Writes the padding that follows the neighbourhood stage, into the same buffer.
        self.margins: KernelTemplate | None = None
        if fused.has_margins and fused.before and not retry:
            self.margins = KernelTemplate(fused._replace(before=[]), places, formats, target, real)

    @property
    def parts(self) -> list[KernelTemplate]:
        return [one for one in (self, self.retry, self.margins) if one]


class Template:
    def __init__(self, places: Mapping[Stage, int], root: Stage, target: Target, real: np.dtype[Any]) -> None:
        fused = fuse(root)
        held = [stage for kernel in fused for stage in (*kernel.buffers, kernel.root)]
        formats = {stage: stage.format or Format.unrounded(stage.spec, real) for stage in held}
        self.kernels = [KernelTemplate(one, places, formats, target, real) for one in fused]
        self.codes = [code for one in self.kernels for part in one.parts for code in part.codes]
        #: Every stage that has a buffer. A launch names them by their number here.
        self.formats = [(places[stage], format) for stage, format in formats.items()]
        self.inputs = [places[stage] for stage in formats if isinstance(stage, Input)]
        numbers = {place: number for number, (place, _) in enumerate(self.formats)}
        #: For each part of each kernel, in order: the numbers of its output and its inputs.
        self.buffers = [
            [numbers[place] for place in (one.root, *one.buffers)] for one in self.kernels for _ in one.parts
        ]
        self.crops = any(isinstance(stage, Shift) for stage in places)
        self.intermediates = list(_share_buffers(self.kernels).items())


def template_for(stages: Sequence[Stage], target: Target, real: np.dtype[Any]) -> Template:
    """`stages` are a whole graph, inputs first."""
    places: dict[Stage, int] = {}
    parts: list[object] = [target, real]
    for stage in stages:
        places[stage] = len(places)
        parts.append(stage.structure())
        for source in stage.inputs:
            parts.append(places[source])
    key = tuple(parts)
    return _templates.get(key) or _templates.put(key, Template(places, stages[-1], target, real))


def _share_buffers(kernels: Sequence[KernelTemplate]) -> dict[int, int]:
    """Numbers the intermediate buffers. One that is no longer read is used again."""
    last_reader = {stage: kernel for kernel in kernels for stage in kernel.buffers}
    slots: dict[int, int] = {}
    free: list[int] = []
    count = 0
    for kernel in kernels[:-1]:
        slots[kernel.root] = free.pop() if free else count
        count = max(count, slots[kernel.root] + 1)
        free += [slots[stage] for stage in kernel.buffers if stage in slots and last_reader[stage] is kernel]
    return slots
