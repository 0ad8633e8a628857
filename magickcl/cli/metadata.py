"""What a file that is read holds besides its pixels."""

from __future__ import annotations

import re
import struct
from typing import IO

from PIL import Image

from magickcl.cli import iptc
from magickcl.cli.formats import (
    EXIF_IFD,
    GPS_IFD,
    ICC,
    INTEROP_IFD,
    RATING,
    SIDEWAYS,
    WINDOWS_FIELDS,
    XMP,
    XMP_KEY,
    Frame,
)
from magickcl.spec import Pixels

# The TIFF tags that describe the picture rather than its storage: texts, ratings and Windows' fields.
_DESCRIPTIVE = (269, 270, 271, 272, 285, 305, 306, 315, 316, 33432, RATING, *WINDOWS_FIELDS)


def described(pixels: Pixels, image: Image.Image, orientation: int) -> Frame:
    """With the metadata that Pillow found."""
    info = image.info
    frame = Frame(pixels, exif_of(image), info.get("icc_profile"), xmp=info.get("xmp"), comment=info.get("comment"))
    frame.duration = info.get("duration", 0)
    frame.plays = info.get("loop", 1)
    if image.format == "GIF" and info.get("loop"):  # which counts repeats
        frame.plays += 1
    # For a JPEG that records no resolution, Pillow makes one up.
    if image.format not in ("JPEG", "MPO") or info.get("jfif_unit") or 282 in frame.exif:
        frame.dpi = info.get("dpi")
    if image.format in ("JPEG", "MPO"):
        frame.iptc = iptc.from_jpeg(getattr(image, "applist", ()))
    if image.format == "PNG":
        texts = getattr(image, "text", {}) if getattr(image, "n_frames", 1) == 1 else {}
        frame.texts = {
            key: text for key, text in texts.items() if not key.startswith((XMP_KEY, "Raw profile", "exif:"))
        }
        frame.iptc = iptc.from_png({**info, **texts})
    return _metadata_turned(frame, orientation)


def png_colour_chunks(file: IO[bytes]) -> dict[bytes, bytes]:
    """As they are stored. They all come before the pixels."""
    position, chunks = file.tell(), {}
    file.seek(8)
    while len(head := file.read(8)) == 8 and head[4:] != b"IDAT":
        end = file.tell() + (size := int.from_bytes(head[:4], "big")) + 4
        if head[4:] in (b"gAMA", b"cHRM", b"sRGB", b"cICP"):
            chunks[head[4:]] = file.read(size)
        file.seek(end)
    file.seek(position)
    return chunks


def _metadata_turned(frame: Frame, orientation: int) -> Frame:
    """Brings the metadata in line with pixels that were turned upright."""
    if frame.dpi:
        across, down = map(float, frame.dpi[:: -1 if orientation in SIDEWAYS else 1])
        frame.dpi = (across, down) if 0 < across < 65536 and 0 < down < 65536 else None
    if frame.xmp:
        frame.xmp = re.sub(rb'(tiff:Orientation(?:="|=\'|>))[2-8]', rb"\g<1>1", frame.xmp)
    return frame


def from_tiff_tags(pixels: Pixels, tags: Image.Exif, orientation: int) -> Frame:
    exif = Image.Exif()
    exif.update({tag: tags[tag] for tag in _DESCRIPTIVE if tag in tags})
    for tag in (EXIF_IFD, GPS_IFD):
        if tag in tags:
            exif[tag] = {key: value for key, value in tags.get_ifd(tag).items() if key != INTEROP_IFD}
    exif.load(exif.tobytes())  # Pillow can only look into directories that it has loaded.
    frame = Frame(pixels, exif, tags.get(ICC), xmp=tags[XMP] if isinstance(tags.get(XMP), bytes) else None)
    if 282 in tags and (per_inch := {2: 1, 3: 2.54}.get(tags.get(296, 2))):
        frame.dpi = float(tags[282]) * per_inch, float(tags.get(283, tags[282])) * per_inch
    return _metadata_turned(frame, orientation)


def exif_of(image: Image.Image) -> Image.Exif:
    try:
        return image.getexif()
    except (SyntaxError, struct.error):  # It is too damaged to hold anything.
        return Image.Exif()
