"""Operations that mix colours into a picture."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import cast

import numpy as np

from magickcl.colours import Colour, are_grey
from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.methods import spaces
from magickcl.methods.fill import with_fill
from magickcl.methods.magick import follows_magick, safe_reciprocal
from magickcl.ops.base import Operation
from magickcl.ops.channels import ChannelOperation
from magickcl.ops.colour_field import ColourLike, check_alpha_is_used, colour_field, levels_field
from magickcl.ops.fields import REQUIRED, number
from magickcl.ops.histogram import CLNormalize
from magickcl.ops.tone import CLContrast
from magickcl.ops.tone_base import IntensityOperation, as_rgb, gamma_encoded
from magickcl.spec import Array


def _with_colours(image: Picture, *colours: ColourLike) -> tuple[Picture, Array]:
    """What `as_rgb` gave, in colour if any of these needs that, and a row of its five values for each of them."""
    given = cast(tuple[Colour, ...], colours)
    if not are_grey(*given):
        image = spaces.coloured(image)
    # A picture that was converted is in sRGB, with white at 1.
    rows = [one if image.decoded else with_fill(image, (*one[:3], 1), rounded=False)[1].fill for one in given]
    return image, np.array([(*row[:3], 0, one.alpha * image.white) for row, one in zip(rows, given, strict=True)])


def _lines(image: Picture, starts: Array, slopes: Array, offsets: Array) -> Picture:
    lines = call("points/paint.paint_lines", starts=starts, slopes=slopes, offsets=offsets)
    used = slopes if image.spec.alpha else slopes[: max(3, image.spec.colours)]
    return image.point(lines.with_error_gain(abs(used).max()))


@dataclass(frozen=True)
class _InRGB(Operation):
    def prepare(self, image: Picture) -> Picture:
        return as_rgb(image)


@dataclass(frozen=True)
class _Mixing(_InRGB):
    color: ColourLike = colour_field(REQUIRED, "the colour; its own alpha weakens the effect")
    alpha: float | ColourLike = levels_field(
        1.0, "the colour's share: a fraction, or a colour that has one for each channel"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if cast(Colour, self.alpha).alpha != 1:
            raise ValueError("alpha has shares for red, green and blue only; the image's own alpha stays")

    @property
    def mixes_channels(self) -> bool:
        return not are_grey(self.color, self.alpha)

    def _terms(self, image: Picture) -> tuple[Picture, Array, Array]:
        """The picture, the colour and its shares."""
        red, green, blue, _ = cast(Colour, self.alpha)
        image, (colour,) = _with_colours(image if are_grey(self.alpha) else spaces.coloured(image), self.color)
        return image, colour, np.array([red, green, blue, 0, 0])

    def _strength(self, image: Picture) -> float:
        return 1.0 if follows_magick(image) else cast(Colour, self.color).alpha


@dataclass(frozen=True)
class CLColorize(_Mixing, ChannelOperation):
    """Blend every pixel with a colour."""

    def lower(self, image: Picture) -> Picture:
        if not (strength := self._strength(image)) or not any(cast(Colour, self.alpha)[:3]):
            return image
        image, colour, shares = self._terms(image)
        return _lines(image, np.zeros(5), 1 - strength * shares, strength * shares * colour)


@dataclass(frozen=True)
class CLTint(_Mixing):
    """Shift the midtones towards a colour, and keep black and white."""

    def lower(self, image: Picture) -> Picture:
        tinted, colour, shares = self._terms(image)
        shifts = self._strength(image) * (shares * colour - colour[:3] @ spaces.LUMA_709)[:4]
        if abs(shifts[:3]).max() < 1e-12 * image.white:
            return image
        white, least = tinted.white, -math.inf if follows_magick(image) else 0.0
        return tinted.point(
            call("points/paint.paint_midtones", shifts=shifts, white=white, to_weight=4 / white**2, least=least)
        )


@dataclass(frozen=True)
class _BetweenColours(_InRGB, ChannelOperation):
    default_channels = "rgbk"

    black_color: ColourLike = colour_field("black", "the colour that stands for black")
    white_color: ColourLike = colour_field("white", "the colour that stands for white")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_alpha_is_used(self.channels, black_color=self.black_color, white_color=self.white_color)

    @property
    def mixes_channels(self) -> bool:
        return not are_grey(self.black_color, self.white_color)

    @property
    def _is_neutral(self) -> bool:
        return (self.black_color, self.white_color) == ((0, 0, 0, 1), (1, 1, 1, 1)) and "a" not in self.channels


@dataclass(frozen=True)
class CLLevelColors(_BetweenColours):
    """Stretch each channel so that one colour becomes black and another white."""

    def lower(self, image: Picture) -> Picture:
        if not self._is_neutral:
            image, (black, white) = _with_colours(image, self.black_color, self.white_color)
            slopes = np.array([safe_reciprocal(span) for span in (white - black) / image.white])
            image = _lines(image, black, slopes, np.zeros(5))
        if follows_magick(image):
            return image.point(call("engine/pixels.clamp_all", low=0.0, high=image.white))
        return image


@dataclass(frozen=True)
class CLLevelizeColors(_BetweenColours):
    """Squeeze each channel so that black becomes one colour and white another."""

    def lower(self, image: Picture) -> Picture:
        if self._is_neutral:
            return image
        image, (black, white) = _with_colours(image, self.black_color, self.white_color)
        return _lines(image, np.zeros(5), (white - black) / image.white, black)


@dataclass(frozen=True)
class CLSepiaTone(_InRGB, IntensityOperation):
    """Turn the picture brown, as an old print is, then normalise it and add contrast."""

    mixes_channels = True

    threshold: float = number(0.8, "the extent of the toning, as a fraction of white", 0, 2)

    def lower(self, image: Picture) -> Picture:
        magick = follows_magick(image)
        source = gamma_encoded(image if magick else spaces.coloured(image))
        toned = source.point(call("points/paint.paint_sepia", white=source.white, level=self.threshold * source.white))
        if magick:  # It stores the encoded values in a linear image.
            toned = toned._replace(decoded=image.decoded).relabelled(space=image.spec.space)
        return CLContrast().lower(CLNormalize(channel=self.channel, linked=self.by_intensity).lower(toned))
