"""Photographic colour operations, in Lab."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.ops.darkroom.base import MAX_LAB, DarkroomOperation
from magickcl.ops.darkroom.colour import hsl_colour, lab_of_linear
from magickcl.ops.darkroom.splines import tail_of
from magickcl.ops.fields import flag, number
from magickcl.spec import Array


def _regraded(
    image: Picture, gains: ArrayLike, offsets: ArrayLike, drifts: ArrayLike = (0.0, 0.0), limit: float = MAX_LAB
) -> Picture:
    return image.point(call("darkroom/lab.regrade_lab", gains=gains, offsets=offsets, drifts=drifts, limit=limit))


@dataclass(frozen=True)
class CLVibrance(DarkroomOperation):
    """Deepen colours, the most saturated ones most."""

    amount: float = number(25.0, "the strength", 0, 100)

    @property
    def is_neutral(self) -> bool:
        return self.amount == 0

    def lower(self, image: Picture) -> Picture:
        return image.point(call("darkroom/lab.vibrance", per_chroma=self.amount / 100 / 256))


@dataclass(frozen=True)
class CLColisa(DarkroomOperation):
    """Adjust contrast, lightness and saturation."""

    contrast: float = number(0.0, "below 0 fades to grey; above 0 is an S-curve", -1, 1)
    brightness: float = number(0.0, "moves the midtones, and keeps black and white", -1, 1)
    saturation: float = number(0.0, "-1 removes colour, and 1 doubles it", -1, 1)

    @property
    def is_neutral(self) -> bool:
        return self.contrast == self.brightness == self.saturation == 0

    @property
    def needs_colour(self) -> bool:
        return False

    def lower(self, image: Picture) -> Picture:
        bend, fade = 20 * max(self.contrast, 0) ** 2, max(-self.contrast, 0)
        root = math.sqrt(1 + bend)

        def contrasted(x: Array) -> Array:
            u = 2 * x - 1
            return np.asarray(0.5 + 0.5 * (1 - fade) * u * root / np.sqrt(1 + bend * u * u))

        gamma = 1 / (1 + 2 * self.brightness) if self.brightness >= 0 else 1 - 2 * self.brightness
        contrast = {"bend": bend, "root": root, "fade": fade, "tail": tail_of(contrasted)}
        return image.point(call("darkroom/lab.colisa", gamma=gamma, saturation=1 + self.saturation, **contrast))


@dataclass(frozen=True)
class CLColorCorrection(DarkroomOperation):
    """Shift the colour of highlights and of shadows, then scale saturation."""

    a_hi: float = number(0.0, "the highlights' shift from green to magenta", -40, 40)
    b_hi: float = number(0.0, "the highlights' shift from blue to yellow", -40, 40)
    a_lo: float = number(0.0, "the shadows' shift from green to magenta", -40, 40)
    b_lo: float = number(0.0, "the shadows' shift from blue to yellow", -40, 40)
    saturation: float = number(1.0, "a factor; below 0 gives the opposite colours", -3, 3)

    @property
    def is_neutral(self) -> bool:
        return self.a_hi == self.b_hi == self.a_lo == self.b_lo == 0 and self.saturation == 1

    def lower(self, image: Picture) -> Picture:
        gain = self.saturation
        low, high = gain * np.array([(self.a_lo, self.b_lo), (self.a_hi, self.b_hi)])
        return _regraded(image, (1, gain, gain), (0, *low), drifts=(high - low) / 100)


@dataclass(frozen=True)
class CLColorContrast(DarkroomOperation):
    """Stretch the green-magenta and blue-yellow axes separately."""

    slope_a: float = number(1.0, "the factor for green against magenta", 0, 5)
    offset_a: float = number(0.0, "then added to a", -256, 256)
    slope_b: float = number(1.0, "the factor for blue against yellow", 0, 5)
    offset_b: float = number(0.0, "then added to b", -256, 256)
    unbound: bool = flag(True, "let a and b go beyond ±128")

    @property
    def is_neutral(self) -> bool:
        return self.slope_a == self.slope_b == 1 and self.offset_a == self.offset_b == 0 and self.unbound

    def lower(self, image: Picture) -> Picture:
        limit = MAX_LAB if self.unbound else 128
        return _regraded(image, (1, self.slope_a, self.slope_b), (0, self.offset_a, self.offset_b), limit=limit)


@dataclass(frozen=True)
class CLLabColorize(DarkroomOperation):
    """Paint the picture in one colour, keeping some of its lightness."""

    hue: float = number(0.0, "a fraction of a turn from red", 0, 1)
    saturation: float = number(0.5, "of the colour", 0, 1)
    lightness: float = number(50.0, "of the colour", 0, 100)
    mix: float = number(50.0, "the percentage of the picture's own contrast to keep", 0, 100)

    def lower(self, image: Picture) -> Picture:
        colour = lab_of_linear(hsl_colour(self.hue, self.saturation, self.lightness / 100))
        return _regraded(image, (self.mix / 100, 0, 0), colour - (self.mix / 2, 0, 0))
