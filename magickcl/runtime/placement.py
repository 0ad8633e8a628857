"""Chooses between the CPU and a GPU for a call on host pixels, from estimates that need no clock."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from magickcl.engine.plan import Plan
from magickcl.engine.stages import Stage
from magickcl.engine.tiling import Tiler
from magickcl.engine.windows import windows_for
from magickcl.errors import DeviceError
from magickcl.runtime.devices import Device, default_gpu
from magickcl.runtime.settings import thread_limit
from magickcl.target import Target

# Operations a second, as `Kernel.cost` counts them: for a core by its instructions, and for a GPU's compute unit.
_CORE_RATES = {"sse2": 1.5e10, "sse4": 2e10, "neon": 3e10, "avx2": 4e10}
_WIDE_CORE_RATE = 7e10
_GPU_UNIT_RATE = 8e10
# Bytes a second to or from a GPU, staging included: for each thread that copies, and at most.
_THREAD_TRANSFER, _MOST_TRANSFER = 5e9, 16e9
_LAUNCH_SECONDS = 2e-5
# A GPU must save this much, which is also why smaller work never starts a driver.
_LEAST_GAIN_SECONDS = 2e-3


def may_gain_from_gpu(plan: Plan) -> bool:
    """For a CPU's plan: whether even the quickest GPU could win."""
    answer: bool | None = plan.cache.get("may gain")
    if answer is None:
        answer = plan.cache["may gain"] = seconds(plan) > _transfer_seconds(plan) + _LEAST_GAIN_SECONDS
    return answer


def quicker(cpu: Device, cpu_plan: Plan, plan_for: Callable[[Target], Plan]) -> tuple[Device, Plan]:
    if gpu := default_gpu():
        with suppress(DeviceError):  # it lacks doubles or memory, or the work could trip its watchdog
            plan = plan_for(gpu.target)
            if seconds(plan) + _LEAST_GAIN_SECONDS < seconds(cpu_plan):
                _require_room(plan)
                return gpu, plan
    return cpu, cpu_plan


def reason(plan: Plan) -> str:
    """Why `plan`'s device was picked, for `explain`."""
    expected = f"about {seconds(plan) * 1e3:.2g} ms"
    if not plan.target.works_in_place:
        return f"{expected} with transfers, which is less than on the CPU"
    if not may_gain_from_gpu(plan):
        return f"{expected}, too little for any GPU to gain"
    return f"{expected}, and {'the GPU would gain nothing' if default_gpu() else 'there is no GPU'}"


def seconds(plan: Plan) -> float:
    """The time that a call is expected to take."""
    if "seconds" not in plan.cache:
        target, operations, launches = plan.target, 0.0, 0
        for one, _, times in plan.passes():
            windows = windows_for(one, one.spec.bounds)
            operations += times * sum(k.cost * windows[k.root].width * windows[k.root].height for k in one.kernels)
            launches += times * len(one.codes)
        if target.works_in_place:
            plan.cache["seconds"] = operations / (_CORE_RATES.get(target.isa, _WIDE_CORE_RATE) * target.units)
        else:
            computing = operations / (_GPU_UNIT_RATE * target.units) + launches * _LAUNCH_SECONDS
            plan.cache["seconds"] = computing + _transfer_seconds(plan)
    return float(plan.cache["seconds"])


def _bytes(plan: Plan, stage: Stage) -> int:
    return stage.spec.width * stage.spec.height * plan.formats[stage].pixel_bytes


def _transfer_seconds(plan: Plan) -> float:
    """Each pass over the image sends it again."""
    sent = sum(
        _bytes(one, stage) for one, _, _ in plan.passes() for stage in one.inputs if isinstance(stage.source, int)
    )
    return (sent + _bytes(plan, plan.root)) / min(_MOST_TRANSFER, _THREAD_TRANSFER * thread_limit())


def _require_room(plan: Plan) -> None:
    """Raises DeviceError unless the GPU can hold whatever can't be tiled."""
    if "has room" not in plan.cache:
        target = plan.target
        for one, _, _ in plan.passes():
            Tiler(one).tiling(one.spec.bounds, target.memory, 0)
            if any(2 * _bytes(one, stage) > min(target.memory, target.max_allocation) for stage in one.repeats):
                raise DeviceError("a repeated step needs the whole image twice")
        plan.cache["has room"] = True
