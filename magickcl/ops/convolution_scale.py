"""ImageMagick's `convolve:scale` setting on a convolution, for Wand and the command line."""

from __future__ import annotations

from dataclasses import replace

from magickcl.masks import Mask, as_mask
from magickcl.ops.convolution import CLConvolve


def with_scale(operation: CLConvolve, scale: str | None) -> CLConvolve:
    """The scale applies to the mask as the operation would have used it: normalised, if it normalises."""
    if not scale:
        return operation
    mask = as_mask(operation.mask)
    return replace(
        operation, mask=Mask(mask.weights / operation.divisor, mask.x, mask.y).scaled(scale), normalize=False
    )
