"""What the Wand functions share: running an operation on the current frame, and the frame's settings."""

from __future__ import annotations

from typing import Any

from wand.image import BaseImage

from magickcl import dispatch, geometry
from magickcl.bridges import wand as bridge
from magickcl.bridges.wand import NotAccelerated as NotAccelerated
from magickcl.ops.base import Operation
from magickcl.runtime.devices import current

Channel = str | int | None


def in_place(image: BaseImage, operation: Operation) -> bool:
    """Replace the frame's pixels with the result, wholly or not at all. Returns True, as Wand's methods do."""
    with bridge.read(image) as pixels:
        result, spec = dispatch.compute(
            operation, (pixels,), lambda spec: bridge.layout_for(image, spec), current(), magick=True
        )
    bridge.write(image, result, spec)
    return True


def convolution_settings(image: BaseImage, channel: Channel, edge: str | None = None) -> dict[str, Any]:
    """`edge`, `channel`, `matte` and `bias`, as ImageMagick's convolution would take them from the image."""
    matte = bridge.synced(image, channel)
    bias = geometry.numbers(bridge.artifact(image, "convolve:bias") or "0")
    unit = (bridge.WHITE + 1) / 100 if "%" in bias.flags else 1.0
    return {
        "edge": bridge.edge_of(image) if edge is None else edge,
        # Version 6 filters every channel whenever it weights by alpha.
        "channel": "all" if matte and bridge.MAJOR < 7 else bridge.channels_of(image, channel),
        "matte": matte,
        "bias": bias.get(0, 0.0) * unit / bridge.WHITE,
    }
