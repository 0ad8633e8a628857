"""IPTC records in the wrappings that JPEG and PNG give them. The records themselves are never parsed."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Mapping
from typing import Any

PNG_KEY = "Raw profile type iptc"

_IPTC_RESOURCE = b"8BIM\x04\x04"
_PHOTOSHOP = b"Photoshop 3.0\0"
_MOST_IN_SEGMENT = 65533 - len(_PHOTOSHOP)


def from_resources(data: bytes) -> bytes | None:
    """The records among Photoshop's image resources. The others are left, since they include a thumbnail."""
    start = 0
    while data.startswith(b"8BIM", start) and start + 12 <= len(data):
        body = start + 12 + (data[start + 6] & ~1)  # after the type, a name padded to an even length, and the size
        size = int.from_bytes(data[body - 4 : body], "big") if body <= len(data) else 0
        if data.startswith(_IPTC_RESOURCE, start):
            return data[body : body + size]
        start = body + size + size % 2
    return None


def _as_resource(records: bytes) -> bytes:
    return _IPTC_RESOURCE + struct.pack(">HI", 0, len(records)) + records + bytes(len(records) % 2)


def from_jpeg(segments: Iterable[tuple[str, bytes]]) -> bytes | None:
    parts = [data for name, data in segments if name == "APP13" and data.startswith(_PHOTOSHOP)]
    return from_resources(b"".join(part.removeprefix(_PHOTOSHOP) for part in parts))


def as_jpeg_segments(records: bytes) -> bytes:
    data = _as_resource(records)
    parts = (_PHOTOSHOP + data[start : start + _MOST_IN_SEGMENT] for start in range(0, len(data), _MOST_IN_SEGMENT))
    return b"".join(b"\xff\xed" + struct.pack(">H", len(part) + 2) + part for part in parts)


def from_png(texts: Mapping[Any, Any]) -> bytes | None:
    """From ImageMagick's raw profiles, which are a name, a length, and then hexadecimal."""
    for key in (PNG_KEY, "Raw profile type 8bim"):
        try:
            data = bytes.fromhex(texts[key].lstrip().split("\n", 2)[2])
        except (LookupError, ValueError):  # It is absent, or too damaged to hold anything.
            continue
        return from_resources(data) if data.startswith(b"8BIM") else data
    return None


def as_png_text(records: bytes) -> str:
    data = _as_resource(records)
    lines = data.hex("\n", -36)
    return f"\niptc\n{len(data):8}\n{lines}\n"
