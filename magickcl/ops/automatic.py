"""Tone operations that find their own settings in the whole image."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Measured
from magickcl.limits import MAX_OUTPUT_PIXELS
from magickcl.methods import spaces
from magickcl.methods.histogram import thresholds
from magickcl.methods.histogram.keys import are_alike, ramps_between
from magickcl.methods.histogram.summary import Finding, Range, Summary
from magickcl.methods.magick import Q16, follows_magick
from magickcl.ops.base import Operation, Step
from magickcl.ops.choices import ThresholdMethod
from magickcl.ops.fields import choice, flag, number
from magickcl.ops.histogram import histogram_count, is_unbounded, level_histograms
from magickcl.ops.tone_base import IntensityOperation, ToneOperation, gamma_encoded
from magickcl.spec import UCHAR, USHORT, Array

# ImageMagick's gain between two equal levels.
_STEEPEST = 1e12


class _Listener(NamedTuple):
    tell: Callable[..., None] = lambda *found: None


@dataclass(frozen=True)
class Reporting(Step):
    """Calls `tell` with what the operation finds, as fractions of white, before any pixel changes."""

    shares_plans = False

    operation: Operation
    tell: Callable[..., None]

    def lower(self, image: Picture) -> Picture:
        return self.operation.added_to(image.noted(_Listener, tell=self.tell))


def _ramped(image: Picture, ramps: Measured, counted: int, to_bins: float = 1.0) -> Picture:
    shape = {"counted": counted, "keeps_nan": image.spec.dtype.kind == "f"}
    stretch = call("histogram/levels.stretch_contrast", white=image.white, to_bins=to_bins, ramps=ramps, **shape)
    return image.point(stretch)


@dataclass(frozen=True)
class _Pooled(ToneOperation):
    """Goes by the values of all its channels together, or by each channel's own."""

    _: KW_ONLY
    linked: bool | None = flag(
        None, "one curve for all channels, which keeps a cast; the default unless channel is given"
    )

    def summary_of(self, image: Picture) -> Summary:
        return Summary(image, self.channels, self.channel is None if self.linked is None else self.linked)


@dataclass(frozen=True)
class CLAutoLevel(_Pooled):
    """Stretch the values until the least is black and the greatest white."""

    def lower(self, image: Picture) -> Picture:
        def ramp(ends: Range) -> tuple[float, float]:
            low, high = ends
            is_flat = (high - low) * _STEEPEST < 1 if spaces.is_magicks(image) else are_alike(image, low, high)
            return low, 0.0 if is_flat else image.white / (high - low)

        summary = self.summary_of(image)
        return _ramped(image, summary.ranges().table(ramp), summary.rows)


@dataclass(frozen=True)
class CLAutoGamma(_Pooled):
    """Apply the gamma that takes the mean value to middle grey."""

    def lower(self, image: Picture) -> Picture:
        white, summary = image.white, self.summary_of(image)

        def curve(found: tuple[float, float, float]) -> tuple[float, float, float]:
            low, high, mean = found
            low, high = (min(low, 0), max(high, white)) if is_unbounded(image) else (0, white)
            image.note(_Listener).tell(share := (mean - low) / (high - low))
            return low, high - low, math.log(0.5, share) if 0 < share < 1 else 1.0

        is_bounded = image.spec.dtype in (UCHAR, USHORT)
        ranges = Finding.known([(0, white)] * summary.rows) if is_bounded else summary.ranges()
        curves = summary.means(ranges).table(curve)
        return image.point(call("histogram/automatic.measured_power", white=white, curves=curves, counted=summary.rows))


