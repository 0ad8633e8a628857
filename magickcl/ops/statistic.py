"""ImageMagick's `-statistic`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.engine.stencil import Footprint
from magickcl.limits import MAX_MASK_SIDE, check_mask_size
from magickcl.methods.convolve.choice import weighted_sum
from magickcl.methods.convolve.taps import Taps
from magickcl.methods.edges import EdgeName, as_pixel, with_edge
from magickcl.methods.magick import follows_magick
from magickcl.methods.matte import unpremultiplied, without_hidden_colour
from magickcl.methods.rank.choice import commonest, off_peak, ranked, searched
from magickcl.ops.channels import ChannelOperation
from magickcl.ops.choices import Statistic
from magickcl.ops.fields import choice, flag, integer
from magickcl.ops.filters import edge_field
from magickcl.spec import USHORT

# Up to this many pixels, one kernel over the whole window beats four over its rows and columns.
_LARGEST_DIRECT_VARIANCE = 81
_MEANS = ("mean", "root_mean_square")


def _minimum(image: Picture, window: Footprint, edge: Edge) -> Picture:
    return ranked(image, window, 0, edge)


def _median(image: Picture, window: Footprint, edge: Edge) -> Picture:
    return ranked(image, window, window.width * window.height // 2, edge)


def _maximum(image: Picture, window: Footprint, edge: Edge) -> Picture:
    return ranked(image, window, window.width * window.height - 1, edge)


def _gradient(image: Picture, window: Footprint, edge: Edge) -> Picture:
    return _maximum(image, window, edge).point(call("points/statistic.statistic_range"), _minimum(image, window, edge))


def _mean(image: Picture, window: Footprint, edge: Edge) -> Picture:
    left, top, width, height = window
    taps = Taps(np.full((1, width), 1 / width), left, top, np.full(height, 1 / height))
    return (
        image if taps.is_identity() else weighted_sum(image, taps, edge, image.spec.alpha and image.spec.premultiplied)
    )


def _root_mean_square(image: Picture, window: Footprint, edge: Edge) -> Picture:
    edge = edge._replace(fill=tuple(value * value for value in edge.fill))
    return _mean(image.point(call("points/statistic.statistic_square")), window, edge).point(
        call("points/statistic.statistic_root")
    )


def _variance(image: Picture, window: Footprint, edge: Edge) -> Picture:
    left, top, width, height = window
    if width * height <= _LARGEST_DIRECT_VARIANCE or 1 in (width, height):
        return searched(image, "variance_of", window, edge, 2)
    # The mean of the rows' variances, plus the variance of their means. A row of the fill has no variance.
    row, column = Footprint(left, 0, width, 1), Footprint(0, top, 1, height)
    within = _mean(_variance(image, row, edge), column, Edge(edge.rule))
    return within.point(call("points/statistic.statistic_sum"), _variance(_mean(image, row, edge), column, edge))


def _standard_deviation(image: Picture, window: Footprint, edge: Edge) -> Picture:
    return _variance(image, window, edge).point(call("points/statistic.statistic_root"))


_STATISTICS: dict[str, Callable[[Picture, Footprint, Edge], Picture]] = {
    "gradient": _gradient,
    "maximum": _maximum,
    "mean": _mean,
    "median": _median,
    "minimum": _minimum,
    "mode": commonest,
    "nonpeak": off_peak,
    "root_mean_square": _root_mean_square,
    "standard_deviation": _standard_deviation,
}


@dataclass(frozen=True)
class CLStatistic(ChannelOperation):
    """Replace each sample with a statistic of the rectangle around it, such as the median."""

    stat: Statistic = choice("median", "the statistic", _STATISTICS)
    width: int = integer(3, "the window's width in pixels", 1, MAX_MASK_SIDE)
    height: int | None = integer(None, "the window's height in pixels; by default its width", 1, MAX_MASK_SIDE)
    _: KW_ONLY
    edge: EdgeName = edge_field()
    matte: bool = flag(True, "weight means by alpha, and otherwise take colour under alpha 0 as black")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_mask_size(self.width, self.height or self.width)

    @property
    def channels(self) -> str:
        # These would make an opaque image invisible.
        return "rgbk" if self.channel is None and self.stat in ("gradient", "standard_deviation") else super().channels

    def lower(self, image: Picture) -> Picture:
        if not self.matte or follows_magick(image):
            return self._of_each_channel(image)
        if self.stat in _MEANS and image.spec.alpha and (self.width, self.height or self.width) != (1, 1):
            return unpremultiplied(self._of_each_channel(image.premultiplied()))
        return without_hidden_colour(image, self._of_each_channel)

    def _of_each_channel(self, image: Picture) -> Picture:
        height = self.height or self.width
        scaled, edge = with_edge(image.scaled_to(image.home.white), self.edge)
        window = Footprint(self.width // 2, height // 2, self.width, height)
        return _STATISTICS[self.stat](scaled, window, as_pixel(scaled, edge))


@dataclass(frozen=True)
class MagickStatistic(CLStatistic):
    """As in ImageMagick, which sorts 16-bit values even where it stores finer ones."""

    def lower(self, image: Picture) -> Picture:
        if self.stat not in ("median", "mode", "nonpeak") or image.spec.dtype.itemsize <= USHORT.itemsize:
            return super().lower(image)
        coarse = image.relabelled(dtype=USHORT).rehomed(white=65535.0).quantized()
        return super().lower(coarse).relabelled(dtype=image.spec.dtype)._replace(home=image.home)
