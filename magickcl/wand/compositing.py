"""Wand's methods that lay one image on another."""

from __future__ import annotations

from functools import cache
from typing import Any

from wand import assertions
from wand.api import library
from wand.image import COMPOSITE_OPERATORS, BaseImage, Image

from magickcl.bridges import wand as bridge
from magickcl.bridges.wand import NotAccelerated
from magickcl.calls.snapshot import Snapshot
from magickcl.limits import MAX_SIDE
from magickcl.methods import spaces
from magickcl.methods.blends import ALPHA_COPIES, OPERATORS, WEIGHTED, weights_in
from magickcl.ops.as_magick import AsMagick
from magickcl.ops.crop import CLCrop
from magickcl.ops.overlay import MagickComposite
from magickcl.wand.inplace import computed, in_place
from magickcl.wand.settings import COMPOSE_ARTIFACTS, Channel, require_no_artifacts

_DIVISIONS = ("divide_src", "divide_dst")


def _in_covered_part(image: BaseImage, operation: MagickComposite) -> bool:
    """Rewrites only the pixels under the overlay, if that is enough and the frame shares them with no clone."""
    base, top = bridge.describe(image), operation.other.spec
    part = base.bounds.overlap(top.bounds.moved(operation.x, operation.y))
    gains_channels = not base.alpha if operation.operator in ALPHA_COPIES else top.colours > base.colours
    if not operation.keeps_outside or gains_channels or part.width <= 0 or part.height <= 0:
        return False
    cropped = AsMagick(operation | CLCrop((part.x, part.y, part.right, part.bottom)))
    return bridge.write_part(image, part, lambda: computed(image, cropped)[0])


def _position(image: BaseImage, other: BaseImage, left: int | None, top: int | None, gravity: str | None) -> list[int]:
    left, top = 0 if left is None else left, 0 if top is None else top
    assertions.assert_integer(left=left, top=top)
    down, across = (0, 0) if gravity is None else image._gravity_to_offset(gravity, other.width, other.height)
    return [min(max(int(offset), -MAX_SIDE), MAX_SIDE) for offset in (left + across, top + down)]


def _own_gravity(image: BaseImage) -> str | None:
    return None if image.gravity == "forget" else str(image.gravity)


@cache
def _division() -> tuple[bool, float]:
    """Whether this ImageMagick swaps `divide_src` and `divide_dst`, as 7.1.2 does, and its black divided by black."""
    with Image(width=1, height=1, pseudo="xc:#400000") as base, Image(width=1, height=1, pseudo="xc:#800000") as top:
        # Not by Wand's method, which may have been replaced by ours.
        clip = (True,) if bridge.MAJOR >= 7 else ()
        library.MagickCompositeImage(base.wand, top.wand, COMPOSITE_OPERATORS.index("divide_src"), *clip, 0, 0)
        red, green, _ = base.export_pixels(channel_map="RGB", storage="double")
    return red > 0.75, float(green > 0.5)


def _meaning(image: BaseImage, other: BaseImage, operator: str, arguments: str | None) -> dict[str, Any]:
    """The fields that make the operator do what it does in this ImageMagick."""
    if operator not in OPERATORS:
        raise NotAccelerated(f"operator={operator!r} is not accelerated; these are: {', '.join(OPERATORS)}")
    if operator in WEIGHTED:
        text = arguments or bridge.artifact(image, "compose:args") or "100x100"
        try:
            weights = weights_in(text, operator)
        except ValueError as error:
            raise NotAccelerated(f"the arguments {text!r} are not accelerated: {error}") from None
        if weights[1] > 1 and bridge.MAJOR < 7 and bridge.describe(image).alpha:
            raise NotAccelerated("on ImageMagick 6, a weight past 100% for an image with alpha is not accelerated")
        return {"operator": operator, "weights": weights}
    if operator in _DIVISIONS:
        swaps, black_by_black = _division()
        return {"operator": _DIVISIONS[_DIVISIONS.index(operator) ^ swaps], "black_by_black": black_by_black}
    if operator in ALPHA_COPIES and not (top := bridge.describe(other)).alpha:
        spaces_differ = {top.space, bridge.describe(image).space} != {"sRGB"}
        if spaces_differ or bridge.artifact(other, "intensity"):
            raise NotAccelerated("alpha is copied only from alpha, or from the default intensity of sRGB or grey")
    return {"operator": operator}


def _composite(
    image: BaseImage,
    other: BaseImage,
    position: list[int],
    operator: str = "over",
    channel: Channel = None,
    arguments: str | None = None,
    transparency: float | None = None,
) -> bool:
    assertions.string_in_list(COMPOSITE_OPERATORS, "wand.image.COMPOSITE_OPERATORS", operator=operator)
    if arguments:
        assertions.assert_string(arguments=arguments)
    require_no_artifacts(image, *COMPOSE_ARTIFACTS)
    base = bridge.describe(image)
    both = {base.space, bridge.describe(other).space}
    if len(both) > 1 and (unknown := both - set(spaces.SPACES)):
        raise NotAccelerated(f"converting to or from the colour space {unknown.pop()} is not accelerated")
    bridge.require_plain(other)
    meaning = _meaning(image, other, operator, arguments)
    old = bridge.MAJOR < 7
    clamps = (bridge.artifact(image, "compose:clamp") or "true").lower() in ("true", "on", "yes", "1")
    with bridge.read(other) as pixels:
        operation = MagickComposite(
            Snapshot(pixels, magick=True, reused=False),
            x=position[0],
            y=position[1],
            # Version 6's default mask lacks alpha, but its sync flag stands for every channel.
            channel="all" if old and bridge.synced(image, channel) else bridge.channels_of(image, channel),
            # Version 6 clears outside the overlay. Without alpha, that shows only where it zeroes colour or adds alpha.
            clip=not (old and (base.alpha or operator in ("clear", "src", *ALPHA_COPIES))),
            clamps=bridge.HDRI and clamps,
            transparency=transparency,
            **meaning,
        )
        if not _in_covered_part(image, operation):
            in_place(image, operation)
    if arguments:  # Wand leaves them for later calls
        image.artifacts["compose:args"] = other.artifacts["compose:args"] = arguments
    return True


def composite(
    self: BaseImage,
    image: BaseImage,
    left: int | None = None,
    top: int | None = None,
    operator: str = "over",
    arguments: str | None = None,
    gravity: str | None = None,
) -> bool:
    """Lay `image` on this one. Without `gravity`, this image's own applies."""
    position = _position(self, image, left, top, _own_gravity(self) if gravity is None else gravity)
    return _composite(self, image, position, operator, arguments=arguments)


def composite_channel(
    self: BaseImage,
    channel: Channel,
    image: BaseImage,
    operator: str,
    left: int | None = None,
    top: int | None = None,
    arguments: str | None = None,
    gravity: str | None = None,
) -> bool:
    """Lay `image` on this one, and change only `channel`."""
    assertions.assert_string(operator=operator)
    mask = self._channel_to_mask(channel)
    return _composite(self, image, _position(self, image, left, top, gravity), operator, mask, arguments)


def watermark(self: BaseImage, image: BaseImage, transparency: float = 0.0, left: int = 0, top: int = 0) -> None:
    """Lay `image` over this one, with `transparency` subtracted from its alpha."""
    amount = float(transparency or 0)
    if not 0 <= amount <= 1:
        raise ValueError(f"transparency must be from 0.0 to 1.0, not {transparency!r}")
    with image.clone() as first_frame:
        _composite(self, first_frame, _position(self, first_frame, left, top, _own_gravity(self)), transparency=amount)
