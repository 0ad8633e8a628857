"""Tone operations that count the whole image first."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Histogram, Measured
from magickcl.limits import MAX_OUTPUT_PIXELS
from magickcl.methods import spaces
from magickcl.methods.histogram.keys import Places, ramps_between, spread
from magickcl.methods.magick import Q16, follows_magick
from magickcl.ops.fields import number
from magickcl.ops.tone_base import IntensityOperation, gamma_encoded
from magickcl.spec import UCHAR, Array


def is_unbounded(image: Picture) -> bool:
    """Whether 65536 levels from black to white could miss the values. ImageMagick has only those."""
    dtype = image.spec.dtype
    return (dtype.itemsize > 2 or dtype.kind in "if") and not spaces.is_magicks(image)


def histogram_count(image: Picture, operation: IntensityOperation) -> int:
    """The intensity has one histogram. Otherwise each channel has its own."""
    if operation.by_intensity:
        return 1
    return image.spec.channels if "a" in operation.channels else image.spec.colours


def level_histograms(image: Picture, operation: IntensityOperation, cumulative: bool) -> tuple[Histogram, int]:
    """The histograms, and their number of levels from black to white. Any further bin has the hidden colour.

    An 8-bit image needs only 256. Its intensity falls between them, but they still serve where
    all that is wanted is the `cumulative` count up to each 8-bit level.
    """
    linked, colours, magick = operation.by_intensity, image.spec.colours, follows_magick(image)
    # ImageMagick measures a linear image's encoded values, and then maps the linear ones by them.
    image = gamma_encoded(image) if linked and magick else image
    coarse = image.spec.white == 255 and image.stage.is_exact_in(UCHAR) and (not linked or cumulative or colours == 1)
    levels, hides = 256 if coarse else Q16 + 1, image.spec.alpha and not magick
    shape = {"hidden_bin": levels * hides, "colours": colours}
    if linked:
        bins_of = call("histogram/levels.intensity_bin", to_levels=Q16 / image.white, coarse=coarse, **shape)
    else:
        bins_of = call("histogram/levels.channel_bins", to_bins=(levels - 1) / image.white, **shape)
    return image.histogram(bins_of, levels + hides, histogram_count(image, operation)), levels


def _equalizing_table(counts: Array) -> Array:
    """The share of pixels up to each bin. Black ones don't count, so black stays black."""
    above_black = counts.cumsum() - counts[0]
    table: Array = above_black / above_black[-1] if above_black[-1] else np.linspace(0, 1, len(counts))
    return table


@dataclass(frozen=True)
class CLEqualize(IntensityOperation):
    """Spread the values so that every level is about equally common."""

    def lower(self, image: Picture) -> Picture:
        white, counted, unbounded = image.white, histogram_count(image, self), is_unbounded(image)
        if unbounded:
            (image, histogram), bins = spread(image, self.by_intensity, counted), Q16 + 1
        else:
            histogram, bins = level_histograms(image, self, cumulative=True)
        tables = Measured(histogram, lambda counts: [white * _equalizing_table(one[:bins]) for one in counts])
        shape = {"bins": bins, "counted": counted, "keeps_nan": unbounded}
        to_bins = 1 if unbounded else (bins - 1) / white
        return image.point(call("histogram/levels.equalize", to_bins=to_bins, tables=tables, **shape))


def _ramp(counts: Array, places: Places, white: float) -> tuple[float, float]:
    """The bin that becomes black, and the gain from there."""
    running = np.cumsum(counts)
    low, high = np.searchsorted(running, places(int(running[-1])), side="right").tolist()
    if low > high and running[-1]:
        return low - 1, white  # the points have crossed, which leaves a threshold
    return low, white / (high - low) if high > low and running[-1] else 0.0


def _stretched(image: Picture, operation: IntensityOperation, lost: Callable[[float], tuple[float, float]]) -> Picture:
    """`lost` says how many pixels may be clipped at each end, given the share of all pixels that are counted."""
    white, counted, unbounded = image.white, histogram_count(image, operation), is_unbounded(image)
    area = image.spec.width * image.spec.height

    def places(pixels: int) -> tuple[int, int]:
        darkest, lightest = lost(pixels / area)
        return int(darkest), pixels - 1 - int(lightest)

    if unbounded:
        ramps, to_bins = ramps_between(image, operation.by_intensity, counted, places), 1.0
    else:
        histogram, bins = level_histograms(image, operation, cumulative=False)
        ramps = Measured(histogram, lambda counts: [_ramp(one[:bins], places, white) for one in counts])
        to_bins = (bins - 1) / white
    shape = {"counted": counted, "keeps_nan": unbounded}
    return image.point(call("histogram/levels.stretch_contrast", white=white, to_bins=to_bins, ramps=ramps, **shape))


@dataclass(frozen=True)
class CLContrastStretch(IntensityOperation):
    """Stretch the values until a given share of the pixels is black, and another white."""

    black_point: float = number(
        0.0, "the pixels that become black: a fraction up to 1, or else a count", 0, MAX_OUTPUT_PIXELS
    )
    white_point: float | None = number(
        None, "likewise, those that become white; by default as many as black", 0, MAX_OUTPUT_PIXELS
    )

    def lower(self, image: Picture) -> Picture:
        pixels = image.spec.width * image.spec.height
        points = (self.black_point, self.black_point if self.white_point is None else self.white_point)

        def lost(share: float) -> tuple[float, float]:
            darkest, lightest = (point * pixels * share if point <= 1 else point for point in points)
            # Rounded as on its way through Wand and ImageMagick, which decides ties.
            return darkest, pixels - (pixels - lightest)

        return _stretched(image, self, lost)


@dataclass(frozen=True)
class CLNormalize(IntensityOperation):
    """Stretch the values until the darkest 2% of the pixels are black and the lightest 1% white."""

    def lower(self, image: Picture) -> Picture:
        width, height = image.spec.width, image.spec.height
        darkest, lightest = 0.02 * width * height, width * height - 0.99 * width * height
        return _stretched(image, self, lambda share: (darkest * share, lightest * share))
