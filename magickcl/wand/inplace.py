"""What the Wand functions share: running an operation on the current frame, and the frame's settings."""

from __future__ import annotations

from typing import Any

from wand.image import CHANNELS, BaseImage

from magickcl import dispatch, geometry
from magickcl.bridges import wand as bridge
from magickcl.bridges.wand import NotAccelerated as NotAccelerated
from magickcl.ops.base import Operation
from magickcl.runtime.devices import current
from magickcl.spec import Array, Pixels, Spec

Channel = str | int | None


def computed(image: BaseImage, operation: Operation) -> tuple[Array, Spec]:
    """The operation's result on the frame, laid out for writing back."""
    with bridge.read(image) as pixels:
        return dispatch.compute(
            operation, (pixels,), lambda spec: bridge.layout_for(image, spec), current(), magick=True
        )


def _overwritten(image: BaseImage, operation: Operation) -> bool:
    """A CPU can run point operations straight over ImageMagick's pixels, which saves two passes through memory."""
    spec = bridge.describe(image)
    layout, device = bridge.layout_for(image, spec), current()
    if not device.target.works_in_place:
        return False
    stages = dispatch.lowered(operation, (Pixels(spec, layout, None),), device.target, magick=True)
    if stages.spec._replace(repainted=False) != spec or not (plan := stages.plan(layout)).is_pointwise:
        return False
    run = dispatch.run_class()
    return bridge.edit(image, lambda memory: run(device, (Pixels(spec, layout, memory),)).overwrite(plan, memory))


def in_place(image: BaseImage, operation: Operation) -> bool:
    """Replace the frame's pixels with the result, wholly or not at all. Returns True, as Wand's methods do."""
    if _overwritten(image, operation):
        return True
    bridge.write(image, *computed(image, operation))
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


def link_settings(image: BaseImage, channel: Channel, by_sync_flag: bool = bridge.MAJOR < 7) -> dict[str, Any]:
    """`channel` and `linked`. ImageMagick goes by intensity under the sync flag, or only under its default mask."""
    mask = bridge.channel_mask(image, channel)
    linked = bool(mask & CHANNELS["sync_channels"]) if by_sync_flag else mask == CHANNELS["default_channels"]
    spec = bridge.describe(image)
    if linked and (bridge.artifact(image, "intensity") or (spec.space, spec.colours) == ("linear", 1)):
        raise NotAccelerated("only the default intensity, Rec709Luma, is accelerated, and not for linear grey")
    return {"channel": bridge.channels_of(image, channel), "linked": linked}
