"""Tone operations that count the whole image first."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from magickcl.engine.calls import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Measured, Point, Shift, Tally
from magickcl.limits import MAX_OUTPUT_PIXELS
from magickcl.ops.fields import number
from magickcl.ops.tone_base import Q16, IntensityOperation, gamma_encoded
from magickcl.spec import UCHAR, Array


def _holds_bytes(image: Picture) -> bool:
    """Whether every value is one of the 256 levels of an 8-bit image, and not something computed from them."""
    stage = image.stage
    while isinstance(stage, Shift):
        stage = stage.inputs[0]
    if image.spec.white != 255:
        return False
    if isinstance(stage, Point):
        return stage.call.function.name == "quantize" and stage.call.values["high"] == 255
    return stage.format is not None and stage.format.dtype == UCHAR


def _histograms(image: Picture, operation: IntensityOperation, cumulative: bool) -> Tally:
    """The intensity's histogram, or one for each channel.

    An 8-bit image needs only 256 bins. Its intensity falls between them, but they still serve where
    all that is wanted is the `cumulative` count up to each 8-bit level.
    """
    colours = image.spec.colours
    if operation.by_intensity:
        image = gamma_encoded(image)
        coarse = _holds_bytes(image) and (cumulative or colours == 1)
        bins_of = call("histogram.intensity_bin", to_levels=Q16 / image.white, coarse=coarse, colours=colours)
        counted = 1
    else:
        coarse = _holds_bytes(image)
        bins_of = call("histogram.channel_bins", to_bins=1 if coarse else Q16 / image.white, colours=colours)
        counted = image.spec.channels if "a" in operation.channels else colours
    return image.tally(bins_of, 256 if coarse else Q16 + 1, counted)


def _equalizing_tables(counts: Array) -> Array:
    """For each histogram, the share of pixels up to each bin. Black ones don't count, so black stays black."""
    above_black = np.cumsum(counts, axis=1) - counts[:, :1]
    total = above_black[:, -1:]
    return np.where(total > 0, above_black / np.maximum(total, 1), np.linspace(0, 1, counts.shape[1]))


@dataclass(frozen=True)
class CLEqualize(IntensityOperation):
    """Spread the values so that every level is about equally common."""

    def lower(self, image: Picture) -> Picture:
        white, tally = image.white, _histograms(image, self, cumulative=True)
        counted, bins = tally.shape
        tables = Measured(tally, lambda counts: white * _equalizing_tables(counts))
        return image.point(
            call("histogram.equalize", to_bins=(bins - 1) / white, tables=tables, bins=bins, counted=counted)
        )


def _ramp(counts: Array, darkest: float, lightest: float, white: float) -> tuple[float, float]:
    """The bin that becomes black and the gain from there, if at most so many pixels are lost at each end."""
    low = int(np.searchsorted(np.cumsum(counts), darkest, side="right"))
    high = max(0, len(counts) - 1 - int(np.searchsorted(np.cumsum(counts[::-1]), lightest, side="right")))
    if low > high:
        return low - 1, white  # the points have crossed, which leaves a threshold
    return low, white / (high - low) if high > low else 0.0


def _stretched(image: Picture, operation: IntensityOperation, darkest: float, lightest: float) -> Picture:
    white, tally = image.white, _histograms(image, operation, cumulative=False)
    counted, bins = tally.shape
    ramps = Measured(tally, lambda counts: [_ramp(one, darkest, lightest, white) for one in counts])
    return image.point(
        call("histogram.stretch_contrast", white=white, to_bins=(bins - 1) / white, ramps=ramps, counted=counted)
    )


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
        darkest, lightest = (point * pixels if point <= 1 else point for point in points)
        # Rounded as on its way through Wand and ImageMagick, which decides ties.
        return _stretched(image, self, darkest, pixels - (pixels - lightest))


@dataclass(frozen=True)
class CLNormalize(IntensityOperation):
    """Stretch the values until the darkest 2% of the pixels are black and the lightest 1% white."""

    def lower(self, image: Picture) -> Picture:
        width, height = image.spec.width, image.spec.height
        return _stretched(image, self, 0.02 * width * height, width * height - 0.99 * width * height)
