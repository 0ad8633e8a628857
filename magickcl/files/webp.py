"""An animated WebP's flag for alpha, which libwebp sets only if a patch itself has some."""

from __future__ import annotations

_FLAGS, _ALPHA, _ANIMATED = 20, 0x10, 0x02


def with_alpha_flag(data: bytes) -> bytes:
    """Sets the alpha flag if the empty canvas can show: around the first patch, or where one is cleared."""
    if data[12:16] != b"VP8X" or len(data) < 30 or data[_FLAGS] & (_ALPHA | _ANIMATED) != _ANIMATED:
        return data
    start, patches = 12, []
    while start + 24 <= len(data):
        size = int.from_bytes(data[start + 4 : start + 8], "little")
        patches += [data[start + 8 : start + 24]] if data.startswith(b"ANMF", start) else []
        start += 8 + size + size % 2
    # A patch has its offset, its size, its duration and its flags.
    if not patches or (patches[0][6:12] == data[24:30] and not any(patch[15] & 1 for patch in patches[:-1])):
        return data
    return data[:_FLAGS] + bytes([data[_FLAGS] | _ALPHA]) + data[_FLAGS + 1 :]
