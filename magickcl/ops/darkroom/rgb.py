"""Photographic operations on linear RGB and on Bayer mosaics."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stencil import Footprint, stencil
from magickcl.methods import spaces
from magickcl.ops.choices import HighlightMode
from magickcl.ops.darkroom.base import (
    LINEAR,
    MAX_FOR_LAB,
    MAX_LINEAR,
    DarkroomOperation,
    Sensor,
    SensorOperation,
    kept_between,
    mosaic_pattern,
)
from magickcl.ops.darkroom.colour import hsl_colour, illuminant, to_xyz
from magickcl.ops.darkroom.rows import Rows, check_matrix
from magickcl.ops.fields import choice, custom, number, number_list
from magickcl.spec import Array

_MAX_GAIN = 8.0
_ONES, _LIGHTNESS = (1.0, 1.0, 1.0), (1.0, 0.0, 0.0)


def _white_level(image: Picture) -> Array:
    return np.array(image.note(Sensor).white_level)


def _sites(image: Picture, pattern: str) -> list[int]:
    """The colours of the picture's own top-left 2×2 sites. `pattern` is that of the uncropped image."""
    left, top = image.origin
    if image.transposed:
        pattern = pattern[::2] + pattern[1::2]
    return ["RGB".index(pattern[2 * ((top + y) % 2) + (left + x) % 2]) for y in (0, 1) for x in (0, 1)]


def _shifted_and_scaled(image: Picture, blacks: ArrayLike, gains: ArrayLike) -> Picture:
    """(x − black) · gain, each one number or one for each colour. Blacks are fractions of white."""
    blacks, gains = np.broadcast_to(blacks, 3), np.broadcast_to(gains, 3)
    if blacks.any():
        blacks = blacks * image.white
    if pattern := mosaic_pattern(image):
        sites = _sites(image, pattern)
        return image.point(call("darkroom/rgb.shift_and_gain_sites", blacks=blacks[sites], gains=gains[sites]))
    return image.point(call("darkroom/rgb.shift_and_gain", blacks=blacks, gains=gains))


def _amplified(image: Picture, black: float, gains: ArrayLike) -> Picture:
    level = np.minimum(_white_level(image) * gains, MAX_LINEAR)
    return _shifted_and_scaled(image, black, gains).noted(Sensor, white_level=tuple(level))


