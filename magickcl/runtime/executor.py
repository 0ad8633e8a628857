"""Runs plans: first the passes over the whole image that a plan depends on, then the plan itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np

from magickcl.engine.plan import Plan
from magickcl.engine.stages import Input, Repeat, Stage
from magickcl.engine.tiling import pitch_of
from magickcl.errors import DeviceError, OutOfDeviceMemory
from magickcl.runtime.devices import Device
from magickcl.runtime.job import Job, Resident
from magickcl.runtime.memory import result_array
from magickcl.runtime.replay import keep_for_relaunch, relaunched, replayed
from magickcl.runtime.streams import resources_of
from magickcl.spec import Array, Pixels, Rect

T = TypeVar("T")

#: An image that a device can read quickly. A CPU's own memory is the host's.
Held = Pixels | Resident

_LEAST_BUDGET = 1 << 16
# Steps between two looks at whether an image still changes.
_STEPS_A_LOOK = 8


class Run:
    """The work of one call, on the argument images `sources`.

    `counts` holds the tallies known so far; a caller that counts by itself, as Dask does, may fill it.
    """

    def __init__(self, device: Device, sources: Sequence[Held]) -> None:
        self._device = device
        self._context = device.open()
        self._sources = sources
        self._budget = device.target.memory
        self._sources_released = False
        self._repeated: dict[Stage, Held] = {}
        self.counts: dict[Stage, Array] = {}

    def to_host(self, plan: Plan, area: Rect | None = None, on_read: Callable[[], None] | None = None) -> Array:
        """The result, or `area` of it, as a new (H, W, samples) array."""
        if area is None and isinstance(source := self._sources[0], Pixels):
            try:
                with self._context.busy:
                    if (quick := replayed(plan, source, resources_of(self._context))) is not None:
                        return quick
            except OutOfDeviceMemory:
                plan.cache["small tile"] = None
        area = area or plan.spec.bounds
        result = result_array((area.height, area.width, len(plan.format.layout)), plan.format.dtype)

        def release() -> None:
            self._sources_released = True
            if on_read:
                on_read()

        self._attempt(lambda: self.job(plan, result, area).run(self.counts, release if on_read else None), plan)
        return result

    def overwrite(self, plan: Plan, memory: Array) -> bool:
        """On a CPU, runs a pointwise plan into its own source if one launch, which nothing interrupts, does it all."""
        job = self._attempt(lambda: self.job(plan, memory, plan.spec.bounds), plan)
        if job.launches > 1:
            return False
        with self._context.busy:
            job.run(self.counts)
        return True

    def to_device(self, plan: Plan) -> Held:
        """The result, kept on the device. It may still be being computed."""
        spec, source = plan.spec, self._sources[0]
        here = source if isinstance(source, Resident) and source.resources.context is self._context else None
        if here:
            with suppress(OutOfDeviceMemory), self._context.busy:
                if quick := relaunched(plan, here, self._device):
                    return quick
        if plan.target.works_in_place:
            return Pixels(spec, plan.format.layout, self.to_host(plan))
        size = pitch_of(spec.width, plan.format.pixel_bytes) * spec.height
        if size > min(plan.target.memory, plan.target.max_allocation):
            raise DeviceError(
                f"A {spec.width}x{spec.height} image takes {size:,} bytes, too many to keep on {self._device.name}: "
                f"the budget is {plan.target.memory:,} (MAGICKCL_MEMORY) and the largest buffer "
                f"{plan.target.max_allocation:,}. Filter it from host memory, where it is tiled."
            )

        def compute() -> Resident:
            result = Resident(spec, plan.format.layout, self._device, resources_of(self._context))
            self.job(plan, result, spec.bounds).run(self.counts)
            if here:
                keep_for_relaunch(plan, here, result)
            return result

        return self._attempt(compute, plan)

    def count(self, plan: Plan, area: Rect | None = None) -> Array:
        """The counters of a plan whose root is a Tally."""

        def compute() -> Array:
            parts: list[Array] = []
            self.job(plan, parts, area or plan.spec.bounds).run(self.counts)
            return np.sum(parts, axis=0)  # type: ignore[no-any-return]

        return self._attempt(compute, plan)

    def job(self, plan: Plan, result: Array | Resident | list[Array], area: Rect) -> Job:
        sources: dict[Stage, Held] = {stage: self._source(stage) for stage in plan.inputs}
        for source in sources.values():
            if isinstance(source, Resident) and source.resources.context is not self._context:
                source.wait()  # raises if a fork has left it behind
        return Job(plan, resources_of(self._context), sources, result, area, self._budget)

    def _source(self, stage: Input) -> Held:
        source = stage.source
        if isinstance(source, int):
            return self._sources[source]
        return self._repeated[stage] if isinstance(source, Repeat) else source

    def _attempt(self, compute: Callable[[], T], plan: Plan) -> T:
        """Runs what `plan` depends on and then `compute`, with smaller tiles while memory runs out."""
        for tally in plan.tallies:
            if tally not in self.counts:
                self.counts[tally] = self.count(plan.earlier(tally))
        for stage in plan.repeats:
            if stage not in self._repeated:
                self._repeated[stage] = self._repeat(plan, stage)
        while True:
            try:
                with self._context.busy:
                    return compute()
            except OutOfDeviceMemory:
                with self._context.busy:
                    for pool in resources_of(self._context).pools:
                        pool.trim()
                if self._budget <= _LEAST_BUDGET or self._sources_released:
                    raise
                whole = max(one.spec.width * one.spec.height * held.pixel_bytes for one, held in plan.formats.items())
                self._budget = max(_LEAST_BUDGET, min(self._budget, 4 * whole, 64 << 20) // 2)

    def _repeat(self, plan: Plan, stage: Input) -> Held:
        start, step, changes = plan.repeat_plans(stage)
        spec = stage.spec
        size = 2 * spec.width * spec.height * stage.format.pixel_bytes
        if size > self._budget:
            raise DeviceError(
                f"Repeating a step so often, or until nothing changes, needs the whole image twice: {size:,} bytes. "
                f"The budget is {self._budget:,} (MAGICKCL_MEMORY)."
            )
        image = self.to_device(start)
        for done in range(stage.source.limit):
            before, image = image, Run(self._device, [image]).to_device(step)
            if done % _STEPS_A_LOOK == 0:
                image.wait()
                if changes and not Run(self._device, [before, image]).count(changes)[0, -1]:
                    break
        return image
