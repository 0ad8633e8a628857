"""TIFF through tifffile, which has every depth. Pillow reads the tags, and the pages that aren't plain samples."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np
import tifffile
from PIL import Image, TiffImagePlugin

from magickcl.cli import deep, iptc, metadata, reading
from magickcl.cli.formats import (
    EXIF_IFD,
    GPS_IFD,
    INTEROP_IFD,
    ORIENTATION,
    RATING,
    WINDOWS_FIELDS,
    XMP,
    Frame,
    check_area,
)
from magickcl.cli.settings import Settings
from magickcl.spec import Array, Pixels

_WHITE_IS_ZERO, _GREY, _RGB, _CMYK = 0, 1, 2, 5
_COLOURS = {_WHITE_IS_ZERO: 1, _GREY: 1, _RGB: 3, _CMYK: 4}
_PREMULTIPLIED, _STRAIGHT = 1, 2
_IPTC, _PHOTOSHOP = 33723, 34377
_WIDER = {"int8": np.int32, "int16": np.int32, "float16": np.float32}


def read_tiff(file: IO[bytes], area: int, only: int | None) -> Iterator[Frame]:
    with tifffile.TiffFile(file) as tiff:
        pages: list[Any] = [page.aspage() for page in tiff.pages]
        if not pages:
            raise ValueError("the file is damaged: it has no pages")
        # tifffile ends the list where it can read no further.
        file.seek(tiff.pages.next_page_offset or 0)
        if only is None and file.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
            raise ValueError(
                f"the file is cut short or damaged after page {len(pages)}; to take one, add [0] to its name"
            )
        # ImageJ gives a large stack one directory, and states its length in the description.
        stacked = (tiff.imagej_metadata or {}).get("images", 0) if only is None else 0
        unread = max(0, stacked - 1) if len(pages) == 1 else 0
        if pages[0].is_dng or (pages[0].subifds and pages[0].is_reduced):
            raise ValueError("camera raw files are not supported")
        # Previews and the lower levels of a pyramid are not pages of their own.
        pages = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]
        for index in reading.chosen(range(len(pages)), only):
            page = pages[index]
            check_area(page.imagewidth, page.imagelength, area)
            tags = _tags(file, page)
            orientation = tags.get(ORIENTATION, 1)
            if page.photometric in _COLOURS and page.bitspersample >= 8:
                pixels, stored_as = _samples(page, orientation)
            else:
                image = reading.opened(file)
                image.seek(page.index)
                pixels, stored_as = reading.decoded(image).pixels, None
            frame = metadata.from_tiff_tags(pixels, tags, orientation)
            frame.stored_as, frame.iptc, frame.unread_pictures = stored_as, _iptc(file, page), unread
            if page.is_shaped or page.is_imagej or page.is_ome:  # These descriptions state the old size.
                frame.exif.pop(270, None)
            yield frame


def _tags(file: IO[bytes], page: Any) -> Image.Exif:
    tags = Image.Exif()
    tags.bigtiff, tags.endian = page.parent.is_bigtiff, page.parent.byteorder
    if not (tags.bigtiff and tags.endian == ">"):
        tags.load_from_fp(file, page.offset)
        return tags
    # Pillow can't read this form, and tifffile doesn't keep the linked directories' tag numbers.
    tags.update({tag.code: tag.value for tag in page.tags if isinstance(tag.value, int | str | bytes)})
    if 282 in page.tags:
        tags[282], tags[283] = page.resolution
    return tags


def _iptc(file: IO[bytes], page: Any) -> bytes | None:
    def stored(code: int) -> bytes:  # Writers declare these as any type, so only the bytes as they lie are right.
        if code not in page.tags:
            return b""
        file.seek(page.tags[code].valueoffset)
        return file.read(page.tags[code].valuebytecount)

    return stored(_IPTC) or iptc.from_resources(stored(_PHOTOSHOP))


def _samples(page: Any, orientation: int) -> tuple[Pixels, np.dtype[Any] | None]:
    colours = _COLOURS[page.photometric]
    if page.imagedepth > 1 or not colours <= page.samplesperpixel <= colours + 1:
        raise ValueError(f"a page of shape {page.shape} is not supported: only colour and one channel of alpha are")
    planes = page.asarray(squeeze=False)[:, 0]
    samples: Array = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    dtype = samples.dtype
    if dtype.kind == "u" and page.bitspersample < 8 * dtype.itemsize:
        samples = deep.full_range(samples, 2**page.bitspersample - 1)
    if page.photometric == _WHITE_IS_ZERO:
        samples[..., 0] = 1 - samples[..., 0] if dtype.kind == "f" else ~samples[..., 0]
    samples = samples.astype(_WIDER.get(dtype.name, dtype), copy=False)
    pixels = reading.upright(samples, orientation, colours, _PREMULTIPLIED in page.extrasamples)
    return pixels, dtype if dtype.name in _WIDER else None


def write_tiff(file: IO[bytes], frames: Sequence[Frame], settings: Settings) -> None:
    size = sum(np.asarray(frame.pixels.array).nbytes for frame in frames)
    directories = [_directories(frame.exif) for frame in frames]
    with tifffile.TiffWriter(file, byteorder="<", bigtiff=size > 2**31) as tiff:
        for frame, linked in zip(frames, directories, strict=True):
            spec, samples = frame.pixels.spec, _narrowed(frame)
            tiff.write(
                samples[..., 0] if spec.channels == 1 else samples,
                photometric={1: _GREY, 3: _RGB, 4: _CMYK}[spec.colours],
                planarconfig="contig" if spec.channels > 1 else None,
                extrasamples=[_PREMULTIPLIED if spec.premultiplied else _STRAIGHT] * spec.alpha,
                compression=settings.compression,
                predictor=settings.compression != "none" and samples.dtype.kind == "u" and samples.itemsize <= 2,
                resolution=frame.dpi,
                iccprofile=frame.profile,
                extratags=_extra_tags(frame) + [(tag - 1, "I", 1, 0) for tag in linked],
                metadata=None,
                software=False,
            )
    if any(directories):
        _link(file, directories)


def _extra_tags(frame: Frame) -> list[Any]:
    """Each as its number, type, count and value."""
    tags: list[Any] = []
    for tag, value in {**frame.exif, XMP: frame.xmp, _IPTC: frame.iptc}.items():
        if isinstance(value, str):
            tags.append((tag, "s", 0, value.encode("latin-1", "replace")))
        elif tag in (XMP, _IPTC, *WINDOWS_FIELDS) and isinstance(value, bytes) and value:
            tags.append((tag, tifffile.DATATYPE.UNDEFINED if tag == _IPTC else "B", len(value), value))
        elif tag == RATING and value in range(65536):
            tags.append((tag, "H", 1, int(value)))
    return tags


def _narrowed(frame: Frame) -> Array:
    samples, dtype = np.asarray(frame.pixels.array), frame.stored_as
    if dtype is None or samples.dtype != _WIDER[dtype.name]:
        return samples
    limits: Any = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    return np.asarray(np.clip(samples, limits.min, limits.max), dtype)


def _directories(exif: Image.Exif) -> dict[int, dict[int, Any]]:
    return {tag: entries for tag in (EXIF_IFD, GPS_IFD) if tag in exif and (entries := exif.get_ifd(tag))}


def _link(file: IO[bytes], directories: Sequence[dict[int, dict[int, Any]]]) -> None:
    """Appends the EXIF and GPS directories. tifffile won't write their tags, so each had a stand-in one lower."""
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        big = tiff.is_bigtiff
        pages = [page.aspage().tags for page in tiff.pages]
    for tags, linked in zip(pages, directories, strict=True):
        for tag, entries in linked.items():
            header = b"II+\0\x08" + bytes(11) if big else b"II*\0" + bytes(4)
            directory = TiffImagePlugin.ImageFileDirectory_v2(header, group=tag)
            directory.update({key: value for key, value in entries.items() if key != INTEROP_IFD})
            file.write(bytes(file.seek(0, io.SEEK_END) % 2))
            start = file.tell()
            file.write(directory.tobytes(start))
            file.seek(tags[tag - 1].offset)
            file.write(struct.pack("<HHQQ", tag, 16, 1, start) if big else struct.pack("<HHII", tag, 4, 1, start))
