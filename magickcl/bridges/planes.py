"""The bridge to video frames: bytes in planes, which come back as RGB arrays."""

from __future__ import annotations

from collections.abc import Sequence

from magickcl.bridges import arrays
from magickcl.methods.video import Decoder
from magickcl.spec import Array, Pixels, Spec


class Planes:
    """The bytes of a frame, and how they become RGB."""

    def __init__(self, decoder: Decoder, planes: Sequence[Pixels]) -> None:
        self._decoder, self._planes = decoder, planes


def plane(array: Array, layout: str = "r") -> Pixels:
    """An (H, W) or (H, W, len(layout)) array, with a colour for each letter but `x`."""
    spec = arrays.describe(array.shape[:2], array.dtype)._replace(colours=len(layout.replace("x", "")))
    return Pixels(spec, layout, array.reshape(spec.height, spec.width, len(layout)))


def sources(frame: Planes) -> tuple[Sequence[Pixels], Decoder]:
    return frame._planes, frame._decoder


def layout_for(frame: Planes, spec: Spec) -> str:
    return spec.packed


def wrap(frame: Planes, result: Array, spec: Spec) -> Array:
    return arrays.wrap(None, result, spec)
