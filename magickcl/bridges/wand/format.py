"""What a frame holds, in the terms of a Spec, and how ImageMagick is expected to lay that out."""

from __future__ import annotations

import sys
from ctypes import c_int
from functools import cache

from wand.image import COLORSPACE_TYPES, BaseImage

from magickcl.bridges.wand import api
from magickcl.spec import Spec

#: ImageMagick's colour spaces whose name or number of colours in a Spec is not the obvious one.
_SPACES = {
    "Gray": ("sRGB", 1),
    "LinearGray": ("linear", 1),
    "RGB": ("linear", 3),
    "CMYK": ("CMYK", 4),
    "CIELab": ("Lab", 3),
    "Rec601Luma": ("sRGB", 1),
    "Rec709Luma": ("sRGB", 1),
    "sRGB": ("sRGB", 3),
    "Transparent": ("sRGB", 3),
    "Undefined": ("sRGB", 3),
}


@cache
def _colorspace_table() -> int:
    """The number of the library's table of colour space names, which differs between releases."""
    cmyk = COLORSPACE_TYPES.index("cmyk")
    return next(table for table in range(64) if api.CommandOptionToMnemonic(table, cmyk) == b"CMYK")


@cache
def _space_of(colorspace: int) -> tuple[str, int]:
    name = api.CommandOptionToMnemonic(_colorspace_table(), colorspace).decode()
    return _SPACES.get(name, (name, 3))


def declared(spec: Spec) -> Spec:
    """`spec` with an undeclared space spelled out, as `describe` would give it."""
    return spec._replace(space=spec.space or ("CMYK" if spec.colours == 4 else "sRGB"))


def colorspace_for(spec: Spec) -> int:
    """ImageMagick's number for the space of a declared spec."""
    wanted = (spec.space, spec.colours)
    name = next((name for name, space in _SPACES.items() if space == wanted), str(spec.space))
    for spelling in (name, str(spec.space)):
        colorspace: int = api.ParseCommandOption(_colorspace_table(), False, spelling.encode())
        if colorspace >= 0 and _space_of(colorspace) == wanted:
            return colorspace
    raise ValueError(
        f"ImageMagick has no {spec.space} colour space with {spec.colours} colour channel(s); "
        "apply the operation to a NumPy array instead"
    )


def describe(image: BaseImage) -> Spec:
    """The spec of the current frame."""
    api.current(image)
    wand = image.wand
    space, colours = _space_of(api.MagickGetImageColorspace(wand))
    width, height = api.MagickGetImageWidth(wand), api.MagickGetImageHeight(wand)
    alpha = bool(api.MagickGetImageAlphaChannel(wand))
    return Spec(width, height, colours, alpha, api.QUANTUM, api.WHITE, space)


def storage_class(image: BaseImage) -> int:
    # No function returns it, but it is the first field of an Image in every release.
    return c_int.from_address(api.current(image)).value


def separate_black(spec: Spec) -> bool:
    """Whether black lies in a plane of its own, after the other samples."""
    return api.MAJOR < 7 and spec.colours == 4


def cache_layout(spec: Spec) -> str:
    """The samples of a pixel without palette, masks or meta channels. A separate black comes last."""
    if api.MAJOR >= 7:
        return spec.packed
    colours = "rrr" if spec.colours == 1 else "bgr" if sys.byteorder == "little" else "rgb"
    return colours + "o" + "k" * separate_black(spec)


def stored_samples(image: BaseImage, spec: Spec) -> int:
    """How many samples per pixel the cache should hold if the frame has no masks or meta channels."""
    indexed = storage_class(image) == api.PSEUDO_CLASS and not separate_black(spec)
    return len(cache_layout(spec)) + indexed
