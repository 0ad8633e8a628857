"""How pixels are read and stored: depth, clamping, and declarations."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from magickcl.engine.functions import call
from magickcl.engine.lowering import is_within_budget
from magickcl.engine.picture import Picture
from magickcl.methods import spaces
from magickcl.methods.bands import Band, as_band
from magickcl.ops.base import Operation
from magickcl.ops.choices import Space
from magickcl.ops.fields import REQUIRED, choice, custom, flag, number
from magickcl.spec import FLOAT, INT, UCHAR, USHORT, WHITES, full_scale


def _quantum(name: str, value: DTypeLike) -> np.dtype[Any]:
    for dtype in WHITES:
        try:
            if value is not None and dtype == value:
                return dtype
        except TypeError:
            break
    raise ValueError(f"{name} must be one of {', '.join(map(str, WHITES))}; not {value!r}")


@dataclass(frozen=True)
class CLDepth(Operation):
    """Rescale to another quantum, clamping and rounding if it holds integers."""

    dtype: DTypeLike = custom(REQUIRED, "bool, an integer type of up to 32 bits, or a float type", _quantum)

    def prepare(self, image: Picture) -> Picture:
        return image

    def lower(self, image: Picture) -> Picture:
        dtype = np.dtype(self.dtype)
        if image.home.white is None and WHITES[dtype] is None:  # Neither has a scale, so the values stay.
            return image.relabelled(dtype=dtype).quantized()
        if (dtype, full_scale(dtype)) == (image.spec.dtype, image.home.white):
            image = spaces.settle(image).in_home_alpha()
            if not (image.stage.error and is_within_budget(image)):
                return image.quantized()
            # These are the pixels that a call of its own would return, so the steps after it start a new budget.
            result = image.clamped().quantized()
            result.stage.error = 0.0
            return result
        return spaces.in_quantum(image, dtype, spaces.is_magicks(image))


@dataclass(frozen=True)
class Straight(Operation):
    """With straight alpha, as arrays have it."""

    def lower(self, image: Picture) -> Picture:
        return image.rehomed(premultiplied=False)


@dataclass(frozen=True)
class Standard(Operation):
    """In sRGB with no profile, and with the same look. Grey stays grey unless `coloured`."""

    shown_as = "converting to sRGB"
    mixes_channels = True

    coloured: bool

    def lower(self, image: Picture) -> Picture:
        image = spaces.moved_to(spaces.without_profile(image), "sRGB")
        return spaces.coloured(image) if self.coloured else image


@dataclass(frozen=True)
class ForPillow(Operation):
    """With 8 bits, unless it is grey, for which Pillow has deeper modes."""

    def lower(self, image: Picture) -> Picture:
        spec = image.spec
        if spec.channels == 1 and spec.dtype in (USHORT, INT, FLOAT):
            return image
        if spec.channels == 1 and spec.dtype.kind == "i":
            return image.relabelled(dtype=INT)
        return CLDepth(FLOAT if spec.channels == 1 and spec.dtype.itemsize > 1 else UCHAR).lower(image)


@dataclass(frozen=True)
class CLClamp(Operation):
    """Limit every channel to the range from black to white. Float Lab keeps L in 0..100, a and b in -128..127."""

    def lower(self, image: Picture) -> Picture:
        white = image.white
        if image.spec.space in ("Lab", "LabD50") and not spaces.encoding(image):
            return image.unit().point(call("points/spaces.clamp_lab"))
        return image.point(call("engine/pixels.clamp_all", low=0.0, high=white))


@dataclass(frozen=True)
class CLAssume(Operation):
    """Declare how to read the pixels. None of them changes."""

    space: Space | None = choice(None, "the colour space that the pixels are in", (*spaces.SPACES, "gray"))
    white: float | None = number(None, "the value of full intensity", 1e-30, 1e30)
    alpha: bool | None = flag(None, "False makes every channel an independent band; True insists on alpha")

    @property
    def mixes_channels(self) -> bool:
        return bool(self.alpha) or self.space not in (None, "gray", "sRGB", "linear")

    def prepare(self, image: Picture) -> Picture:
        return spaces.settle(image)

    def lower(self, image: Picture) -> Picture:
        if self.white is not None:
            image = image.scaled_to(image.home.white).relabelled(white=self.white).rehomed(white=self.white)
        image = image if self.space is None else self._in_space(image, self.space)
        if self.alpha and not image.spec.alpha:
            raise ValueError("alpha=True needs an image whose last channel is alpha, such as an array of 2 or 4")
        return as_band(image) if self.alpha is False and not image.note(Band).is_band else image

    @staticmethod
    def _in_space(image: Picture, declared: Space) -> Picture:
        spec = image.spec
        if declared == "CMYK" and spec.channels == 4 and spec.alpha:
            # The fourth channel of an array was taken for alpha.
            image = image.point(call("points/spaces.alpha_as_black"), colours=4, alpha=False)
        allowed = {"gray": (1,), "sRGB": (1, 3), "linear": (1, 3), "CMYK": (4,)}.get(declared, (3,))
        if image.spec.colours not in allowed:
            raise ValueError(f"{declared} has {allowed[-1]} colour channels, and this image has {spec.colours}")
        space = "sRGB" if declared == "gray" else declared
        if spec.profile and (space != "linear" or _has_curved_profile(image)):
            image = image.relabelled(profile=None)
        return image.relabelled(space=space, declared=True).rehomed(space=space).noted(spaces.Colour, output_space=None)


def _has_curved_profile(image: Picture) -> bool:
    """A linear one agrees with a declaration of linear light, and a file needs it to be shown right."""
    from magickcl.methods.icc.shapers import is_linear

    profile = spaces.profile_in_force(image)
    return profile is not None and not is_linear(profile)
