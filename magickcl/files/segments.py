"""The marked segments that a JPEG is made of."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

END, SCAN, COMMENT = 0xD9, 0xDA, 0xFE
APP0, APP1, APP2, APP13, APP14 = 0xE0, 0xE1, 0xE2, 0xED, 0xEE
MAX_BYTES = 65533

# Stuffed bytes, restart markers and fill are part of what lies between segments.
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")


class Segment(NamedTuple):
    marker: int
    start: int
    end: int  # of a scan, after its coded data


def walk(data: bytes, position: int = 2, strict: bool = False) -> list[Segment]:
    """Up to the end marker, or as far as the data goes. If `strict`, stray bytes between segments end it too."""
    found: list[Segment] = []
    while match := _MARKER.search(data, position):
        start, marker = match.start(), match[0][1]
        if found and found[-1].marker == SCAN:
            found[-1] = found[-1]._replace(end=start)
        elif strict and start != position:
            return found
        position = start + 2 + (0 if marker == END else max(2, int.from_bytes(data[start + 2 : start + 4], "big")))
        found.append(Segment(marker, start, position))
        if marker == END:
            return found
    if found and found[-1].marker == SCAN:
        found[-1] = found[-1]._replace(end=len(data))
    return found


def pieces(data: bytes, room: int) -> Iterator[tuple[int, bytes]]:
    """`data` in pieces of at most `room` bytes, each with its offset."""
    return ((start, data[start : start + room]) for start in range(0, len(data), room))


def marked(marker: int, bodies: Iterable[bytes]) -> bytes:
    return b"".join(bytes((0xFF, marker)) + (len(body) + 2).to_bytes(2, "big") + body for body in bodies)


def spread(marker: int, label: bytes, data: bytes | None) -> bytes:
    """As many segments as the data takes, each starting with the label."""
    return marked(marker, (label + piece for _, piece in pieces(data or b"", MAX_BYTES - len(label))))