@dataclass(frozen=True)
class CLExposure(SensorOperation):
    """Brighten or darken by photographic stops, in linear light."""

    ev: float = number(0.0, "stops: each one doubles the light", -18, 18)
    black: float = number(0.0, "the linear level that becomes black", -1, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.black >= 2**-self.ev:
            raise ValueError(f"black must be below 2^-ev, which is {2**-self.ev:.6g}; not {self.black!r}")

    @property
    def is_neutral(self) -> bool:
        return self.ev == self.black == 0

    @property
    def needs_colour(self) -> bool:
        return False

    def lower(self, image: Picture) -> Picture:
        return _amplified(image, self.black, 1 / (2**-self.ev - self.black))


@dataclass(frozen=True)
class CLWhiteBalance(SensorOperation):
    """Multiply linear red, green and blue by gains, given outright or by the light's colour temperature."""

    gains: tuple[float, ...] | None = number_list(None, "for red, green and blue", (3,), 0, _MAX_GAIN)
    _: KW_ONLY
    kelvin: float | None = number(None, "instead of gains, the temperature of the light to make white", 1901, 25000)
    tint: float = number(1.0, "with kelvin: above 1 makes the picture greener, below 1 more magenta", 0.135, 2.326)
    camera: Rows | None = custom(None, "with kelvin: the matrix from XYZ to the image's RGB, if not sRGB", check_matrix)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kelvin is None and (self.tint != 1 or self.camera):
            raise ValueError("tint and camera need kelvin; daylight is kelvin=6504")
        if self.kelvin and self.gains:
            raise ValueError("give gains or kelvin, not both")
        if self.kelvin and self._light(self.kelvin)[1] <= 0:
            raise ValueError(f"a light of kelvin={self.kelvin:g} and tint={self.tint:g} has no green; lower the tint")

    def _light(self, kelvin: float) -> Array:
        camera = np.array(self.camera) if self.camera else np.linalg.inv(to_xyz("sRGB"))
        return np.asarray(camera @ (illuminant(kelvin) / (1, self.tint, 1)))

    @property
    def channel_gains(self) -> tuple[float, ...]:
        """The gains in use. Those from `kelvin` are 1 for green, and at most 8."""
        if self.kelvin is None:
            return self.gains or _ONES
        light = self._light(self.kelvin)
        return tuple(map(float, light[1] / np.maximum(light, light[1] / _MAX_GAIN)))

    @property
    def is_neutral(self) -> bool:
        return self.channel_gains == _ONES

    def lower(self, image: Picture) -> Picture:
        return _amplified(image, 0.0, self.channel_gains)

    def notes(self) -> list[str]:
        gains = ", ".join(f"{gain:.4g}" for gain in self.channel_gains)
        return [f"white balance gains: {gains}"] if self.kelvin else []


@dataclass(frozen=True)
class CLFilmInvert(SensorOperation):
    """Turn a scanned negative into a positive, by subtracting it from the colour of the film."""

    film: tuple[float, ...] = number_list(_ONES, "the linear red, green and blue of unexposed film", (3,), 0, 1)

    @property
    def needs_colour(self) -> bool:
        return len(set(self.film)) > 1

    def lower(self, image: Picture) -> Picture:
        if not mosaic_pattern(image):
            return _shifted_and_scaled(image, self.film, -1.0)
        return kept_between(_shifted_and_scaled(image, _white_level(image) * self.film, -1.0), 0, image.white)


@dataclass(frozen=True)
class CLHighlights(SensorOperation):
    """Remove the colour cast of blown highlights, by clipping them or by rebuilding their lightness."""

    clip: float = number(1.0, "where highlights begin, as a fraction of the lowest channel's white level", 0, 2)
    mode: HighlightMode = choice("clip", "clip cuts them off; lch keeps their lightness", ("clip", "lch"))
    weights: tuple[float, ...] = number_list(
        _LIGHTNESS, "for lch on RGB, how much of the unclipped lightness, chroma and hue to keep", (3,), 0, 1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights != _LIGHTNESS and self.mode != "lch":
            raise ValueError("weights need mode='lch'")

    @property
    def needs_colour(self) -> bool:
        return self.mode == "lch"

    def lower(self, image: Picture) -> Picture:
        limit = self.clip * _white_level(image).min()
        if self.mode == "clip":
            return kept_between(image, -np.inf, limit * image.white)
        image = kept_between(image.unit(), -MAX_FOR_LAB, MAX_FOR_LAB)
        if pattern := mosaic_pattern(image):
            if self.weights != _LIGHTNESS:
                raise ValueError("weights are for an RGB image, and this is a mosaic")
            red_y, red_x = divmod(_sites(image, pattern).index(0), 2)
            last = {"last_x": image.spec.width - 1, "last_y": image.spec.height - 1}
            recover = call("darkroom/bayer.recover_bayer", limit=limit, red_x=red_x, red_y=red_y, **last)
            return stencil(image, recover, Footprint(0, 0, 2, 2), cost=60)
        clipped, original = (spaces.mixed(one, spaces.TO_XYZ) for one in (kept_between(image, -np.inf, limit), image))
        blended = clipped.point(call("darkroom/rgb.blend_lch", weights=self.weights), original)
        return kept_between(spaces.mixed(blended, np.linalg.inv(spaces.TO_XYZ)), 0, MAX_LINEAR)


@dataclass(frozen=True)
class CLSplitToning(DarkroomOperation):
    """Tint the shadows with one colour and the highlights with another."""

    working_space: ClassVar[str] = LINEAR

    shadow_hue: float = number(0.0, "a fraction of a turn from red", 0, 1)
    shadow_saturation: float = number(0.5, "of the shadows' tint", 0, 1)
    highlight_hue: float = number(0.2, "a fraction of a turn from red", 0, 1)
    highlight_saturation: float = number(0.5, "of the highlights' tint", 0, 1)
    balance: float = number(0.5, "the linear lightness that divides shadows from highlights", 0, 1)
    compress: float = number(33.0, "how wide a band around the balance is left alone", 0, 100)

    def lower(self, image: Picture) -> Picture:
        shadow = 2 * hsl_colour(self.shadow_hue, self.shadow_saturation, 0.5) - 1
        highlight = 2 * hsl_colour(self.highlight_hue, self.highlight_saturation, 0.5) - 1
        gap = self.compress / 220
        return image.point(
            call("darkroom/rgb.split_tone", shadow=shadow, highlight=highlight, balance=self.balance, gap=gap)
        )
