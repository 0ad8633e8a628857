"""Keeps values within their quantum's range between the steps of a chain, as storing them would."""

from __future__ import annotations

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Point, Shift
from magickcl.methods import spaces

_COPYING = ("add_alpha", "unchanged")


def clamped_as_stored(image: Picture) -> Picture:
    """What a separate call would return, without the rounding. Floats are left alone."""
    if image.spec.dtype.kind == "f" or _is_in_range(image):
        return image
    image = spaces.settle(image).in_home_alpha()
    limits, white, stored_white = np.iinfo(image.spec.dtype), image.spec.white, image.home.white
    scale = white / stored_white if white and stored_white else 1.0
    clamp = call("engine/pixels.clamp_to_range", low=limits.min * scale, high=limits.max * scale)
    return image.point(clamp._replace(gentle=True))


def _is_in_range(image: Picture) -> bool:
    """A needless clamp would hide from the next step that it has integers, and cost it its quick methods."""
    stage = image.stage
    while isinstance(stage, Shift) or (isinstance(stage, Point) and stage.call.function.name in _COPYING):
        stage = stage.inputs[0]
    if isinstance(stage, Point):
        return stage.call.function.name in ("quantize", "clamp_to_range")
    return stage.format is not None and stage.format.dtype == image.spec.dtype
