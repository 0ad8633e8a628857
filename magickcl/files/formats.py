"""What each output format can hold, and the settings of its encoder."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


class Format(NamedTuple):
    name: str  # Pillow's
    bits: int = 8  # the deepest samples
    alpha: bool = True
    grey: bool = True
    colour: bool = True
    cmyk: bool = False
    frames: bool = False
    holds: tuple[str, ...] = ()  # the kinds of metadata, as `Metadata.kinds` names them


_COMMON = ("colour profile", "EXIF", "XMP")
_PHOTOSHOP = ("IPTC", "clipping paths")

JPEG = Format("JPEG", alpha=False, cmyk=True, holds=(*_COMMON, *_PHOTOSHOP, "comment"))
PNG = Format("PNG", bits=16, frames=True, holds=(*_COMMON, *_PHOTOSHOP, "comment", "PNG text"))
TIFF = Format(
    "TIFF", bits=64, cmyk=True, frames=True, holds=(*_COMMON, *_PHOTOSHOP, "calibration", "private TIFF tags")
)
GIF = Format("GIF", grey=False, frames=True, holds=("colour profile", "XMP", "comment"))
AVIF = Format("AVIF", grey=False, frames=True, holds=_COMMON)
PPM = Format("PPM", bits=16, alpha=False)

#: By extension.
FORMATS = {
    **dict.fromkeys(("jpg", "jpeg", "jpe", "jfif"), JPEG),
    **dict.fromkeys(("png", "apng"), PNG),
    **dict.fromkeys(("tif", "tiff"), TIFF),
    "gif": GIF,
    "webp": Format("WEBP", grey=False, frames=True, holds=_COMMON),
    "avif": AVIF,
    "bmp": Format("BMP", alpha=False),
    "tga": Format("TGA"),
    "ppm": PPM._replace(grey=False),
    "pgm": PPM._replace(colour=False),
    "pnm": PPM,
}

_OTHER_IMAGES = """
    arw avifs cr2 cr3 crw cur dcm dds dib dng eps exr fits hdr heic heif hif icns ico j2c j2k jp2 jpf jpx jxl jxr mpo
    nef nrw orf pam pbm pcx pef pfm psb psd qoi raf ras rw2 sgi srw svg x3f xbm xcf xpm
"""
#: The extensions of image files that can't be written. Some can be read.
OTHER_IMAGES = frozenset(_OTHER_IMAGES.split())

#: ImageMagick's, for a source that has no quality of its own.
DEFAULT_QUALITY = 92


@dataclass
class Encoding:
    """None leaves the choice to the source, or to the format's default."""

    quality: int | None = None
    sampling: str | None = None
    progressive: bool = False
    optimize: bool = False
    lossless: bool | None = None
    compression: str = "zlib"
    png_level: int | None = None


def format_named(extension: str) -> Format:
    if found := FORMATS.get(extension.lower().lstrip(".")):
        return found
    raise ValueError(f"can't write the format {extension!r}; these can be written: {', '.join(FORMATS)}")
