"""Convolution with the user's mask."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

import numpy as np

from magickcl.calls.recipe import MAX_SHARED_WEIGHTS
from magickcl.engine.picture import Picture
from magickcl.masks import Mask, MaskLike, as_mask
from magickcl.methods import spaces
from magickcl.methods.convolve.taps import Taps
from magickcl.methods.edges import EdgeName
from magickcl.methods.matte import convolved
from magickcl.ops.channels import ChannelOperation
from magickcl.ops.fields import REQUIRED, custom, flag, number
from magickcl.ops.filters import edge_field, matte_field
from magickcl.spec import Array

# Leaves float room for a sum of weights times 32-bit pixels.
_LARGEST_WEIGHTS = 1e25


def sums_to_zero(weights: Array) -> bool:
    """Exactly for integers. Others were rounded when they were typed, so they need only come close."""
    values = weights[~np.isnan(weights)]
    if (values == np.rint(values)).all():
        return bool(values.sum() == 0)
    return bool(abs(values.sum()) <= 5e-3 * abs(values).sum())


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
    edge: EdgeName = edge_field()
    matte: bool = matte_field()

    def __post_init__(self) -> None:
        super().__post_init__()
        weights = as_mask(self.mask).weights
        largest = float(np.fmax.reduce(np.abs(weights), axis=None))
        # Most masks are plainly in range, and are spared the exact test.
        if not 1e-9 < largest < 1e9 and largest:
            scaled = largest / abs(self.divisor) * weights.size if largest < 1e300 else np.inf
            if not 1 / _LARGEST_WEIGHTS < scaled < _LARGEST_WEIGHTS:
                raise ValueError(f"the mask's weights, up to {largest:g}, are too large or too small to compute with")

    @property
    def shares_plans(self) -> bool:
        return as_mask(self.mask).weights.size <= MAX_SHARED_WEIGHTS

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


def with_scale(operation: CLConvolve, scale: str | None) -> CLConvolve:
    """Under ImageMagick's `convolve:scale`, which applies to the mask after any normalising."""
    if not scale:
        return operation
    mask = as_mask(operation.mask)
    scaled = Mask(mask.weights / operation.divisor, mask.x, mask.y).scaled(scale)
    return replace(operation, mask=scaled, normalize=False)
