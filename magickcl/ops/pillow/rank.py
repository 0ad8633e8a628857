"""Pillow's rank and mode filters, with its signatures, errors and pixels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import wraps
from typing import Any

from PIL import Image, ImageFilter

from magickcl.bridges.pillow import filtered_as_grey
from magickcl.engine.picture import Picture
from magickcl.engine.stencil import Footprint
from magickcl.limits import MAX_MASK_TAPS
from magickcl.methods.rank.choice import commonest, ranked
from magickcl.ops.base import Operation
from magickcl.ops.fields import REQUIRED, check_integer, integer
from magickcl.ops.pillow.base import Editable, PillowOperation, refuse_palette, shared

_LARGEST_SIZE = int(MAX_MASK_TAPS**0.5)


@dataclass(frozen=True)
class _BandFilter(PillowOperation):
    """Also takes the bilevel and palette images that Pillow does."""

    def filter(self, image: Any) -> Any:
        return filtered_as_grey(image, super().filter)


@dataclass(frozen=True)
class FixedRank(_BandFilter):
    size: int = integer(REQUIRED, "the window's side in pixels, an odd number")
    rank: int = integer(REQUIRED, "0 for the lowest value, up to size * size - 1 for the highest")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.size > _LARGEST_SIZE:
            raise ValueError(f"filter size too large: the limit is {_LARGEST_SIZE}")
        if self.size < 1 or self.size % 2 == 0:
            raise ValueError("bad filter size")
        if not 0 <= self.rank < self.size**2:
            raise ValueError("bad rank value")

    def filter(self, image: Any) -> Any:
        refuse_palette(image)
        return super().filter(image)

    def lower(self, image: Picture) -> Picture:
        return ranked(image, Footprint.centred(self.size, self.size), self.rank)


@dataclass(frozen=True)
class FixedMode(_BandFilter):
    size: int = integer(
        REQUIRED, "the window's side in pixels; an even one acts as the next odd one", high=_LARGEST_SIZE
    )

    def lower(self, image: Picture) -> Picture:
        side = max(0, self.size) // 2 * 2 + 1
        return commonest(image, Footprint.centred(side, side), None, fewest=3)


class _BandByBand(Editable):
    """Pillow hands its rank and mode filters one band at a time, so a subclass's own `filter` expects that."""

    def __init_subclass__(cls) -> None:
        if (own := cls.__dict__.get("filter")) is None:
            return

        @wraps(own)
        def filter(self: Any, image: Any) -> Any:
            if image.bands == 1:
                return own(self, image)
            bands = [own(self, image.getband(band)) for band in range(image.bands)]
            return Image.core.merge(image.mode, *bands)  # type: ignore[attr-defined]

        cls.filter = filter  # type: ignore[method-assign]


class RankFilter(_BandByBand, ImageFilter.RankFilter):
    """Sort each square window and take the value at `rank`."""

    def __init__(self, size: int, rank: int) -> None:
        self.size, self.rank = size, rank
        self.snapshot()

    def snapshot(self) -> Operation:
        return shared(FixedRank, self.size, self.rank)


class MedianFilter(RankFilter, ImageFilter.MedianFilter):
    """Take the median of each square window."""

    def __init__(self, size: int = 3) -> None:
        super().__init__(size, check_integer("size", size) ** 2 // 2)


class MinFilter(RankFilter, ImageFilter.MinFilter):
    """Take the lowest value of each square window."""

    def __init__(self, size: int = 3) -> None:
        super().__init__(size, 0)


class MaxFilter(RankFilter, ImageFilter.MaxFilter):
    """Take the highest value of each square window."""

    def __init__(self, size: int = 3) -> None:
        super().__init__(size, check_integer("size", size) ** 2 - 1)


class ModeFilter(_BandByBand, ImageFilter.ModeFilter):
    """Take the commonest value of each square window, if it occurs at least three times."""

    def __init__(self, size: int = 3) -> None:
        self.size = size
        self.snapshot()

    def snapshot(self) -> Operation:
        return shared(FixedMode, self.size)
