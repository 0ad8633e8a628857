"""TIFF's directories of tags, which EXIF uses too. Values stay bytes, since libraries damage what they decode."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Sequence
from typing import IO, NamedTuple

import numpy as np

BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, SRATIONAL, DOUBLE, LONG8 = 1, 2, 3, 4, 5, 7, 10, 12, 16
EXIF_IFD, GPS_IFD, INTEROP_IFD, MAKER_NOTE = 34665, 34853, 40965, 37500
SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

# NumPy's code for one number of each type. A rational is two numbers, and 129 is EXIF's UTF-8.
_CODES = {
    **dict(enumerate(("u1", "u1", "u2", "u4", "u4", "i1", "u1", "i2", "i4", "i4", "f4", "f8", "u4"), start=1)),
    **dict(zip((16, 17, 18, 129), ("u8", "i8", "u8", "u1"), strict=True)),
}
_RATIONALS = (RATIONAL, SRATIONAL)
_LINKS = {None: (EXIF_IFD, GPS_IFD), EXIF_IFD: (INTEROP_IFD,)}


class Form(NamedTuple):
    """A file's byte order, and whether it is BigTIFF."""

    order: str = "<"
    big: bool = False

    @classmethod
    def of(cls, header: bytes) -> Form:
        return cls("<" if header.startswith(b"II") else ">", b"+" in header[:4])

    @property
    def offset(self) -> struct.Struct:
        return struct.Struct(self.order + "IQ"[self.big])

    @property
    def length(self) -> struct.Struct:
        return struct.Struct(self.order + "HQ"[self.big])

    @property
    def entry(self) -> struct.Struct:
        """The tag, type and count, then the value or its offset."""
        return struct.Struct(self.order + ("HHI4s", "HHQ8s")[self.big])


class Entry(NamedTuple):
    type: int
    data: bytes
    order: str = "<"
    place: int = 0  # where the entry was read
    offset: int = 0  # where its data lay, if not in the entry itself
    linked: Directory | None = None  # what it points to

    @classmethod
    def of(cls, type: int, numbers: Sequence[float]) -> Entry:
        if type == RATIONAL:
            from fractions import Fraction

            ratios = (Fraction(one).limit_denominator(int(2**31 / max(1, one))) for one in numbers)
            numbers = [part for ratio in ratios for part in ratio.as_integer_ratio()]
        return cls(type, np.array(numbers, "<" + _CODES[type]).tobytes())

    @property
    def count(self) -> int:  # type: ignore[override]
        return len(self.data) // _size_of(self.type)

    @property
    def numbers(self) -> list[float]:
        """Some programs store a number as text."""
        if self.type == ASCII:
            return [float(text) for text in re.findall(rb"\d{1,9}(?:\.\d+)?", self.data)]
        values = np.frombuffer(self.data, self.order + _CODES[self.type]).tolist()
        if self.type in _RATIONALS:
            return [above / below if below else 0 for above, below in zip(values[::2], values[1::2], strict=True)]
        return values  # type: ignore[no-any-return]

    def bytes_in(self, order: str) -> bytes:
        return self.data if order == self.order else np.frombuffer(self.data, _CODES[self.type]).byteswap().tobytes()


Directory = dict[int, Entry]


def _size_of(type: int) -> int:
    return int(_CODES[type][1]) * (2 if type in _RATIONALS else 1)


def number(directory: Directory, tag: int, default: float = 0) -> float:
    return next(iter(directory[tag].numbers), default) if tag in directory else default


def linked(directory: Directory, tag: int) -> Directory:
    return (tag in directory and directory[tag].linked) or {}


def read_directory(file: IO[bytes], offset: int, form: Form, tag: int | None = None) -> tuple[Directory, int]:
    """The intact entries, and the position of the next directory's offset. `tag` is the one that pointed here."""
    size, entry = file.seek(0, io.SEEK_END), form.entry
    start = offset + form.length.size
    if not 8 <= offset < start <= size:
        return {}, size
    file.seek(offset)
    length = min(form.length.unpack(file.read(form.length.size))[0], (size - start) // entry.size, 65535)
    directory: Directory = {}
    room = 2 * size  # Entries may share their data, but can't make us hold the file many times over.
    for index, (code, type, count, value) in enumerate(entry.iter_unpack(file.read(length * entry.size))):
        if type not in _CODES or code in directory:
            continue
        wanted, where = count * _size_of(type), 0
        if wanted > len(value):
            (where,) = form.offset.unpack(value)
            if wanted > min(room, size - where):
                continue
            file.seek(where)
            value, room = file.read(wanted), room - wanted
        found = Entry(type, value[:wanted], form.order, start + index * entry.size, where)
        if code in _LINKS.get(tag, ()):
            target = form.offset.unpack(value)[0] if wanted == len(value) == form.offset.size else None
            target = target or next((one for one in found.numbers if isinstance(one, int)), 0)
            found = found._replace(linked=read_directory(file, target, form, code)[0])
        directory[code] = found
    return directory, start + length * entry.size


def write_entry(file: IO[bytes], place: int, tag: int, entry: Entry, form: Form) -> None:
    """What doesn't fit in the entry is appended to the file, unless it already lies at its old offset."""
    if entry.linked is not None:
        entry = Entry.of(LONG8 if form.big else LONG, [append_directory(file, entry.linked, form)])
    value = entry.bytes_in(form.order)
    if len(value) > form.offset.size:
        file.seek(entry.offset)
        is_there = tag == MAKER_NOTE and entry.offset and file.read(len(value)) == value
        value = form.offset.pack(entry.offset if is_there else _append(file, value))
    file.seek(place)
    file.write(form.entry.pack(tag, entry.type, entry.count, value))


def append_directory(file: IO[bytes], directory: Directory, form: Form) -> int:
    """Returns its offset."""
    tags = sorted(tag for tag, entry in directory.items() if entry.linked != {})
    offset = _append(file, form.length.pack(len(tags)) + bytes(len(tags) * form.entry.size + form.offset.size))
    for index, tag in enumerate(tags):
        write_entry(file, offset + form.length.size + index * form.entry.size, tag, directory[tag], form)
    return offset


def _append(file: IO[bytes], data: bytes) -> int:
    end = file.seek(0, io.SEEK_END)
    file.write(bytes(end % 2) + data)
    return end + end % 2
