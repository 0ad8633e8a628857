"""GIF. Pillow decodes each patch, but leaves stale pixels when it combines them, so that is done here."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from PIL import Image

from magickcl.files.animation import Disposal, Patch, frames_of
from magickcl.files.frames import CHOOSE_FIRST, Frame, Request
from magickcl.files.metadata import Metadata
from magickcl.spec import Array, Rect

_EXTENSION, _IMAGE, _TRAILER = b"!", b",", b";"
_CONTROL, _COMMENT, _APPLICATION = b"\xf9", b"\xfe", b"\xff"
_DISPOSALS = {2: Disposal.CLEAR, 3: Disposal.RESTORE, 4: Disposal.RESTORE}  # Early encoders wrote 4 for 3.
_GREYS = np.repeat(np.arange(256, dtype=np.uint8), 3).tobytes()
_XMP_TRAILER = 257


def read_gif(data: bytes, request: Request) -> Iterator[Frame]:
    patches: list[Patch] = []
    extensions: list[tuple[bytes, list[bytes]]] = []
    try:
        width, height = _parse(io.BytesIO(data), patches, extensions)
    except EOFError:
        last = max((max(ends) if min(ends) >= 0 else len(patches) for ends in request.ranges), default=len(patches))
        if last >= len(patches):
            advice = f"; to take the first, {CHOOSE_FIRST}" if patches else ""
            raise ValueError(f"the file is cut short after {len(patches)} frames{advice}") from None
        width, height = struct.unpack_from("<HH", data, 6)
    if not patches:
        raise ValueError("the file is damaged: it has no frames")
    named = {blocks[0]: blocks[1:] for label, blocks in extensions if label == _APPLICATION and blocks}
    loop = next(iter(named.get(b"NETSCAPE2.0") or named.get(b"ANIMEXTS1.0") or ()), b"")
    repeats = int.from_bytes(loop[1:3], "little")
    metadata = Metadata(
        profile=b"".join(named.get(b"ICCRGBG1012", ())) or None,
        # XMP lies there unbroken, so what looks like each block's length is part of its text.
        xmp=b"".join(bytes([len(block)]) + block for block in named.get(b"XMP DataXMP", ()))[:-_XMP_TRAILER],
        comment=b"\n".join(b"".join(blocks) for label, blocks in extensions if label == _COMMENT),
    )
    canvas = Rect(0, 0, max(width, patches[0].rect.right), max(height, patches[0].rect.bottom))
    return frames_of(patches, canvas, request, metadata, 1 if not loop.startswith(b"\1") else repeats and repeats + 1)


def _parse(file: io.BytesIO, patches: list[Patch], extensions: list[tuple[bytes, list[bytes]]]) -> tuple[int, int]:
    """Fills the lists, and returns the canvas's size."""
    width, height, flags = struct.unpack("<6xHHB2x", _take(file, 13))
    shared, control = _palette(file, flags) or _GREYS, bytes(4)
    while (kind := file.read(1)) not in (b"", _TRAILER):
        if kind == _EXTENSION:
            label, blocks = _take(file, 1), _blocks(file)
            extensions.append((label, blocks))
            if label == _CONTROL and blocks:
                control = blocks[0].ljust(4, b"\0")
        elif kind == _IMAGE:
            *box, flags = struct.unpack("<4HB", _take(file, 9))
            rect, palette, bits = Rect(*box), _palette(file, flags) or shared, _take(file, 1)[0]
            options, delay, key = struct.unpack_from("<BHB", control)
            key = key if options & 1 else None
            decode = partial(_decoded, rect, _blocks(file), bits, bool(flags & 0x40), palette, key)
            disposal = _DISPOSALS.get(options >> 2 & 7, Disposal.KEEP)
            patches.append(Patch(rect, decode, key is None, True, disposal, 10 * delay))
            control = bytes(4)
    return width, height


def _take(file: io.BytesIO, size: int) -> bytes:
    if len(data := file.read(size)) < size:
        raise EOFError
    return data


def _blocks(file: io.BytesIO) -> list[bytes]:
    return list(iter(lambda: _take(file, _take(file, 1)[0]), b""))


def _palette(file: io.BytesIO, flags: int) -> bytes:
    return _take(file, 6 << (flags & 7)) if flags & 0x80 else b""


def _decoded(rect: Rect, blocks: list[bytes], bits: int, interlaced: bool, palette: bytes, key: int | None) -> Array:
    data = b"".join(bytes([len(block)]) + block for block in (*blocks, b""))
    indices = np.asarray(Image.frombytes("L", rect[2:], data, "gif", bits, interlaced, -1))
    colours = np.full((256, 4), 255, np.uint8)
    colours[:, :3] = np.frombuffer(palette.ljust(768, b"\0"), np.uint8).reshape(256, 3)
    if key is not None:
        colours[key, 3] = 0
    return colours.take(indices, axis=0)


def encode_gif(frames: Sequence[Frame]) -> bytes:
    first, *others = images = [_paletted(frame.as_image()) for frame in frames]
    plays, file = frames[0].plays, io.BytesIO()
    options: dict[str, object] = {
        # Without this, earlier frames would show through transparent ones.
        "disposal": 2 if any("transparency" in image.info for image in images) else 1,
        "comment": frames[0].metadata.comment,
    }
    if others:
        # GIF counts in hundredths of a second, and Pillow would round down.
        durations = [min(10 * round(frame.duration / 10), 655350) for frame in frames]
        options |= {"save_all": True, "append_images": others, "duration": durations}
        options |= {} if plays == 1 else {"loop": min(plays and plays - 1, 65535)}
    first.save(file, "GIF", **options)
    return file.getvalue()


def _paletted(image: Image.Image) -> Image.Image:
    """GIF's pixels are opaque or not at all."""
    hidden = image.getchannel("A").point(lambda alpha: 255 * (alpha < 128)) if image.mode == "RGBA" else None
    if hidden is None or not hidden.getbbox():
        return image.convert("RGB").quantize(256)
    colours = image.convert("RGB")
    colours.paste(0, mask=hidden)
    result = colours.quantize(255)
    palette = result.getpalette() or []
    result.putpalette(palette + [0] * (768 - len(palette)))
    result.paste(255, mask=hidden)
    result.info["transparency"] = 255
    return result
