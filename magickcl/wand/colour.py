"""Wand's methods for colour spaces and colour matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np
from wand import assertions
from wand.image import COLORSPACE_TYPES, BaseImage

from magickcl.bridges import wand as bridge
from magickcl.bridges.wand import NotAccelerated
from magickcl.bridges.wand.api import MagickGetImageColorspace
from magickcl.bridges.wand.format import colorspace_for
from magickcl.methods import spaces
from magickcl.ops.choices import Space
from magickcl.ops.colour import CLColorMatrix, MagickColorspace
from magickcl.wand.inplace import in_place

_SPACES = {"rgb": "linear", "gray": "gray"} | {
    name.lower(): name for name in ("sRGB", "HSV", "HSL", "XYZ", "Lab", "YUV", "YCbCr", "CMYK")
}


def transform_colorspace(image: BaseImage, colorspace_type: str) -> bool:
    """Convert the pixels to another colour space, and drop the ICC profile that described them."""
    assertions.string_in_list(COLORSPACE_TYPES, "wand.image.COLORSPACE_TYPES", colorspace=colorspace_type)
    source = bridge.describe(image)
    present = MagickGetImageColorspace(image.wand)
    if present == COLORSPACE_TYPES.index(colorspace_type):
        return True
    if colorspace_type not in _SPACES or source.space not in spaces.SPACES or colorspace_for(source) != present:
        raise NotAccelerated(f"only conversions among these colour spaces are accelerated: {', '.join(_SPACES)}")
    if "Lab" in (source.space, _SPACES[colorspace_type]) and bridge.artifact(image, "color:illuminant"):
        raise NotAccelerated("the color:illuminant artifact is not accelerated")
    return in_place(image, MagickColorspace(cast(Space, _SPACES[colorspace_type])))


def color_matrix(image: BaseImage, matrix: Sequence[Sequence[float]]) -> bool:
    """`CLColorMatrix` in place. Rows and columns past the sixth are ignored, and missing ones change nothing."""
    for part in (matrix, *(matrix if isinstance(matrix, Sequence) else ())):
        if not isinstance(part, Sequence):
            raise TypeError(f"matrix must be a sequence of sequences, not {part!r}")
    if len({len(row) for row in matrix}) != 1 or not matrix[0]:
        raise ValueError("matrix must have rows, all of one length and not empty")
    given = np.array(matrix, dtype=float)[:6, :6]
    full = np.eye(6)
    full[: len(given), : given.shape[1]] = given
    # Version 6 has alpha before black.
    order = [0, 1, 2, 4, 3, 5] if bridge.MAJOR < 7 else range(6)
    return in_place(image, CLColorMatrix(full[np.ix_(order, order)]))
