"""Crimmins' speckle filter, as ImageMagick runs it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from magickcl.engine.padding import padded
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.methods.extremes.schedules import swept, too_little_memory
from magickcl.methods.extremes.sweeps import Op, Program, Tap
from magickcl.methods.magick import follows_magick
from magickcl.methods.matte import without_hidden_colour
from magickcl.ops.channels import ChannelOperation

Hull = tuple[Op, int, int]

_HULLS: tuple[Hull, ...] = tuple(
    (op, sign * dx, sign * dy)
    for dx, dy in ((0, 1), (1, 0), (1, 1), (-1, 1))
    for op, sign in ((Op.RISE, 1), (Op.RISE, -1), (Op.FALL, -1), (Op.FALL, 1))
)
# Twelve hulls move along each axis, two pixels each. This covers that in whole vectors.
_REACH = 32


def _hulled(image: Picture, hulls: Sequence[Hull]) -> Picture:
    """As many hulls in each kernel as its scratch memory has room for."""
    level = image.white / 255
    # Floats made from 8-bit pixels lie exactly two levels apart but for rounding, which must not decide.
    program = Program(level, slack=0.0 if level % 1 == 0 else level / 500)
    last = Tap()
    for op, dx, dy in hulls:
        last = program.add(op, last, last.moved(dx, dy), last.moved(dx, dy))
        last = program.add(op, last, last.moved(-dx, -dy), last.moved(dx, dy))
    if result := swept(image, program, Edge("fill"), only_if_roomy=len(hulls) > 1):
        return result
    if len(hulls) == 1:
        raise too_little_memory(image)
    half = len(hulls) // 2
    return _hulled(_hulled(image, hulls[:half]), hulls[half:])


def _despeckled(image: Picture) -> Picture:
    # The hulls see zero outside, which would darken the border and make it translucent.
    framed = padded(image, _REACH, _REACH, _REACH, _REACH, Edge())
    framed = framed.stored() if image.stage.format and image.stage.format.dtype == image.spec.dtype else framed
    return _hulled(framed, _HULLS).shifted(image.spec.bounds.moved(_REACH, _REACH))


@dataclass(frozen=True)
class CLDespeckle(ChannelOperation):
    """Reduce speckle and keep edges, by nudging each pixel towards its neighbours one 8-bit level at a time."""

    def lower(self, image: Picture) -> Picture:
        return _hulled(image, _HULLS) if follows_magick(image) else without_hidden_colour(image, _despeckled)
