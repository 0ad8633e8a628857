"""Pillow's rank and mode filters, with its signatures, errors and pixels."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

from magickcl.bridges.pillow import filtered_as_grey
from magickcl.engine.picture import Picture
from magickcl.engine.stencil import Footprint
from magickcl.limits import MAX_MASK_TAPS
from magickcl.ops.fields import REQUIRED, check_integer, integer
from magickcl.ops.pillow_base import PillowOperation
from magickcl.ops.rank import commonest, ranked

_LARGEST_SIZE = int(MAX_MASK_TAPS**0.5)
_SIZE_HELP = "the window's side in pixels, an odd number"


@dataclass(frozen=True)
class _BandFilter(PillowOperation):
    """Also takes the bilevel and palette images that Pillow does."""

    def filter(self, image: Any) -> Any:
        return filtered_as_grey(image, super().filter)


@dataclass(frozen=True)
class RankFilter(_BandFilter):
    """Sort each square window and take the value at `rank`."""

    name: ClassVar[str] = "Rank"

    size: int = integer(REQUIRED, _SIZE_HELP, 1, _LARGEST_SIZE)
    rank: int = integer(REQUIRED, "0 for the lowest value, up to size * size - 1 for the highest", 0, MAX_MASK_TAPS - 1)

    def __post_init__(self) -> None:
        size = check_integer("size", self.size)
        if size < 1 or size % 2 == 0:
            raise ValueError("bad filter size")
        if size > _LARGEST_SIZE:
            raise ValueError(f"filter size too large: the limit is {_LARGEST_SIZE}")
        if not 0 <= check_integer("rank", self.rank) < size * size:
            raise ValueError("bad rank value")
        super().__post_init__()

    def filter(self, image: Any) -> Any:
        if image.mode == "P":
            raise ValueError("cannot filter palette images")
        return super().filter(image)

    def lower(self, image: Picture) -> Picture:
        return ranked(image, Footprint.centred(self.size, self.size), self.rank)


@dataclass(frozen=True)
class _FixedRankFilter(RankFilter):
    size: int = integer(3, _SIZE_HELP, 1, _LARGEST_SIZE)
    rank: int = field(default=0, init=False, repr=False)

    def __post_init__(self) -> None:
        self.__dict__["rank"] = self._rank_among(check_integer("size", self.size) ** 2)
        super().__post_init__()

    @abstractmethod
    def _rank_among(self, count: int) -> int: ...


@dataclass(frozen=True)
class MedianFilter(_FixedRankFilter):
    """Take the median of each square window."""

    name: ClassVar[str] = "Median"

    def _rank_among(self, count: int) -> int:
        return count // 2


@dataclass(frozen=True)
class MinFilter(_FixedRankFilter):
    """Take the lowest value of each square window."""

    name: ClassVar[str] = "Min"

    def _rank_among(self, count: int) -> int:
        return 0


@dataclass(frozen=True)
class MaxFilter(_FixedRankFilter):
    """Take the highest value of each square window."""

    name: ClassVar[str] = "Max"

    def _rank_among(self, count: int) -> int:
        return count - 1


@dataclass(frozen=True)
class ModeFilter(_BandFilter):
    """Take the commonest value of each square window, if it occurs at least three times."""

    name: ClassVar[str] = "Mode"

    size: int = integer(3, "the window's side in pixels; an even one acts as the next odd one", high=_LARGEST_SIZE)

    def lower(self, image: Picture) -> Picture:
        side = max(0, self.size) // 2 * 2 + 1
        return commonest(image, Footprint.centred(side, side), None, fewest=3)
