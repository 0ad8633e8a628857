"""Filters that judge each pixel by its surroundings, and leave only black and white."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.limits import MAX_MASK_SIDE, MAX_RADIUS, MAX_SIGMA
from magickcl.masks import blur_weights
from magickcl.methods import canny, spaces
from magickcl.methods.convolve.choice import weighted_sum
from magickcl.methods.convolve.direct import summed_terms
from magickcl.methods.convolve.taps import Taps
from magickcl.methods.edges import EdgeName, with_edge
from magickcl.methods.magick import EPSILON, follows_magick
from magickcl.methods.matte import unpremultiplied, with_alpha_of
from magickcl.ops.base import Operation
from magickcl.ops.colour import CLColorspace
from magickcl.ops.fields import REQUIRED, fraction, integer, number
from magickcl.ops.filters import edge_field
from magickcl.ops.tone_base import ToneOperation
from magickcl.spec import DOUBLE, UCHAR


@dataclass(frozen=True)
class CLAdaptiveThreshold(ToneOperation):
    """Make whatever is lighter than the mean around it white, and the rest black."""

    width: int = integer(REQUIRED, "the window's width in pixels", 1, MAX_MASK_SIDE)
    height: int | None = integer(None, "the window's height in pixels; by default its width", 1, MAX_MASK_SIDE)
    offset: float = fraction(0.0, "added to the mean, as a fraction of white", -1, 1)
    _: KW_ONLY
    edge: EdgeName = edge_field()

    def lower(self, image: Picture) -> Picture:
        image, outside = with_edge(image.scaled_to(image.home.white)._replace(error_budget=0.0), self.edge)
        width, height = self.width, self.height or self.width
        area, offset = width * height, image.white * self.offset
        # Weights of 1 keep sums of integers exact.
        box = Taps(np.ones((1, width)), width // 2, height // 2, np.ones(height))
        weighted = image.spec.alpha and not (follows_magick(image) or image.stage.opaque)
        sums = weighted_sum(image.premultiplied(weighted), box, outside, divided=True)
        sums = unpremultiplied(sums, total=area) if weighted else sums
        is_bytes = image.stage.is_exact_in(UCHAR) and not weighted
        rounding = 1e-13 if image.real == DOUBLE else 0.0 if is_bytes else 2e-6
        if is_bytes:  # Midway between two possible sums, where rounding can't decide a tie.
            offset = (math.floor(offset * area + 1e-6) + 0.5) / area
            rounding = 3e-7 if area > 4096 else 0.0
        limits = {"offset": offset, "rounding": rounding}
        compare = call("points/above_mean.above_mean", gain=1 / area, white=image.white, **limits)
        return sums.point(compare, image).known_bilevel()


@dataclass(frozen=True)
class CLCanny(Operation):
    """Trace edges as thin white lines on black. The result is grey."""

    radius: float = number(0.0, "how far the smoothing reaches, in pixels; 0 lets sigma decide", 0, MAX_RADIUS)
    sigma: float = number(1.0, "the standard deviation of that smoothing, in pixels", 0, MAX_SIGMA)
    lower_percent: float = number(0.1, "an edge is followed while it has this fraction of the strongest", 0, 1)
    upper_percent: float = number(0.3, "an edge must somewhere reach this fraction of the strongest", 0, 1)
    _: KW_ONLY
    edge: EdgeName = edge_field()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lower_percent > self.upper_percent:
            raise ValueError(f"lower_percent, {self.lower_percent:g}, is above upper_percent, {self.upper_percent:g}")

    def lower(self, image: Picture) -> Picture:
        grey = spaces.settle(CLColorspace("gray").added_to(image))
        source, outside = with_edge(grey, self.edge)
        row, planes = blur_weights(self.radius, self.sigma), source.premultiplied()
        # ImageMagick divides by the blurred alpha, and then drops it. Otherwise edges are those seen over black.
        if source.spec.alpha and follows_magick(image):
            sums = summed_terms(planes, [Taps.separable(row, row)], outside)
            planes, row = unpremultiplied(sums, faintest=EPSILON), np.ones(1)  # The faintest colour has an edge too.
        levels = planes.narrowed(alpha=False).relabelled(premultiplied=False)
        found = canny.edges(levels, Taps.separable(row, row), self.lower_percent, self.upper_percent, outside)
        return found if follows_magick(image) else with_alpha_of(found, grey)
