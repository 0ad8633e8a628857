"""From an operation and the description of its images to plans."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from magickcl.engine.picture import Picture
from magickcl.engine.plan import Plan
from magickcl.engine.stages import Format, Input, Neighbourhood, Point, Repeat, Shift, Stage, upstream
from magickcl.errors import DeviceError
from magickcl.spec import DOUBLE, FLOAT, INT, UCHAR, UINT, Spec
from magickcl.target import Target

# Float's 24 bits can't carry these to within one quantum.
_NEED_DOUBLES = (UINT, INT, DOUBLE)


def _bears_its_errors(result: Picture) -> bool:
    """Whether what rough cores compute goes to 8 bits with its error no larger."""
    rough: set[Stage] = set()
    for stage in upstream(result.stage):
        if isinstance(stage, Input) and isinstance(stage.source, Repeat):
            return False  # its own stages may be rough
        if not rough.isdisjoint(stage.inputs):
            if not (isinstance(stage, Shift) or (isinstance(stage, Point) and stage.call.gentle)):
                return False
            rough.add(stage)
        elif isinstance(stage, Neighbourhood) and stage.schedule.rough:
            rough.add(stage)
    return not rough or result.spec.dtype == UCHAR


def _asks_for_doubles(stages: list[Stage]) -> bool:
    schedules = [stage.schedule for stage in stages if isinstance(stage, Neighbourhood)]
    # Users' code is written out for one arithmetic, so it can't also serve a retry in another.
    has_snippets = any(isinstance(stage, Point) and stage.call.function.snippets for stage in stages)
    return any(one.doubles or (has_snippets and one.retry and one.retry.doubles) for one in schedules)


class Lowered:
    """An operation's stages for images of given (spec, layout). `spec` describes the result."""

    def __init__(
        self,
        build: Callable[[Picture], Picture],
        images: Sequence[tuple[Spec, str]],
        target: Target,
        magick: bool = False,
    ) -> None:
        def lower(real: np.dtype[Any], leeway: float = 0.0) -> Picture:
            first, *others = (Picture.of(*image, number, target, real) for number, image in enumerate(images))
            return build(first._replace(siblings=tuple(others)).rehomed(magick=magick).noted(leeway=leeway))

        source = images[0][0]
        result = lower(DOUBLE if source.dtype in _NEED_DOUBLES else FLOAT, leeway=0.0 if magick else 1.0)
        if not _bears_its_errors(result):
            result = lower(result.real)
        stages = upstream(result.stage, earlier=True)
        quanta = [source.dtype, result.spec.dtype, *(stage.spec.dtype for stage in stages)]
        wide = [dtype for dtype in quanta if dtype in _NEED_DOUBLES]
        if wide and not target.doubles:
            raise DeviceError(
                f"{wide[0]} pixels need double arithmetic to stay accurate, and this device has none. "
                "Convert them to float32 or uint16, or choose a CPU with MAGICKCL_DEVICE=cpu."
            )
        asked = result.notes.get("doubles") or _asks_for_doubles(stages)
        if result.real != DOUBLE and target.doubles and (wide or asked):
            result = lower(DOUBLE)
        if magick:
            result = result.scaled_to(source.white) if result.home.rescaled else result
            result = result.relabelled(dtype=source.dtype, white=source.white)
            # ImageMagick would convert a mosaic that was labelled linear when it is saved.
            result = result.relabelled(space=source.space) if result.notes.get("mosaic") else result
        self._result = result
        self.spec = result.spec._replace(
            recoloured=bool(result.notes.get("recoloured") or source.recoloured),
            repainted=any(isinstance(stage, Point | Neighbourhood) for stage in stages),
        )
        #: The layout in which to keep the result on a device.
        self.layout = result.layout if self.spec.fits(result.layout) and not magick else self.spec.packed
        self._plans: dict[str, Plan] = {}

    def plan(self, layout: str) -> Plan:
        plan = self._plans.get(layout)
        if plan is None:
            result = self._result
            format = Format.of(self.spec, layout)
            plan = self._plans[layout] = Plan(result.stage, self.spec, format, result.target, result.real)
        return plan
