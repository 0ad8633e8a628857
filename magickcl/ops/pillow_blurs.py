"""Pillow's blurs and its unsharp mask."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from magickcl.engine.calls import call
from magickcl.engine.picture import Picture
from magickcl.limits import MAX_RADIUS, MAX_SIGMA
from magickcl.ops.fields import REQUIRED, check_number, custom, integer
from magickcl.ops.pillow_base import PillowOperation
from magickcl.ops.pillow_boxes import box_blurred
from magickcl.spec import UCHAR

Radius = float | Sequence[float]


def _radius_field(default: Any, meaning: str, low: float, high: float) -> Any:
    def check_one(name: str, value: Any) -> float:
        if low == 0 and check_number(name, value) < 0:
            raise ValueError(f"{name} must be >= 0")
        return check_number(name, value, low, high)

    def check(name: str, value: Any) -> Radius:
        if not isinstance(value, tuple | list | np.ndarray):
            return check_one(name, value)
        if len(value) != 2:
            raise TypeError(f"{name} must be a number or a pair for x and y, not {len(value)} numbers")
        return tuple(check_one(name, one) for one in value)

    return custom(default, f"{meaning}, at most {high}: one number, or a pair for x and y", check)


def _sigma_field() -> Any:
    # Pillow ignores the sign.
    return _radius_field(2, "the standard deviation in pixels", -MAX_SIGMA, MAX_SIGMA)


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
class BoxBlur(PillowOperation):
    """Average a box around each pixel."""

    name: ClassVar[str] = "BoxBlur"
    radius: Radius = _radius_field(REQUIRED, "how far the box reaches, in pixels and parts of one", 0, MAX_RADIUS)

    def lower(self, image: Picture) -> Picture:
        across, down = _pair(self.radius)
        return box_blurred(image, across, down, passes=1)


@dataclass(frozen=True)
class GaussianBlur(PillowOperation):
    """Blur with three boxes, which together come close to a Gaussian."""

    name: ClassVar[str] = "GaussianBlur"
    radius: Radius = _sigma_field()

    def lower(self, image: Picture) -> Picture:
        return _gaussian_blurred(image, self.radius)


@dataclass(frozen=True)
class UnsharpMask(PillowOperation):
    """Add the difference between the image and its Gaussian blur."""

    name: ClassVar[str] = "UnsharpMask"
    radius: Radius = _sigma_field()
    percent: int = integer(150, "how much of the difference to add", -(10**6), 10**6)
    threshold: int = integer(3, "differences up to this are ignored, in 255ths of white", -(2**31), 2**31 - 1)

    def lower(self, image: Picture) -> Picture:
        blurred = _gaussian_blurred(image, self.radius)
        if blurred is image or not self.percent:
            return image
        in_bytes, white = image.spec.dtype == UCHAR, image.spec.white
        threshold = self.threshold if in_bytes or not white else self.threshold * white / 255
        detail = call("pillow_points.add_detail", percent=self.percent, threshold=threshold, in_bytes=in_bytes)
        return blurred.point(detail, image)
