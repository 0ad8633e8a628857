"""Photoshop's image resources, which wrap IPTC records and clipping paths. Neither is ever parsed."""

from __future__ import annotations

import struct

JPEG_LABEL = b"Photoshop 3.0\0"

_SIGNATURE = b"8BIM"
_IPTC, _PATHS = 1028, range(2000, 3000)


def split(data: bytes) -> tuple[bytes, bytes]:
    """The IPTC records, and the resources that hold paths. The others include a thumbnail, or repeat EXIF and XMP."""
    start, records, paths = 0, b"", []
    while data.startswith(_SIGNATURE, start) and start + 12 <= len(data):
        kind = int.from_bytes(data[start + 4 : start + 6], "big")
        body = start + 12 + (data[start + 6] & ~1)  # after the kind, a name padded to an even length, and the size
        size = int.from_bytes(data[body - 4 : body], "big")
        if kind == _IPTC:
            records = records or data[body : body + size]
        elif kind in _PATHS and body + size <= len(data):
            paths.append(data[start : body + size] + bytes(size % 2))
        start = body + size + size % 2
    return records, b"".join(paths)


def joined(records: bytes, paths: bytes = b"") -> bytes:
    head = _SIGNATURE + struct.pack(">HHI", _IPTC, 0, len(records))
    return (head + records + bytes(len(records) % 2) if records else b"") + paths
