"""Pillow's blurs and its unsharp mask."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from PIL import ImageFilter

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.limits import MAX_RADIUS, MAX_SIGMA
from magickcl.methods.box import box_blurred
from magickcl.ops.base import Operation
from magickcl.ops.fields import REQUIRED, check_number, custom, integer
from magickcl.ops.pillow.base import Editable, PillowOperation, shared
from magickcl.spec import UCHAR

Radius = float | Sequence[float]

# Past this, the weights in Pillow's fixed point are zero.
_WIDEST_IN_PILLOW = 2**23


def _radius_field(meaning: str, low: float) -> Any:
    def check_one(name: str, value: Any) -> float:
        if low == 0 and check_number(name, value) < 0:
            raise ValueError(f"{name} must be >= 0")
        return check_number(name, value, low, _WIDEST_IN_PILLOW)

    def check(name: str, value: Any) -> Radius:
        if not isinstance(value, tuple):
            return check_one(name, value)
        if len(value) != 2:
            raise TypeError(f"{name} must be a number or a pair for x and y, not {len(value)} numbers")
        return tuple(check_one(name, one) for one in value)

    return custom(REQUIRED, f"{meaning}: one number, or a pair for x and y", check)


def _pair(radius: Radius) -> Sequence[float]:
    return radius if isinstance(radius, Sequence) else (radius, radius)


def _box_radius(sigma: float) -> float:
    """The radius of the box of which three have this deviation (Gwosdek et al. 2011), rounded as in Pillow."""
    variance = np.float32(sigma) * np.float32(sigma) / 3
    length = np.float32(math.sqrt(12 * float(variance) + 1))
    whole = np.float32((float(length) - 1) // 2)
    part = (2 * whole + 1) * (whole * (whole + 1) - 3 * variance) / (6 * (variance - (whole + 1) * (whole + 1)))
    return float(whole + part)


def _gaussian_blurred(image: Picture, radius: Radius) -> Picture:
    across, down = map(_box_radius, _pair(radius))
    return box_blurred(image, across, down, passes=3)


@dataclass(frozen=True)
class _FixedBlur(PillowOperation):
    #: The widest radius that the kernels take.
    widest: ClassVar[float] = MAX_SIGMA
    pillows: ClassVar[Callable[..., ImageFilter.Filter]]

    # Pillow's Gaussians ignore the sign.
    radius: Radius = _radius_field("the standard deviation in pixels", -_WIDEST_IN_PILLOW)

    @cached_property
    def _is_too_wide(self) -> bool:
        return max(map(abs, _pair(self.radius))) > self.widest

    def prepare(self, image: Picture) -> Picture:
        if self._is_too_wide:
            raise ValueError(f"a radius over {self.widest} works only in image.filter, outside a chain")
        return super().prepare(image)

    def filter(self, image: Any) -> Any:
        return type(self).pillows(*astuple(self)).filter(image) if self._is_too_wide else super().filter(image)


@dataclass(frozen=True)
class FixedBoxBlur(_FixedBlur):
    widest = MAX_RADIUS
    pillows = ImageFilter.BoxBlur

    radius: Radius = _radius_field("how far the box reaches, in pixels and parts of one", 0)

    def lower(self, image: Picture) -> Picture:
        across, down = _pair(self.radius)
        return box_blurred(image, across, down, passes=1)


@dataclass(frozen=True)
class FixedGaussianBlur(_FixedBlur):
    pillows = ImageFilter.GaussianBlur

    def lower(self, image: Picture) -> Picture:
        return _gaussian_blurred(image, self.radius)


@dataclass(frozen=True)
class FixedUnsharpMask(_FixedBlur):
    pillows = ImageFilter.UnsharpMask

    percent: int = integer(REQUIRED, "how much of the difference to add", -(10**6), 10**6)
    threshold: int = integer(REQUIRED, "differences up to this are ignored, in 255ths of white", -(2**31), 2**31 - 1)

    def lower(self, image: Picture) -> Picture:
        blurred = _gaussian_blurred(image, self.radius)
        if blurred is image or not self.percent:
            return image
        in_bytes, white = image.spec.dtype == UCHAR, image.spec.white
        threshold = self.threshold if in_bytes or not white else self.threshold * white / 255
        detail = call("points/pillow.add_detail", percent=self.percent, threshold=threshold, in_bytes=in_bytes)
        return blurred.point(detail, image)


def _hashable(radius: Any) -> Any:
    return tuple(radius) if isinstance(radius, (list, np.ndarray)) else radius


class BoxBlur(Editable, ImageFilter.BoxBlur):
    """Average a box around each pixel."""

    def __init__(self, radius: Radius) -> None:
        self.radius = radius
        self.snapshot()

    def snapshot(self) -> Operation:
        return shared(FixedBoxBlur, _hashable(self.radius))


class GaussianBlur(Editable, ImageFilter.GaussianBlur):
    """Blur with three boxes, which together come close to a Gaussian."""

    def __init__(self, radius: Radius = 2) -> None:
        self.radius = radius
        self.snapshot()

    def snapshot(self) -> Operation:
        return shared(FixedGaussianBlur, _hashable(self.radius))


class UnsharpMask(Editable, ImageFilter.UnsharpMask):
    """Add the difference between the image and its Gaussian blur."""

    def __init__(self, radius: float = 2, percent: int = 150, threshold: int = 3) -> None:
        self.radius, self.percent, self.threshold = radius, percent, threshold
        self.snapshot()

    def snapshot(self) -> Operation:
        return shared(FixedUnsharpMask, _hashable(self.radius), self.percent, self.threshold)
