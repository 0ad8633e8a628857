"""Photographic curves of lightness: levels, the zone system and the tone curve."""

from __future__ import annotations

import reprlib
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Measured
from magickcl.limits import MAX_ZONE_BOUNDARIES
from magickcl.methods import spaces
from magickcl.ops.choices import Chroma, Interpolation, Norm
from magickcl.ops.darkroom.base import LAB, LINEAR, DarkroomOperation
from magickcl.ops.darkroom.colour import to_xyz
from magickcl.ops.darkroom.rows import Rows
from magickcl.ops.darkroom.splines import IDENTITY, INTERPOLATIONS, Spline, check_nodes, is_identity
from magickcl.ops.fields import check_number, choice, custom, flag, number, number_list
from magickcl.spec import Array

_BINS = 16384
_FULL_RANGE = (0.0, 0.5, 1.0)
_ALL_PERCENTILES = (0.0, 50.0, 100.0)
_UNSET = -1.0


def _levels(black: float, white: float, middle: float) -> tuple[float, float, float]:
    """For lab_levels(). Grey lies `middle` of the way from black to white."""
    return 100 * black, 0.01 / max(white - black, 1e-20), 10 ** (2 * middle - 1)


@dataclass(frozen=True)
class CLLabLevels(DarkroomOperation):
    """Set the black, grey and white points of lightness, outright or from the picture's histogram."""

    black: float = number(0.0, "the lightness that becomes black", 0, 1)
    grey: float = number(0.5, "between black and white: lower is brighter", 0, 1)
    white: float = number(1.0, "the lightness that becomes white", 0, 1)
    _: KW_ONLY
    automatic: bool = flag(False, "find the three from percentiles instead")
    percentiles: tuple[float, ...] = number_list(
        _ALL_PERCENTILES, "if automatic: black's percentile, how far grey lies towards white, and white's", (3,), 0, 100
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        points = (self.black, self.grey, self.white)
        if not self.black < self.grey < self.white:
            raise ValueError(f"black, grey and white must be in increasing order, not {points}")
        if self.automatic and points != _FULL_RANGE:
            raise ValueError("automatic levels find black, grey and white themselves; give percentiles instead")
        if not self.automatic and self.percentiles != _ALL_PERCENTILES:
            raise ValueError("percentiles need automatic=True")
        if self.percentiles[0] >= self.percentiles[2]:
            raise ValueError(f"the first of percentiles must be below the last, not {self.percentiles}")

    @property
    def is_neutral(self) -> bool:
        return not self.automatic and (self.black, self.grey, self.white) == _FULL_RANGE

    @property
    def needs_colour(self) -> bool:
        return False

    def _measured(self, counts: Array) -> tuple[float, float, float]:
        running = np.cumsum(counts[0, 1:])
        low, middle, high = self.percentiles
        black, white = np.searchsorted(running, np.maximum(np.array([low, high]) * running[-1] / 100, 1)) / (_BINS - 1)
        # A flat or wholly transparent picture has no range to stretch.
        return _levels(black, white, middle / 100) if black < white else _levels(0, 1, 0.5)

    def lower(self, image: Picture) -> Picture:
        levels: object = _levels(self.black, self.white, (self.grey - self.black) / (self.white - self.black))
        if self.automatic:
            histogram = image.histogram(
                call("darkroom/curves.lightness_bin", last=_BINS - 1), bins=_BINS + 1, counted=1
            )
            levels = Measured(histogram, self._measured)
        return image.point(call("darkroom/curves.lab_levels", levels=levels))


def _boundary(name: str, value: Any, low: float, high: float) -> float:
    if value is None or check_number(name, value) == _UNSET:
        return _UNSET
    if not 0 <= value <= high:
        raise ValueError(f"{name} must be from 0 to 1, or -1 or None if unset; not {value!r}")
    return float(value)


@dataclass(frozen=True)
class CLZoneSystem(DarkroomOperation):
    """Cut lightness into equal zones, and move the boundaries between them."""

    zones: tuple[float | None, ...] = number_list(
        (_UNSET,) * 10,
        f"the new lightness of each of 2 to {MAX_ZONE_BOUNDARIES} boundaries; -1 or None spaces one evenly",
        low=_UNSET,
        high=1,
        each=_boundary,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 2 <= len(self.zones) <= MAX_ZONE_BOUNDARIES:
            raise ValueError(f"zones must have 2 to {MAX_ZONE_BOUNDARIES} boundaries, not {len(self.zones)}")
        if self.zones[0] not in (_UNSET, 0) or self.zones[-1] not in (_UNSET, 1):
            raise ValueError(f"zones must start with 0 and end with 1, set or not; not {reprlib.repr(self.zones)}")
        for (_, before), (place, level) in pairwise(self._fixed.items()):
            if level < before:
                raise ValueError(f"zones must not decrease, and zones[{place}] is {level:g} after {before:g}")

    @property
    def _fixed(self) -> dict[int, float]:
        levels = (0.0, *self.zones[1:-1], 1.0)
        return {place: level for place, level in enumerate(levels) if level is not None and level != _UNSET}

    @property
    def is_neutral(self) -> bool:
        return all(abs(level - place / (len(self.zones) - 1)) < 1e-15 for place, level in self._fixed.items())

    @property
    def needs_colour(self) -> bool:
        return False

    def lower(self, image: Picture) -> Picture:
        fixed, count = self._fixed, len(self.zones)
        starts = 100 * np.interp(np.arange(count), list(fixed), list(fixed.values()))
        return image.point(call("darkroom/curves.zone_system", zones=count - 1, starts=starts, heights=np.diff(starts)))


_PROPHOTO_TO_XYZ = to_xyz("ProPhoto")
# From linear sRGB to the channels that the curve bends.
_LINKED_CHANNELS = {
    "linked_xyz": spaces.TO_XYZ_D50,
    "linked_rgb": np.linalg.solve(_PROPHOTO_TO_XYZ, spaces.TO_XYZ_D50),
}
# Weights of ProPhoto's red, green and blue, and of the largest of them.
_NORMS = {"luminance": (*_PROPHOTO_TO_XYZ[1], 0), "average": (1 / 3, 1 / 3, 1 / 3, 0), "max": (0, 0, 0, 1)}


@dataclass(frozen=True)
class CLToneCurve(DarkroomOperation):
    """Remap lightness by a smooth curve through nodes."""

    nodes: Rows = custom(IDENTITY, "2 to 20 pairs of old and new lightness, from 0 to 1 and in order", check_nodes)
    interpolation: Interpolation = choice("monotone_hermite", "how the curve passes through the nodes", INTERPOLATIONS)
    chroma: Chroma = choice("linked_lab", "how colour follows", ("linked_lab", "independent", *_LINKED_CHANNELS))
    _: KW_ONLY
    nodes_a: Rows = custom(IDENTITY, "if independent: the curve of a, with neutral at 0.5", check_nodes)
    nodes_b: Rows = custom(IDENTITY, "if independent: the curve of b, with neutral at 0.5", check_nodes)
    tails: bool = flag(True, "if independent: continue the curves of a and b past their nodes")
    norm: Norm | None = choice(None, "if linked_rgb: curve this measure, and keep the channels' ratios", _NORMS)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.needs_colour and self.chroma != "independent":
            raise ValueError(f"nodes_a and nodes_b need chroma='independent', not {self.chroma!r}")
        if not self.tails and self.chroma != "independent":
            raise ValueError(f"tails=False needs chroma='independent', not {self.chroma!r}")
        if self.norm and self.chroma != "linked_rgb":
            raise ValueError(f"norm needs chroma='linked_rgb', not {self.chroma!r}")

    @property
    def is_neutral(self) -> bool:
        return is_identity(self.nodes) and not self.needs_colour

    @property
    def needs_colour(self) -> bool:
        return not (is_identity(self.nodes_a) and is_identity(self.nodes_b))

    def space_for(self, image: Picture) -> str:
        return LINEAR if self.chroma in _LINKED_CHANNELS and image.spec.colours > 1 else LAB

    def lower(self, image: Picture) -> Picture:
        curve = Spline(self.nodes, self.interpolation)
        spline = curve.table()
        if self.chroma == "linked_lab" or image.spec.colours == 1:
            dark_gain = 100 * curve.extended(0.01)
            return image.point(call("darkroom/curves.curve_linked", spline=spline, dark_gain=dark_gain))
        if self.chroma == "independent":
            a, b = (Spline(nodes, self.interpolation).table(self.tails) for nodes in (self.nodes_a, self.nodes_b))
            return image.point(call("darkroom/curves.curve_axes", spline=spline, spline_a=a, spline_b=b))
        matrix = _LINKED_CHANNELS[self.chroma]
        bend = call("darkroom/curves.curve_channels", spline=spline)
        if self.norm:
            bend = call("darkroom/curves.curve_norm", spline=spline, weights=_NORMS[self.norm])
        return spaces.mixed(spaces.mixed(image, matrix).point(bend), np.linalg.inv(matrix))
