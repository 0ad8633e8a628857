"""Convolution, and the matte rule that every linear filter shares."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np

from magickcl.engine.calls import call
from magickcl.engine.picture import Picture
from magickcl.masks import MaskLike, as_mask
from magickcl.ops import spaces
from magickcl.ops.channels import ChannelOperation
from magickcl.ops.edges import edge_field, with_edge
from magickcl.ops.fields import REQUIRED, custom, flag, number
from magickcl.ops.sums import Taps, weighted_sum
from magickcl.spec import DOUBLE, Array

# Leaves float room for a sum of weights times 32-bit pixels.
_LARGEST_WEIGHTS = 1e25


def sums_to_zero(weights: Array) -> bool:
    """Exactly for whole numbers. Others were rounded when they were typed, so they need only come close."""
    values = weights[~np.isnan(weights)]
    if (values == np.rint(values)).all():
        return bool(values.sum() == 0)
    return bool(abs(values.sum()) <= 5e-3 * abs(values).sum())


def convolved(
    image: Picture,
    taps: Taps,
    *,
    edge: str = "edge",
    bias: float = 0.0,
    matte: bool = True,
    zero_sum: bool = False,
) -> Picture:
    """The weighted sum, with colour weighted by alpha unless not `matte`. `bias` is a fraction of white."""
    image, outside = with_edge(image, edge)
    bias = bias and bias * image.white
    if taps.is_identity() and not bias:
        return image
    if not (matte and image.spec.alpha):
        return weighted_sum(image, taps, outside).point(call("matte.add_bias", bias=bias))
    if zero_sum:
        colour = weighted_sum(image.premultiplied().relabelled(alpha=False), taps, outside)
        colour = colour.point(call("matte.add_bias", bias=bias))
        return colour.point(call("pixels.merge_channels", changed=15), image, alpha=True, premultiplied=False)
    total = taps.total()
    spread = taps.total(absolute=True) / abs(total)
    unweight = call(
        "matte.unweight",
        white=image.white,
        per_opaque=1 / (total * image.white),
        faintest=1e-6 * spread,
        rounding=min(1e-3, spread * (2e-14 if image.real == DOUBLE else 3e-6)),
        bias=bias,
    )
    return weighted_sum(image.premultiplied(), taps, outside, divided=True).point(unweight, premultiplied=False)


@dataclass(frozen=True)
class CLConvolve(ChannelOperation):
    """Lay a mask over each pixel as written, and sum: ImageMagick's `-convolve`, OpenCV's `filter2D`."""

    mask: MaskLike = custom(
        REQUIRED,
        "rows of weights, a flat square list, or a kernel string; NaN is a hole",
        lambda _, one: as_mask(one),
    )
    _: KW_ONLY
    normalize: bool = flag(True, "divide the mask by its sum, unless that is zero")
    bias: float = number(0.0, "a fraction of white, added to colour", -1e6, 1e6)
    edge: str = edge_field()
    matte: bool = flag(True, "weight colour by alpha; otherwise filter all channels independently")

    def __post_init__(self) -> None:
        super().__post_init__()
        weights = as_mask(self.mask).weights
        self.__dict__["shares_plans"] = weights.size <= 1 << 14
        largest = float(np.fmax.reduce(np.abs(weights), axis=None))
        # Most masks are plainly in range, and are spared the exact test.
        if not 1e-9 < largest < 1e9 and largest:
            scaled = largest / abs(self.divisor) * weights.size if largest < 1e300 else np.inf
            if not 1 / _LARGEST_WEIGHTS < scaled < _LARGEST_WEIGHTS:
                raise ValueError(f"the mask's weights, up to {largest:g}, are too large or too small to compute with")

    @cached_property
    def _zero_sum(self) -> bool:
        return sums_to_zero(as_mask(self.mask).weights)

    @property
    def divisor(self) -> float:
        """What the mask is divided by."""
        return float(np.nansum(as_mask(self.mask).weights)) if self.normalize and not self._zero_sum else 1.0

    def prepare(self, image: Picture) -> Picture:
        # Without the matte rule the channels are filtered as the image stores them.
        return spaces.settle(image).premultiplied(image.home.premultiplied and not self.matte)

    def lower(self, image: Picture) -> Picture:
        mask = as_mask(self.mask)
        taps = Taps(mask.weights / self.divisor, mask.x, mask.y)
        return convolved(image, taps, edge=self.edge, bias=self.bias, matte=self.matte, zero_sum=self._zero_sum)

    def notes(self) -> list[str]:
        mask = as_mask(self.mask)
        return [f"mask: {mask.width}x{mask.height}, divisor {self.divisor:.10g}{', zero sum' * self._zero_sum}"]
