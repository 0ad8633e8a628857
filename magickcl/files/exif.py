"""An EXIF block as bytes. It is patched in place, because maker notes hold offsets into it."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping
from typing import NamedTuple

from magickcl.files import directories, segments
from magickcl.files.directories import (
    EXIF_IFD,
    INTEROP_IFD,
    LONG,
    MAKER_NOTE,
    RATIONAL,
    SHORT,
    Directory,
    Entry,
    Form,
    linked,
    number,
)

PREFIX = b"Exif\0\0"
ORIENTATION, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT, COLOUR_SPACE = 274, 282, 283, 296, 40961
SRGB, UNCALIBRATED = 1, 65535  # colour spaces
SIDEWAYS = (5, 6, 7, 8)  # the orientations that swap width and height

_HEADER_SIZE = 8
_FURTHEST_NOTE = 1 << 15
_THUMBNAIL_TAGS = ((513, 514), (273, 279))  # the offsets and lengths of a JPEG, and of plain strips
# Minolta overwrites the first byte of its previews.
_JPEG_START = re.compile(rb"\xd8\xff[\xc0\xc4\xdb\xe0\xe1\xee\xfe]")


class Exif(NamedTuple):
    block: bytes
    tags: Directory
    next_at: int  # where the offset of the thumbnail's directory lies

    @classmethod
    def parse(cls, data: bytes | None) -> Exif | None:
        """None if it is too damaged to hold anything."""
        block = re.sub(rb"\A(?:Exif\0.)+", b"", data or b"", flags=re.DOTALL)
        if not block.startswith(directories.SIGNATURES[:2]) or len(block) < _HEADER_SIZE:
            return None
        form = Form.of(block)
        tags, next_at = directories.read_directory(io.BytesIO(block), form.offset.unpack_from(block, 4)[0], form)
        return cls(block, tags, next_at) if tags else None

    @classmethod
    def holding(cls, tags: Directory, order: str) -> Exif | None:
        """A new block. A maker note keeps its offset, if that leaves the block small."""
        form, file = Form(order), io.BytesIO()
        note = linked(tags, EXIF_IFD).get(MAKER_NOTE)
        is_near = note and _HEADER_SIZE <= note.offset <= _FURTHEST_NOTE
        file.write(bytes(note.offset) + note.data if note and is_near else bytes(_HEADER_SIZE))
        offset = directories.append_directory(file, tags, form)
        header = directories.SIGNATURES[order == ">"] + form.offset.pack(offset)
        return cls.parse(header + file.getvalue()[_HEADER_SIZE:])

    @property
    def form(self) -> Form:
        return Form.of(self.block)

    def patched(self, values: Mapping[int, float]) -> Exif:
        """A copy with new values for these tags. Missing tags are not added."""
        file = io.BytesIO(self.block)
        for directory in (self.tags, linked(self.tags, EXIF_IFD)):
            for tag in values.keys() & directory.keys():
                if (value := values[tag]) != number(directory, tag):
                    integer = LONG if value > 65535 or directory[tag].type == LONG else SHORT
                    entry = Entry.of(RATIONAL if tag in (X_RESOLUTION, Y_RESOLUTION) else integer, [value])
                    directories.write_entry(file, directory[tag].place, tag, entry, self.form)
        return self._with(file.getvalue())

    @property
    def says_adobe_rgb(self) -> bool:
        """Cameras mark Adobe RGB in the interoperability index, and embed no profile."""
        details = linked(self.tags, EXIF_IFD)
        index = linked(details, INTEROP_IFD).get(1)
        return index is not None and index.data.startswith(b"R03") and number(details, COLOUR_SPACE) == UNCALIBRATED

    def without(self, tag: int) -> bytes:
        """The block without a tag of its first directory. Later entries move up, and all data stays."""
        if tag not in self.tags:
            return self.block
        form, block = self.form, bytearray(self.block)
        (start,), place, end = form.offset.unpack_from(block, 4), self.tags[tag].place, self.next_at + 4
        form.length.pack_into(block, start, form.length.unpack_from(block, start)[0] - 1)
        block[place:end] = block[place + form.entry.size : end] + bytes(form.entry.size)
        return bytes(block)

    def without_previews(self) -> Exif:
        """Erases the thumbnail and any preview in a maker note, which would show the unedited picture."""
        block, form, spans = bytearray(self.block), self.form, []
        offset = int.from_bytes(block[self.next_at : self.next_at + 4], "little" if form.order == "<" else "big")
        thumbnail, _ = directories.read_directory(io.BytesIO(block), offset, form)
        for starts, lengths in _THUMBNAIL_TAGS:
            if starts in thumbnail and lengths in thumbnail and thumbnail[starts].type in (SHORT, LONG):
                pairs = zip(thumbnail[starts].numbers, thumbnail[lengths].numbers, strict=False)
                spans += [(int(start), int(start) + int(length)) for start, length in pairs if 0 <= length < 2**32]
        # A wrong offset must not erase the tags, so a thumbnail counts only if it lies after them all.
        used = _end_of(self.tags)
        spans = [(start, end) for start, end in spans if start >= max(used, self.next_at + 4)]
        position = 0
        while found := _JPEG_START.search(self.block, position + 1):
            walked = segments.walk(self.block, found.start() + 1, strict=True)
            position = walked[-1].end - 1 if walked else found.start()
            if any(segment.marker == segments.SCAN for segment in walked):
                spans.append((found.start() - 1, walked[-1].end))
        block[self.next_at : self.next_at + 4] = bytes(4)
        for start, end in sorted(spans, reverse=True):
            block[start:end] = bytes(len(block[start:end]))
            if start >= used and not any(block[end:]):
                del block[start:]
        return self._with(bytes(block))

    def _with(self, block: bytes) -> Exif:
        return self if block == self.block else Exif.parse(block) or self


def _end_of(directory: Directory) -> int:
    ends = [max(one.place + 16, one.offset + len(one.data), _end_of(one.linked or {})) for one in directory.values()]
    return max(ends, default=0)


def orientation_of(tags: Directory) -> int:
    found = number(tags, ORIENTATION, 1)
    return int(found) if found in range(1, 9) else 1


def dpi_of(tags: Directory) -> tuple[float, float] | None:
    per_inch = {2.0: 1, 3.0: 2.54}.get(number(tags, RESOLUTION_UNIT, 2))
    across = number(tags, X_RESOLUTION)
    return (across * per_inch, number(tags, Y_RESOLUTION, across) * per_inch) if per_inch and across else None
