"""Wand's flips, transpositions and roll."""

from __future__ import annotations

from wand import assertions
from wand.image import BaseImage

from magickcl.bridges import wand as bridge
from magickcl.methods.orientation import UPRIGHT
from magickcl.ops.base import Chain
from magickcl.ops.orientation import CLFlip, CLFlop, CLRoll, CLTranspose
from magickcl.wand.inplace import in_place
from magickcl.wand.settings import require_no_clipping_path
from magickcl.wand.sizing import reshape


def turn(image: BaseImage, flip_x: bool, flip_y: bool, transposed: bool) -> bool:
    """As `methods.orientation.oriented`. The frame's place on its page turns with it."""
    require_no_clipping_path(image)
    page = image.page
    steps = zip((CLTranspose(), CLFlop(), CLFlip()), (transposed, flip_x, flip_y), strict=True)
    reshape(image, Chain(tuple(step for step, is_wanted in steps if is_wanted)))
    # ImageMagick stretches the page of a transposed frame to the new shape before it turns it, but not in a rotation.
    width, height, x, y = page if flip_x != flip_y else image.page
    if transposed:
        width, height, x, y = height, width, y, x
    x = width - image.width - x if flip_x and width else x
    y = height - image.height - y if flip_y and height else y
    image.page = (width, height, x, y)
    return True


def flip(image: BaseImage) -> bool:
    """`Image.flip`."""
    return turn(image, False, True, False)


def flop(image: BaseImage) -> bool:
    """`Image.flop`."""
    return turn(image, True, False, False)


def transpose(image: BaseImage) -> bool:
    """`Image.transpose`."""
    return turn(image, False, False, True)


def transverse(image: BaseImage) -> bool:
    """`Image.transverse`."""
    return turn(image, True, True, True)


def auto_orient(image: BaseImage) -> bool:
    """`Image.auto_orient`."""
    code = bridge.orientation_of(image)
    if code != 1:
        turn(image, *UPRIGHT[code])
    bridge.marked_upright(image)
    return True


def roll(image: BaseImage, x: int = 0, y: int = 0) -> bool:
    """`Image.roll`."""
    assertions.assert_integer(x=x, y=y)
    spec = bridge.describe(image)
    return in_place(image, CLRoll(x % spec.width, y % spec.height))
