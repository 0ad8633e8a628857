"""Sorts a TIFF page's tags into kinds of metadata, and gathers them again."""

from __future__ import annotations

from typing import Any

from magickcl.files import calibration, exif, photoshop
from magickcl.files.calibration import Calibration, Page
from magickcl.files.directories import ASCII, BYTE, EXIF_IFD, GPS_IFD, UNDEFINED, Directory, Entry, number
from magickcl.files.exif import Exif
from magickcl.files.metadata import STRIP, Metadata

DESCRIPTION = 270
_XMP, _IPTC, _PHOTOSHOP, _PROFILE = 700, 33723, 34377, 34675
_RESOLUTION = (exif.X_RESOLUTION, exif.Y_RESOLUTION, exif.RESOLUTION_UNIT)
# Texts, ratings, Windows' fields and the linked directories.
_AS_IN_EXIF: tuple[int, ...] = (269, DESCRIPTION, 271, 272, 285, 305, 306, 315, 316, 33432, 18246, 18249, 50341)
_AS_IN_EXIF += (*range(40091, 40096), EXIF_IFD, GPS_IFD)
# These say how the old pixels were stored, or are written from other fields.
_REWRITTEN = {*range(254, 297), 301, 317, *range(320, 348), *range(400, 436), *range(512, 533), *range(32995, 32999)}
_REWRITTEN = (_REWRITTEN | {50674, 59932, _XMP, _IPTC, _PHOTOSHOP, _PROFILE}) - {*_AS_IN_EXIF}
# Text, short integers and fractions. Values of other types may be offsets into the old file.
_MOVABLE = (2, 3, 5, 8, 10, 11, 12)
_CALIBRATION = (*calibration.GEOTIFF, *calibration.IMAGEJ, *calibration.INSTRUMENTS)
_IRREPLACEABLE = {
    37724: "Photoshop layers",
    **dict.fromkeys((33471, 33560, 33628, 33629, 33630, 33631, 34361, 34362, 34412), "microscope's own tags"),
}


def metadata_of(tags: Directory, page: Any, shape: Page, leads: bool) -> Metadata:
    """`page` is tifffile's. The result's first page, which `leads`, gets the description of the whole file."""

    def data(tag: int) -> bytes:  # Writers declare these as any type, so only the bytes as they lie are right.
        return tags[tag].data if tag in tags else b""

    file = page.parent
    kind = "ImageJ" if file.is_imagej else "OME" if file.is_ome else "shaped" if page.is_shaped else None
    description = data(DESCRIPTION).rstrip(b"\0") if kind == "shaped" or (kind and leads) else b""
    if kind and leads and page.index:
        description = description or file.pages.first.description.encode()
    across = number(tags, exif.X_RESOLUTION)
    resolution = across, number(tags, exif.Y_RESOLUTION, across), int(number(tags, exif.RESOLUTION_UNIT, 2))
    is_sound = 1e-9 < min(resolution[:2]) <= max(resolution[:2]) < 2**31 and resolution[2] in (1, 2, 3)
    calibrated = Calibration(
        shape,
        {tag: tags[tag] for tag in (*_CALIBRATION, *[calibration.LOOK_UP_TABLE] * (kind == "ImageJ")) if tag in tags},
        kind,
        description,
        page.ndim,
        resolution if is_sound else None,
        kind == "ImageJ" and not {"ROI", "Overlays"}.isdisjoint(file.imagej_metadata or ()),
    )
    described = {tag: tags[tag] for tag in _AS_IN_EXIF if tag in tags and not (kind and tag == DESCRIPTION)}
    described |= {tag: tags[tag] for tag in _RESOLUTION if described and tag in tags}
    others = tags.keys() - _REWRITTEN - {*_AS_IN_EXIF, *_CALIBRATION}
    kept = {tag for tag in others if tags[tag].type in _MOVABLE and tag not in _IRREPLACEABLE}
    records, paths = photoshop.split(data(_PHOTOSHOP))
    metadata = Metadata(
        exif=Exif.holding(described, file.byteorder),
        profile=data(_PROFILE) or None,
        xmp=data(_XMP).rstrip(b"\0"),
        iptc=records if records.startswith(data(_IPTC)) else data(_IPTC),  # ImageMagick 6 cuts the tag short.
        paths=paths,
        tiff_tags={tag: tags[tag] for tag in kept},
        calibration=calibrated,
        dpi=exif.dpi_of(tags),
    )
    for name in sorted({_IRREPLACEABLE[tag] for tag in others if tag in _IRREPLACEABLE}):
        metadata = metadata.losing(f"its {name} can't be kept", STRIP)
    if unknown := sorted(others - kept - _IRREPLACEABLE.keys()):
        metadata = metadata.losing(f"its private tags ({', '.join(map(str, unknown))}) are left out")
    return metadata


def tags_of(metadata: Metadata) -> Directory:
    """All but the profile, the resolution, and a description of the whole file."""
    described = metadata.exif.tags if metadata.exif else {}
    tags = {
        tag: entry
        for tag, entry in described.items()
        if tag in _AS_IN_EXIF or (tag not in _REWRITTEN and entry.type in _MOVABLE)
    }
    tags |= metadata.tiff_tags | (metadata.calibration.tags if metadata.calibration else {})
    tags |= {
        _XMP: Entry(BYTE, metadata.merged_xmp),
        _IPTC: Entry(UNDEFINED, metadata.iptc),
        _PHOTOSHOP: Entry(BYTE, metadata.paths),
    }
    tags |= {tag: entry._replace(type=ASCII) for tag, entry in tags.items() if entry.type > 18}  # EXIF's UTF-8
    return {tag: entry for tag, entry in tags.items() if entry.data and entry.linked != {}}
