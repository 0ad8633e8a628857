"""Convolution, which Wand itself lacks."""

from __future__ import annotations

from dataclasses import replace

from wand.image import BaseImage

from magickcl.bridges import wand as bridge
from magickcl.masks import Mask, MaskLike, as_mask
from magickcl.ops.convolution import CLConvolve
from magickcl.wand.inplace import Channel, convolution_settings, in_place


def convolve(
    image: BaseImage,
    mask: MaskLike,
    *,
    normalize: bool = True,
    bias: float | None = None,
    edge: str | None = None,
    matte: bool | None = None,
    channel: Channel = None,
) -> bool:
    """`CLConvolve` in place. What is left as None comes from `virtual_pixel` and the `convolve:` artifacts."""
    settings = convolution_settings(image, channel, edge)
    settings |= {name: value for name, value in (("bias", bias), ("matte", matte)) if value is not None}
    operation = CLConvolve(mask, normalize=normalize, **settings)
    if scale := bridge.artifact(image, "convolve:scale"):
        given = as_mask(operation.mask)
        scaled = Mask(given.weights / operation.divisor, given.x, given.y).scaled(scale)
        operation = replace(operation, mask=scaled, normalize=False)
    return in_place(image, operation)
