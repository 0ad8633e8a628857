"""Conversions, tables, blending and pasting. Further images are the picture's `siblings`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture

Step = Callable[[Picture], Picture]


def _by(function: str, colours: int, image: Picture, **values: object) -> Picture:
    return image.point(call(f"pillow/points.{function}", **values), colours=colours)


def _in_doubles(function: str, image: Picture) -> Picture:
    return _by(function, 3, image._replace(wants_doubles=True))


def _scaled(colours: int, gains: Sequence[int], offsets: Sequence[int]) -> Step:
    return partial(_by, "scale_bands", colours, gains=gains, offsets=offsets)


_SAME = (1, 1, 1, 0), (0, 0, 0, 255)
_FROM_RGB: dict[str, Step] = {
    "L": partial(_by, "to_luma", 1),
    "CMYK": _scaled(4, (-1, -1, -1, 0), (255, 255, 255, 0)),
    "YCbCr": partial(_by, "rgb_to_ycbcr", 3),
    "HSV": partial(_in_doubles, "rgb_to_hsv_bytes"),
}
#: By the modes from and to. Pillow makes two of these for the pairs that are missing.
CONVERSIONS: dict[tuple[str, str], Step] = {
    **{(source, to): step for source in ("RGB", "RGBA") for to, step in _FROM_RGB.items()},
    **dict.fromkeys((("L", "RGB"), ("RGBA", "RGB")), _scaled(3, *_SAME)),
    **dict.fromkeys((("L", "RGBA"), ("RGB", "RGBA")), _scaled(4, *_SAME)),
    ("RGBA", "RGBa"): partial(_by, "times_alpha", 4),
    ("RGBa", "RGBA"): partial(_by, "over_alpha", 4),
    ("L", "HSV"): partial(_by, "grey_to_hsv", 3),
    ("L", "CMYK"): partial(_by, "grey_to_cmyk", 4),
    ("L", "YCbCr"): _scaled(3, (1, 0, 0, 0), (0, 128, 128, 0)),
    ("CMYK", "RGB"): partial(_by, "without_black", 3),
    ("CMYK", "RGBA"): partial(_by, "without_black", 4),
    ("CMYK", "HSV"): lambda image: _FROM_RGB["HSV"](_by("without_black", 3, image)),
    ("YCbCr", "L"): _scaled(1, *_SAME),
    ("YCbCr", "RGB"): partial(_by, "ycbcr_to_rgb", 3),
    ("HSV", "RGB"): partial(_in_doubles, "hsv_to_rgb_bytes"),
}


def looked_up(image: Picture, tables: bytes) -> Picture:
    """`tables` has 256 entries for each of four bands."""
    return image.point(call("pillow/points.look_up_bands", tables=np.frombuffer(tables, np.uint8)))


def blended(image: Picture, share: float, rounds: bool) -> Picture:
    return image.point(call("pillow/points.blend_bytes", share=share, rounding=0.5 * rounds), *image.siblings)


def alpha_composited(image: Picture) -> Picture:
    return image.point(call("pillow/points.alpha_composite_bytes"), *image.siblings)


def pasted(image: Picture, mask_mode: str) -> Picture:
    """The siblings are the image to paste, and the mask."""
    form = {"band": 0 if mask_mode in ("1", "L") else 3, "premultiplied": mask_mode == "RGBa"}
    return image.point(call("pillow/points.paste_bytes", full=1 if mask_mode == "1" else 255, **form), *image.siblings)


def inked(image: Picture, ink: tuple[int, ...], fills_clear: bool) -> Picture:
    """The sibling is a grey mask. With `fills_clear`, transparent pixels take the ink's colour in full."""
    return image.point(call("pillow/points.paste_ink", ink=ink, clear=0 if fills_clear else -1), *image.siblings)
