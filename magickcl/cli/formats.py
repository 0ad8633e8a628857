"""What a file holds besides pixels, and what each output format can hold."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from magickcl.spec import Pixels

ORIENTATION, EXIF_IFD, GPS_IFD, INTEROP_IFD, XMP, ICC = 274, 34665, 34853, 40965, 700, 34675
RATING, WINDOWS_FIELDS = 18246, range(40091, 40096)  # title, comment, author, keywords and subject
XMP_KEY = "XML:com.adobe.xmp"  # in PNG
SIDEWAYS = (5, 6, 7, 8)  # the orientations that swap width and height


class Format(NamedTuple):
    name: str  # Pillow's
    bits: int = 8  # the deepest samples
    alpha: bool = True
    grey: bool = True
    cmyk: bool = False
    frames: bool = False


JPEG = Format("JPEG", alpha=False, cmyk=True)
PNG = Format("PNG", bits=16, frames=True)
TIFF = Format("TIFF", bits=64, cmyk=True, frames=True)
PPM = Format("PPM", bits=16, alpha=False)

#: By extension.
FORMATS = {
    **dict.fromkeys(("jpg", "jpeg", "jpe", "jfif"), JPEG),
    **dict.fromkeys(("png", "apng"), PNG),
    **dict.fromkeys(("tif", "tiff"), TIFF),
    "gif": Format("GIF", grey=False, frames=True),
    "webp": Format("WEBP", grey=False, frames=True),
    "avif": Format("AVIF", grey=False, frames=True),
    "bmp": Format("BMP", alpha=False),
    "tga": Format("TGA"),
    "ppm": PPM._replace(grey=False),
    **dict.fromkeys(("pgm", "pnm"), PPM),
}


def format_named(extension: str) -> Format:
    if found := FORMATS.get(extension.lower().lstrip(".")):
        return found
    raise ValueError(f"can't write the format {extension!r}; these can be written: {', '.join(FORMATS)}")


@dataclass
class Frame:
    """An upright image, or one page or whole frame of several."""

    pixels: Pixels
    exif: Image.Exif = field(default_factory=Image.Exif)
    profile: bytes | None = None
    colour_chunks: dict[bytes, bytes] = field(default_factory=dict)  # PNG's stand-ins for a profile
    xmp: bytes | None = None
    iptc: bytes | None = None
    comment: bytes | None = None
    texts: dict[str, str] = field(default_factory=dict)
    dpi: tuple[float, float] | None = None
    duration: float = 0  # in milliseconds
    plays: int = 0  # 0 is for ever
    jpeg_coding: dict[str, Any] = field(default_factory=dict)  # what Pillow needs to encode it as it was
    lossless_webp: bool = False
    deep_avif: bool = False
    unread_pictures: int = 0  # in the same file, which can't be read as frames
    stored_as: np.dtype[Any] | None = None  # the file's samples, if they had to be widened


def check_area(width: int, height: int, limit: int) -> None:
    if width * height > limit:
        raise ValueError(
            f"a {width}x{height} image is past the limit of {limit} pixels; "
            f"to allow it, add: -limit area {-(-width * height // 10**6)}MP"
        )
