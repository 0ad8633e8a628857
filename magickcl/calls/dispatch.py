"""Takes an operation and any kind of image through its bridge, its plan and the device."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from importlib import import_module
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from magickcl.engine.lowering import Lowered
from magickcl.engine.plan import Plan
from magickcl.errors import DeviceError, OutOfDeviceMemory
from magickcl.runtime import placement
from magickcl.runtime.devices import Device, selection
from magickcl.runtime.executor import Held, Run
from magickcl.runtime.memory import result_array
from magickcl.spec import Array, Pixels, Spec
from magickcl.target import Target

if TYPE_CHECKING:
    from magickcl.ops.base import Operation

#: Where in its `__dict__` an operation keeps its plans.
PLANS = "_plans"
_MAX_PLANS = 8
_describe = attrgetter("spec", "layout")

# By the module and name of a class, so that asking imports none of these libraries.
_BRIDGES = {
    ("numpy", "ndarray"): "magickcl.bridges.arrays",
    ("PIL.Image", "Image"): "magickcl.bridges.pillow",
    ("builtins", "ImagingCore"): "magickcl.bridges.pillow",
    ("wand.image", "BaseImage"): "magickcl.bridges.wand",
    ("magickcl.calls.resident", "DeviceImage"): "magickcl.calls.resident",
    ("magickcl.bridges.planes", "Frame"): "magickcl.bridges.planes",
    ("dask.array.core", "Array"): "magickcl.calls.dask",
}


@cache
def bridge_for(kind: type) -> Any:
    """The module with `read`, `layout_for` and `wrap` for a type of image, or with an `apply` of its own."""
    for base in kind.__mro__:
        if name := _BRIDGES.get((base.__module__, base.__name__)):
            return import_module(name)
    raise TypeError(f"expected a Pillow or Wand image, a NumPy or Dask array, or a DeviceImage; not {kind.__name__}")


@lru_cache(maxsize=32)
def _shared_plans(operation: Operation) -> dict[object, Lowered]:
    return {}


def lowered(operation: Operation, images: Sequence[Held], target: Target, magick: bool = False) -> Lowered:
    plans: dict[object, Lowered] | None = operation.__dict__.get(PLANS)
    if plans is None:
        plans = operation.__dict__[PLANS] = _shared_plans(operation) if operation.shares_plans else {}
    key = (tuple(map(_describe, images)), target, magick)
    found = plans.get(key)
    if found is None:
        if len(plans) >= _MAX_PLANS:
            plans.clear()
        found = plans[key] = Lowered(operation.build, *key)
    return found


def is_wand(bridge: Any) -> bool:
    return bridge is sys.modules.get("magickcl.bridges.wand")


def planned(
    operation: Operation,
    images: Sequence[Held],
    layout_for: Callable[[Spec], str],
    device: Device | None = None,
    magick: bool = False,
) -> tuple[Device, Plan]:
    """Where to run, and what. Without a `device` it is the user's choice, or else the one expected to be quickest."""
    device, is_fixed = (device, True) if device else selection()
    stages = lowered(operation, images, device.target, magick)
    plan = stages.plan(layout := layout_for(stages.spec))
    if is_fixed or not placement.may_gain_from_gpu(plan):
        return device, plan
    return placement.quicker(device, plan, lambda target: lowered(operation, images, target, magick).plan(layout))


def compute(
    operation: Operation,
    images: Sequence[Held],
    layout_for: Callable[[Spec], str],
    device: Device | None = None,
    magick: bool = False,
    on_read: Callable[[], None] | None = None,
) -> tuple[Array, Spec]:
    """The result as an (H, W, samples) host array, and its description."""
    picked, plan = planned(operation, images, layout_for, device, magick)
    spec = plan.spec
    if plan.changes_nothing and isinstance(images[0], Pixels):
        result = result_array((spec.height, spec.width, len(plan.format.layout)), spec.dtype)
        images[0].read(spec.bounds, result)
        return result, spec
    run = Run(picked, images)
    try:
        return run.to_host(plan, on_read=on_read), spec
    except (DeviceError, ValueError) as error:  # a driver may refuse a user's code that the CPU takes
        cpu, is_fixed = selection()
        if device or is_fixed or plan.target.works_in_place or run.sources_released:
            raise
        if not isinstance(error, OutOfDeviceMemory):
            placement.rule_out(plan)
    return compute(operation, images, layout_for, cpu, magick)


def opened(bridge: Any, operation: Operation, image: Any) -> tuple[Operation, Sequence[Held]]:
    """What to run on which pixels. A video frame is several images, and adds a step that joins them."""
    sources = getattr(bridge, "sources", None)
    return sources(operation, image) if sources else (operation, (bridge.read(image),))


def apply(operation: Operation, image: Any, on_read: Callable[[], None] | None = None) -> Any:
    bridge = bridge_for(type(image))  # type: ignore[arg-type]
    if hasattr(bridge, "apply"):
        return bridge.apply(operation, image)
    operation, images = opened(bridge, operation, image)
    result, spec = compute(operation, images, partial(bridge.layout_for, image), None, is_wand(bridge), on_read)
    return bridge.wrap(image, result, spec)
