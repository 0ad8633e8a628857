"""The steps of which morphology's methods are made."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.engine.stencil import Footprint, stencil
from magickcl.masks import Mask
from magickcl.methods.blends import BLENDS
from magickcl.methods.extremes.schedules import sweepable, swept
from magickcl.methods.extremes.shapes import Shape, add_extreme, rectangle, shape_extreme
from magickcl.methods.extremes.sweeps import Op, Program, Tap

COMPOSES = ("lighten", "darken", "plus", "difference", "multiply", "screen", "exclusion")

# Up to this many passes are planned one by one, so they tile; more are looped over the whole image.
_MAX_UNROLLED = 16


class Count(NamedTuple):
    """How often a step is applied, at most."""

    times: int
    until_stable: bool

    def of(self, step: Callable[[Picture], Picture], image: Picture, passes: int = 1) -> Picture:
        if self.times == 1 or (self.times * passes <= _MAX_UNROLLED and not self.until_stable):
            for _ in range(self.times):
                image = step(image)
            return image
        return sweepable(image).repeated(step, self.times, until_stable=True)


class Extreme(NamedTuple):
    """An erosion or a dilation, repeated."""

    shape: Shape
    maximum: bool
    repeats: Count

    def folded(self, edge: Edge) -> Extreme:
        """Repeats of a rectangle as one larger rectangle, where that gives the same pixels."""
        if not self.shape.is_rectangle:
            return self
        left, top, width, height = footprint = self.shape.footprint
        symmetrical = footprint == Footprint(left, top, 2 * left + 1, 2 * top + 1)
        if edge.rule in ("mirror", "reflect") and not symmetrical:
            return self
        n = self.repeats.times
        larger = Footprint(n * left, n * top, n * (width - 1) + 1, n * (height - 1) + 1)
        return Extreme(rectangle(larger), self.maximum, Count(1, False))

    def of_each_channel(self, image: Picture, edge: Edge) -> Picture:
        shape, maximum, count = self.folded(edge)
        if not shape.parts:
            return _flat(image, 0.0 if maximum else image.white)
        return count.of(lambda one: shape_extreme(one, shape, edge, maximum=maximum), image)

    def by_intensity(self, image: Picture, edge: Edge, channels: str) -> Picture:
        runs = self.shape.runs()
        choose = call(
            "extremes/by_intensity.by_intensity", runs=runs, count=len(runs), sign=1.0 if self.maximum else -1.0
        )
        cost = 12 * sum(length for _, _, length in runs)

        def step(one: Picture) -> Picture:
            return stencil(one, choose, self.shape.footprint, edge, cost=cost).only_in(channels, one)

        only_itself = self.shape.footprint == Footprint(0, 0, 1, 1)
        return self.repeats.of(step, image) if runs and not only_itself else image


def _flat(image: Picture, level: float) -> Picture:
    return image.point(call("extremes/morphology.flat_at", level=level))


def united(first: Picture, second: Picture, compose: str) -> Picture:
    white = first.white if compose in ("multiply", "screen", "exclusion") else 1.0
    blend = -1 if compose == "plus" else BLENDS.index(compose)
    return first.point(call("extremes/morphology.united", blend=blend, white=white, per_white=1 / white), second)


def difference_at_once(image: Picture, edge: Edge, sides: Sequence[Extreme]) -> Picture | None:
    """The difference between two extremes, or between one and the image, in one kernel if that can be done."""
    program = Program()
    taps = [Tap()]
    for shape, maximum, count in (side.folded(edge) for side in sides):
        if count.times > 1 or not shape.parts:
            return None
        taps.append(add_extreme(program, shape, maximum=maximum, on_cpu=image.on_cpu))
    program.add(Op.DISTANCE, *taps[-2:])
    return swept(image, program, edge, only_if_roomy=True)


def _pattern(mask: Mask) -> tuple[Shape, Shape]:
    """Foreground and background."""
    return Shape.of(mask.weights > 0.7, mask.x, mask.y), Shape.of(mask.weights < 0.3, mask.x, mask.y)


def matched(image: Picture, edge: Edge, masks: Sequence[Mask], method: str) -> Picture:
    """The best match of any of the masks: by itself, taken from the image ("thinning") or added ("thicken")."""
    patterns = [_pattern(mask) for mask in masks]
    program = Program(0.0 if all(fore.parts for fore, _ in patterns) else image.white)
    best = None
    for fore, back in patterns:
        if fore.parts:
            match = add_extreme(program, fore, maximum=False, on_cpu=image.on_cpu)
        else:
            match = program.add(Op.CONSTANT, Tap())
        if back.parts:
            match = program.add(Op.EXCESS, match, add_extreme(program, back, maximum=True, on_cpu=image.on_cpu))
        best = program.add(Op.MAXIMUM, best, match) if best else match
    assert best
    if method != "hit_and_miss":
        best = program.add(Op.MINUS if method == "thinning" else Op.PLUS, Tap(), best)
    if result := swept(image, program.ending_in(best), edge):
        return result

    # Too large for one kernel.
    if len(masks) > 1:
        return united(matched(image, edge, masks[:1], method), matched(image, edge, masks[1:], method), "lighten")
    extremes = [
        Extreme(shape, maximum, Count(1, False)).of_each_channel(image, edge)
        for shape, maximum in zip(patterns[0], (False, True), strict=True)
    ]
    sign = {"thinning": -1, "hit_and_miss": 0, "thicken": 1}[method]
    return image.point(call("extremes/morphology.pattern_match", sign=sign), *extremes)


def members(mask: Mask, *, maximum: bool, by_intensity: bool, with_origin: bool) -> Shape:
    """The offsets that a mask selects. Dilation reflects it, and leaves out weights of exactly a half."""
    mask = mask.reflected() if maximum else mask
    grid = np.greater(mask.weights, 0.5) if maximum and not by_intensity else mask.weights >= 0.5
    grid[mask.y, mask.x] |= with_origin and not maximum and not by_intensity
    return Shape.of(grid, mask.x, mask.y)
