"""Changes of colour space, and colour matrices."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.masks import as_mask
from magickcl.methods import spaces
from magickcl.ops.base import Operation
from magickcl.ops.choices import Space
from magickcl.ops.depth import CLAssume
from magickcl.ops.fields import REQUIRED, choice, custom

# A step that works in one of these may leave a hue past a turn, or a saturation past 1.
_AMBIGUOUS = ("HSV", "HSL", "CMYK")
# A matrix's rows and columns, as ImageMagick 7 has them.
_BLACK, _ALPHA, _OFFSET = 3, 4, 5
_LARGEST_WEIGHT = 1e12

_Matrix = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class CLColorspace(Operation):
    """Convert to another colour space."""

    mixes_channels = True

    to: Space = choice(REQUIRED, "the space to convert to", (*spaces.SPACES, "gray"))

    def prepare(self, image: Picture) -> Picture:
        borrowed = image.spec.space in _AMBIGUOUS and image.spec.space != image.home.space
        return spaces.settle(image) if borrowed else image

    def lower(self, image: Picture) -> Picture:
        source = image.home.space
        spaces.check_standard(image, "CLColorspace")
        if self.to == "gray":
            return _grey(image)
        if self.to == "sRGB" and source is None:
            raise ValueError(
                "an array doesn't remember its colour space, so it can't be converted to sRGB; "
                "declare it, as in CLAssume(space='HSV') | CLColorspace('sRGB')"
            )
        if self.to == source:
            return spaces.coloured(image) if source == "sRGB" else image
        return spaces.moved_to(image, self.to)


@dataclass(frozen=True)
class MagickColorspace(CLColorspace):
    """ImageMagick's sRGB and RGB always have three colours."""

    def lower(self, image: Picture) -> Picture:
        result = super().lower(image)
        return result if self.to == "gray" else spaces.coloured(result)


@dataclass(frozen=True)
class FirstChannel(Operation):
    """What ImageMagick 7 makes of colours that are declared to be grey."""

    shown_as = "-set colorspace gray"
    mixes_channels = True

    def lower(self, image: Picture) -> Picture:
        return CLAssume("gray").lower(image.narrowed(colours=1).relabelled(profile=None))


def _grey(image: Picture) -> Picture:
    stays = image.spec.colours == 1 and image.home.space in (None, "sRGB")
    image = spaces.moved_to(image if stays else spaces.without_profile(image, "gray"), "sRGB")
    if image.spec.colours == 1:
        return image
    red, green, blue = spaces.LUMA_709
    return image.point(call("points/colour.weigh_grey", red=red, green=green, blue=blue).with_error_gain(1), colours=1)


def _matrix(name: str, value: Any) -> _Matrix:
    try:
        weights = as_mask(value).weights
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must be 3 to 6 rows of 3 to 6 numbers: {error}") from None
    if not 3 <= min(weights.shape) <= max(weights.shape) <= 6:
        raise ValueError(f"{name} must be 3 to 6 rows of 3 to 6 numbers, not {len(weights)} of {weights.shape[1]}")
    if not (np.abs(weights) <= _LARGEST_WEIGHT).all():
        raise ValueError(f"{name} must hold finite numbers, none larger than {_LARGEST_WEIGHT:g}")
    return tuple(map(tuple, weights.tolist()))


@dataclass(frozen=True)
class CLColorMatrix(Operation):
    """Make each channel a weighted sum of all the channels, plus an offset."""

    mixes_channels = True

    matrix: Any = custom(REQUIRED, "3x3 to 6x6, for red, green, blue, black, alpha and an offset", _matrix)

    def prepare(self, image: Picture) -> Picture:
        return spaces.ready_to_magnify(super().prepare(image))

    def lower(self, image: Picture) -> Picture:
        spec = image.spec
        if not (mixing := _mixing(self.matrix, spec.colours, spec.alpha)):
            return image
        function, rows, colours = mixing
        if colours != spec.colours:
            image = spaces.without_profile(image)
        weights = [weight for *row, offset in rows for weight in (*row, offset and offset * image.white)]
        return image.point(call(function, rows=weights), colours=colours)


@lru_cache(maxsize=64)
def _mixing(matrix: _Matrix, colours: int, alpha: bool) -> tuple[str, _Matrix, int] | None:
    """A function, its rows that each end in an offset, and the result's colours. None if nothing would change."""
    rows, identity = np.eye(6), np.eye(6)
    rows[: len(matrix), : len(matrix[0])] = matrix
    for channel, present in ((_BLACK, colours == 4), (_ALPHA, alpha), (_OFFSET, True)):
        if not present:
            rows[:, channel] = 0
        if not present or channel == _OFFSET:
            rows[channel] = identity[channel]
    changes = rows != identity
    if not changes.any():
        return None
    # Grey stays grey if the three results are the same for every input.
    on_grey = np.column_stack([rows[:3, :3].sum(axis=1), rows[:3, 3:]])
    stays_grey = colours == 1 and np.allclose(on_grey, on_grey[0], rtol=0, atol=1e-12)
    colours = 1 if stays_grey else max(3, colours)
    if changes[_BLACK:].any() or changes[:, _BLACK:_OFFSET].any():
        function, rows = "points/colour.mix_channels", rows[:_OFFSET]
    else:
        function, rows = "points/spaces.mix_colours", rows[:3, [0, 1, 2, _OFFSET]]
    return function, tuple(map(tuple, rows.tolist())), colours


@dataclass(frozen=True)
class Coloured(Operation):
    """Grey as three equal colours."""

    shown_as = "making it RGB"
    mixes_channels = True

    def lower(self, image: Picture) -> Picture:
        return spaces.coloured(image)
