"""Convolution, which Wand itself lacks."""

from __future__ import annotations

from wand.image import BaseImage

from magickcl.bridges import wand as bridge
from magickcl.masks import MaskLike
from magickcl.ops.convolution import CLConvolve, with_scale
from magickcl.wand.inplace import in_place
from magickcl.wand.settings import Channel, convolution_settings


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
    return in_place(image, with_scale(operation, bridge.artifact(image, "convolve:scale")))
