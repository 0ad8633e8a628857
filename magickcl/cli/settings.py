"""Options that change no pixels themselves, but steer later operations or the output file."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from magickcl import geometry
from magickcl.cli.values import fraction, number, truth
from magickcl.files.formats import Encoding
from magickcl.ops.channels import channel_letters
from magickcl.ops.choices import FilterName, Operator
from magickcl.ops.fields import check_choice, check_integer, check_number

#: The most pixels in one image that is read or made, unless `-limit area` says otherwise: a gibibyte of RGBA.
DEFAULT_AREA = 2**28


@dataclass
class Settings(Encoding):
    """Their values at one point of the command line."""

    channel: str | None = None
    edge: str | None = None
    filter: FilterName = "undefined"
    interpolate: str = "undefined"
    gravity: str | None = None
    compose: Operator = "over"
    geometry: str = "+0+0"
    background: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    border_colour: tuple[float, ...] = (223 / 255, 223 / 255, 223 / 255, 1.0)
    fuzz: float = 0.0
    bias: float | None = None
    scale: str | None = None
    filter_blur: float = 1.0
    viewport: str | None = None
    zoom: float = 1.0
    modulate_space: str = "HSL"
    merging: str | None = None
    compose_args: str | None = None

    depth: int | None = None
    floating: bool | None = None
    density: tuple[float, float] | None = None
    strip: bool = False
    strip_but_profile: bool = False

    full_size: bool = False
    area: int = DEFAULT_AREA
    path: str | None = None
    format: str | None = None
    quiet: bool = False


class Setting(NamedTuple):
    field: str | None  # of Settings; None if the option asks for what always happens
    argument: str
    help: str
    read: Callable[[str], Any] = str


def _one_of(**meanings: Any) -> Callable[[str], Any]:
    return lambda text: meanings[check_choice("the value", text, meanings)]


def _integer(low: int, high: int) -> Callable[[str], int]:
    return lambda text: check_integer("the value", number(text.removesuffix("%")), low, high)


def _channel(text: str) -> str | None:
    letters = re.sub(r"(?i)\b(sync|default)\b", "", text)
    return channel_letters("the value", letters) if letters.strip(", ") else None


def _edge(text: str) -> str:
    from magickcl.methods.edges import EDGES

    return check_choice("the value", text.lower().replace("grey", "gray"), (*EDGES, "background"))


def _gravity(text: str) -> str | None:
    name = check_choice("the value", text, (*geometry.GRAVITIES, "none", "forget"))
    return name if name in geometry.GRAVITIES else None


def _geometry(text: str) -> str:
    geometry.parse(text)
    return text


def _colour(text: str) -> tuple[float, ...]:
    from magickcl import colours

    return colours.parse(text)


def _density(text: str) -> tuple[float, float]:
    given = geometry.numbers(text)
    across = check_number("the value", given.get(0, 0), 1, 65535)
    return across, check_number("the value", given.get(1, across), 1, 65535)


def _sampling(text: str) -> str:
    factors = {"1x1": "4:4:4", "2x1": "4:2:2", "2x2": "4:2:0"}
    name = check_choice("the value", text.removesuffix(",1x1,1x1"), (*factors.values(), *factors))
    return factors.get(name, name)


def _area(text: str) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmg])(i?))?[pb]?", text.lower())
    if not match:
        raise ValueError(f"expected a number of pixels, such as 500MP or 2GP, not {text!r}")
    digits, prefix, binary = match.groups()
    return int(float(digits) * (1024 if binary else 1000) ** " kmg".index(prefix or " "))


SETTINGS = {
    "channel": Setting("channel", "CHANNELS", "Limit later operations to these, such as RGB or alpha.", _channel),
    "virtual-pixel": Setting("edge", "METHOD", "What lies outside the image: edge, mirror, tile, black, ...", _edge),
    "filter": Setting("filter", "NAME", "The filter for -resize, -thumbnail, -rotate and -distort."),
    "interpolate": Setting("interpolate", "METHOD", "How warps read between pixels: bilinear, catrom or nearest."),
    "gravity": Setting("gravity", "SIDE", "Where -crop, -extent and -composite measure from.", _gravity),
    "compose": Setting("compose", "OPERATOR", "How -composite, -extent and -border combine images."),
    "geometry": Setting(
        "geometry", "WxH+X+Y", "The overlay's size and offset. With no -composite, a size alone resizes.", _geometry
    ),
    "background": Setting("background", "COLOUR", "What lies behind and around the image; white by default.", _colour),
    "bordercolor": Setting("border_colour", "COLOUR", "For -border; #dfdfdf by default.", _colour),
    "fuzz": Setting("fuzz", "DISTANCE", "How far colours may differ and be the same to -trim, such as 5%.", fraction),
    "bias": Setting("bias", "LEVEL", "Added to the results of convolutions, such as 50%.", fraction),
    "quality": Setting(
        "quality", "1..100", "For JPEG, WebP and AVIF; for PNG, ten times zlib's level.", _integer(0, 100)
    ),
    "sampling-factor": Setting("sampling", "4:2:0", "The chroma subsampling of JPEG and AVIF.", _sampling),
    "interlace": Setting(
        "progressive",
        "TYPE",
        "Any but none makes a JPEG progressive.",
        _one_of(none=False, line=True, plane=True, jpeg=True),
    ),
    "compress": Setting(
        "compression",
        "TYPE",
        "For TIFF: none, zip, lzw or zstd.",
        _one_of(none="none", zip="zlib", lzw="lzw", zstd="zstd"),
    ),
    "depth": Setting(
        "depth", "BITS", "Of the output: 8, 16, 32 or 64.", _one_of(**{str(n): n for n in (8, 16, 32, 64)})
    ),
    "density": Setting("density", "DPI", "The resolution to record.", _density),
    "strip": Setting("strip", "", "Leave out the ICC profile, EXIF, XMP, IPTC, comments and calibration."),
    "auto-orient": Setting(None, "", "Always done: images are turned upright as they are read."),
    "repage": Setting(None, "", "As +repage. Always done: a crop or a trim leaves no offset behind."),
    "coalesce": Setting(None, "", "Always done: an animation's frames are filtered whole."),
    "path": Setting("path", "FOLDER", "Write every result into this folder."),
    "format": Setting("format", "EXTENSION", "The format of the results in a folder; by default each input's."),
    "quiet": Setting("quiet", "", "Show no progress bar, and no notes on what was left out."),
}
DEFINES = {
    "convolve:scale": Setting("scale", "FACTOR", "Scales the masks of convolutions; ! normalises them."),
    "convolve:bias": SETTINGS["bias"],
    "filter:blur": Setting("filter_blur", "FACTOR", "Widens or narrows the filter of -resize.", number),
    "distort:viewport": Setting("viewport", "WxH+X+Y", "The part of the page that -distort shows.", _geometry),
    "distort:scale": Setting("zoom", "FACTOR", "Enlarges the result of -distort.", number),
    "modulate:colorspace": Setting("modulate_space", "MODEL", "HSL or HSB, for -modulate."),
    "morphology:compose": Setting("merging", "OPERATOR", "How -morphology merges the results of a kernel list."),
    "compose:args": Setting(
        "compose_args", "PERCENT", "The overlay's opacity. Dissolve and Blend also take the image's, as in 30x60."
    ),
    "quantum:format": Setting(
        "floating", "FORMAT", "For TIFF: floating-point or unsigned.", _one_of(floating_point=True, unsigned=False)
    ),
    "jpeg:optimize-coding": Setting("optimize", "true", "Makes JPEG files smaller, and slower to write.", truth),
    "jpeg:full-size": Setting("full_size", "true", "Decodes every pixel, even to make a small thumbnail.", truth),
    "jpeg:size": Setting(None, "WxH", "Not needed: the size to decode at is chosen automatically."),
    "png:compression-level": Setting("png_level", "0..9", "zlib's level.", _integer(0, 9)),
    "webp:lossless": Setting("lossless", "true", "By default, only if the input is lossless WebP.", truth),
}
LIMITS = {"area": Setting("area", "PIXELS", f"The most in one image, such as 2GP; {DEFAULT_AREA} by default.", _area)}


def change(settings: Settings, setting: Setting, text: str | None) -> None:
    """Set the setting's field from `text`, or to its default if that is None."""
    if setting.field:
        given = getattr(Settings, setting.field) if text is None else not setting.argument or setting.read(text)
        setattr(settings, setting.field, given)