@dataclass(frozen=True)
class CLLinearStretch(IntensityOperation):
    """Stretch the values until at least a given share of the pixels is black, and another white."""

    black_point: float = number(
        0.0, "the pixels that become black: a fraction up to 1, or else a count. 0 leaves black", 0, MAX_OUTPUT_PIXELS
    )
    white_point: float | None = number(
        None, "likewise, those that become white; by default as many as black", 0, MAX_OUTPUT_PIXELS
    )

    def _clipped(self, image: Picture, pixels: int) -> tuple[int, int]:
        """How many at each end, of so many pixels."""

        def count(point: float) -> int:
            return min(math.ceil(pixels * point if point <= 1 else point), pixels)

        darkest = count(self.black_point)
        if self.white_point is None:
            return darkest, pixels - darkest if follows_magick(image) else darkest
        return darkest, count(self.white_point)

    def _ramp(self, image: Picture, counts: Array) -> tuple[float, float]:
        running, top, white = np.cumsum(counts), len(counts) - 1, image.white
        darkest, lightest = self._clipped(image, pixels := int(running[-1]))
        low = int(np.searchsorted(running, darkest))
        high = min(int(np.searchsorted(running, pixels - lightest, side="right")), top)
        image.note(_Listener).tell(low / top, high / top)
        if follows_magick(image):  # Points that cross invert the picture.
            return low, white / (high - low) if high != low else _STEEPEST
        return (low - 1, white) if low > high else (low, white / (high - low) if high > low else 0.0)

    def lower(self, image: Picture) -> Picture:
        counted = histogram_count(image, self)
        if not is_unbounded(image):
            histogram, bins = level_histograms(image, self, cumulative=False)
            ramps = Measured(histogram, lambda counts: [self._ramp(image, one[:bins]) for one in counts])
            return _ramped(image, ramps, counted, (bins - 1) / image.white)

        def places(pixels: int) -> tuple[int, int]:
            darkest, lightest = self._clipped(image, pixels)
            return max(darkest, 1) - 1, pixels - max(lightest, 1)

        darkest, lightest = self._clipped(image, image.spec.width * image.spec.height)
        reach = math.inf if darkest else 0.0, -math.inf if lightest else image.white
        return _ramped(image, ramps_between(image, self.by_intensity, counted, places, reach), counted)


def _levels_for(image: Picture, ends: Range) -> tuple[float, float]:
    """The middle of the first of the 256 levels that are counted, and their spacing."""
    (low, high), white = ends, image.white
    is_in_range = low >= 0 and high <= white
    if (is_in_range and high - low >= white / 4) or are_alike(image, low, high):
        return 0.0, white / 255
    if image.spec.dtype.kind == "f":
        return low, (high - low) / 255
    # Each level gets equally many integers, or the histogram would have a pattern of its own.
    unit = white / (image.home.white or white)
    step = math.ceil(((high - low) / unit + 1) / 256)
    return low + (step - 1) / 2 * unit, step * unit


def _threshold_as_magick(image: Picture, level: int, by_luma: bool) -> tuple[float, float]:
    """It splits at the level's middle. Rounding decides on which side the greys of just that level fall."""
    grey, threshold = level * (Q16 / 255), Q16 * (100 * level / 255) / 100
    red, green, blue = (weight * grey for weight in spaces.LUMA_709)
    is_above = (red + green + blue if by_luma else grey) > threshold
    return level * image.white / 255, -1e-20 if is_above else 0.0


@dataclass(frozen=True)
class CLAutoThreshold(IntensityOperation):
    """Make the pixels black or white, at a threshold that is found from their histogram."""

    method: ThresholdMethod = choice(
        "kapur", "by the most entropy, the least variance in each part, or the foot of the peak", thresholds.METHODS
    )

    def lower(self, image: Picture) -> Picture:
        magick, white = follows_magick(image), image.white
        source = gamma_encoded(image) if magick and self.by_intensity else image
        # ImageMagick counts intensity even for single channels, and hidden colour too.
        values = gamma_encoded(image).narrowed(alpha=False) if magick else image
        counted = 1 if magick else histogram_count(image, self)
        if magick or self.by_intensity:
            values = values.point(call("histogram/automatic.intensity_as_grey"), colours=1)
        as_magick = magick and not is_unbounded(image)
        if as_magick or image.spec.dtype == UCHAR:
            ranges = Finding.known([(0.0, values.white)] * counted)
        else:
            ranges = Summary(values, values.spec.packed[:counted], counted == 1).ranges()
        levels_for = partial(_levels_for, values)
        scales = ranges.table(lambda ends: ((levels := levels_for(ends))[0], 1 / levels[1]))
        bins_of = call(
            "histogram/automatic.threshold_bins", scales=scales, counted=counted, colours=values.spec.colours
        )

        def threshold(ends: Range, counts: Array) -> tuple[float, float]:
            level = 0 if are_alike(values, *ends) else thresholds.split_of(counts[:256], self.method, as_magick)
            image.note(_Listener).tell(level / 255)
            if as_magick:
                return _threshold_as_magick(source, level, self.by_intensity and image.spec.channels > 1)
            first, step = levels_for(ends)
            value = (first + (level + 0.5) * step) * source.white / values.white
            return (nearest := float(image.real.type(value))), value - nearest

        levels = ranges.then(values.histogram(bins_of, 257, counted), threshold).table(tuple)
        if self.by_intensity:
            split = call("histogram/automatic.measured_threshold_intensity", white=white, levels=levels)
        else:
            split = call("histogram/automatic.measured_threshold_each", white=white, levels=levels, counted=counted)
        # Black and white are the same with and without gamma.
        return image._replace(stage=source.point(split).stage).known_bilevel()
