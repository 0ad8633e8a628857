"""Runs plans: first the passes over the whole image that a plan depends on, then the plan itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from magickcl.engine.plan import Plan
from magickcl.engine.stages import Input, Stage
from magickcl.engine.tiling import pitch_of
from magickcl.errors import DeviceError, OutOfDeviceMemory
from magickcl.runtime import reuse
from magickcl.runtime.binding import Built
from magickcl.runtime.devices import Device
from magickcl.runtime.job import Held as Held
from magickcl.runtime.job import Job, Resident, given
from magickcl.runtime.memory import result_array
from magickcl.runtime.streams import resources_of
from magickcl.runtime.workers import raise_if_cancelled
from magickcl.spec import Array, Pixels, Rect

T = TypeVar("T")

_MIN_BUDGET = 1 << 16
# Steps between two checks of whether an image still changes.
_STEPS_PER_CHECK = 8


class Run:
    """The work of one call, on the argument images `sources`.

    `counts` holds the histograms known so far; a caller that counts by itself, as Dask does, may fill it.
    """

    def __init__(self, device: Device, sources: Sequence[Held]) -> None:
        self._device = device
        self._resources = resources_of(device.open())
        self._sources = sources
        self._budget = device.target.memory
        self.sources_released = False
        self._inputs: dict[Input, Held] = {}
        self.counts: dict[Stage, Array] = {}

    def to_host(self, plan: Plan, area: Rect | None = None, on_read: Callable[[], None] | None = None) -> Array:
        """The result, or `area` of it, as a new (H, W, samples) array."""
        if area is None and (whole := self._as_one_tile(plan)) is not None:
            return whole
        area = area or plan.spec.bounds
        result = result_array((area.height, area.width, len(plan.format.layout)), plan.format.dtype)

        def release() -> None:
            self.sources_released = True
            if on_read:
                on_read()

        self._attempt(lambda built: self._job(built, result, area).run(release if on_read else None), plan)
        return result

    def into(self, plan: Plan, memory: Array, area: Rect | None = None) -> None:
        """Writes the result into an array whose rows are each contiguous. For a pointwise plan that may be a source."""
        self._attempt(lambda built: self._job(built, memory, area or plan.spec.bounds).run(), plan)

    def overwrite(self, plan: Plan, memory: Array) -> bool:
        """On a CPU, runs a pointwise plan into its own source if one launch, which nothing interrupts, does it all."""
        return self._attempt(lambda built: self._job(built, memory, plan.spec.bounds).run_in_one_go(), plan)

    def to_device(self, plan: Plan) -> Held:
        """The result, kept on the device. It may still be being computed."""
        spec = plan.spec
        if plan.target.works_in_place:
            return Pixels(spec, plan.format.layout, self.to_host(plan))
        if quick := reuse.run_kept_launches(plan, self._sources, self._device):
            return quick
        sources = [given(stage, self._sources, self._device) for stage in plan.inputs]
        is_ready = not plan.histograms and all(getattr(one, "resources", None) is self._resources for one in sources)
        size = pitch_of(spec.width, plan.format.pixel_bytes) * spec.height
        if size > min(plan.target.memory, plan.target.max_allocation):
            raise DeviceError(
                f"A {spec.width}x{spec.height} image takes {size:,} bytes, too many to keep on {self._device.name}: "
                f"the budget is {plan.target.memory:,} (MAGICKCL_MEMORY) and the largest buffer "
                f"{plan.target.max_allocation:,}. Filter it from host memory, where it is tiled."
            )

        def compute(built: Built) -> Resident:
            result = Resident(spec, plan.format.layout, self._device, self._resources)
            job = self._job(built, result, spec.bounds)
            if not all(isinstance(self._inputs[stage], Resident) for stage in plan.inputs):
                job.run()
            elif (single := job.enqueue()) and is_ready:
                reuse.keep_launches(plan, *single, self._resources)
            return result

        return self._attempt(compute, plan)

    def count(self, plan: Plan, area: Rect | None = None) -> Array:
        """The counters of a plan whose root is a Histogram."""
        if area is None and (whole := self._as_one_tile(plan)) is not None:
            return plan.merged(whole)

        def compute(built: Built) -> Array:
            parts: list[Array] = []
            self._job(built, parts, area or plan.spec.bounds).run()
            return plan.merged(parts)

        return self._attempt(compute, plan)

    def _as_one_tile(self, plan: Plan) -> Array | None:
        self._count_for(plan)
        sources = [given(stage, self._sources, self._device) for stage in plan.inputs]
        try:
            return reuse.run_whole(plan, sources, self._resources, self.counts)
        except OutOfDeviceMemory:
            return None

    def _count_for(self, plan: Plan) -> None:
        for histogram in plan.histograms:
            if histogram not in self.counts:
                self.counts[histogram] = self.count(plan.earlier(histogram))

    def _job(self, built: Built, result: Array | Resident | list[Array], area: Rect) -> Job:
        sources: dict[Stage, Held] = {stage: self._inputs[stage] for stage in built.plan.inputs}
        for source in sources.values():
            if isinstance(source, Resident) and source.resources is not self._resources:
                source.wait()  # raises if a fork has left it behind
        return Job(built, self._resources, sources, result, area, self._budget)

    def _attempt(self, compute: Callable[[Built], T], plan: Plan) -> T:
        """Runs what `plan` depends on and then `compute`, with smaller tiles while memory runs out."""
        self._count_for(plan)
        for stage in plan.inputs:
            if stage not in self._inputs:
                self._inputs[stage] = given(stage, self._sources, self._device) or self._repeat(plan, stage)
        context = self._resources.context
        built = Built.of(plan, context, self.counts)
        while True:
            try:
                with context.busy:
                    return compute(built)
            except OutOfDeviceMemory:
                with context.busy:
                    for pool in self._resources.pools:
                        pool.trim()
                if self._budget <= _MIN_BUDGET or self.sources_released:
                    raise
                whole = max(one.spec.width * one.spec.height * held.pixel_bytes for one, held in plan.formats.items())
                self._budget = max(_MIN_BUDGET, min(self._budget, 4 * whole, 64 << 20) // 2)

    def _repeat(self, plan: Plan, stage: Input) -> Held:
        start, step, changes = plan.repeat_plans(stage)
        if step is None:
            return self.to_device(start)
        spec = stage.spec
        size = 2 * spec.width * spec.height * stage.format.pixel_bytes
        if size > self._budget:
            raise DeviceError(
                f"Repeating a step so often, or until nothing changes, needs the whole image twice: {size:,} bytes. "
                f"The budget is {self._budget:,} (MAGICKCL_MEMORY)."
            )
        image = self.to_device(start)
        for done in range(stage.source.limit):
            raise_if_cancelled()
            before, image = image, Run(self._device, [image]).to_device(step)
            if done % _STEPS_PER_CHECK == 0:
                image.wait()
                if changes and not Run(self._device, [before, image]).count(changes)[0, -1]:
                    break
        return image
