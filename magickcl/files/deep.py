"""Decodes the samples that Pillow would cut to 8 bits."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from PIL import ImageFile

from magickcl.spec import UCHAR, UINT, USHORT, Array


class OnlyEightBits(ValueError):
    """A deep file that only Pillow can decode."""

    def __init__(self, kind: str) -> None:
        super().__init__(f"{kind} can only be read with 8 bits, and this has more; to accept the loss, add -depth 8")


def full_range(samples: Array, white: int) -> Array:
    """Samples that run from 0 to `white`, spread over 16 bits, or over 32 if they need them."""
    dtype, top = (USHORT, 2**16 - 1) if white < 2**16 else (UINT, 2**32 - 1)
    return np.asarray(samples if white == top else np.rint(np.minimum(samples, white) * (top / white)), dtype)


def samples_of(image: ImageFile.ImageFile, data: bytes) -> Array | None:
    """The samples as stored, not rotated upright. None if Pillow's own decoding loses nothing."""
    decode = {"PPM": _ppm, "AVIF": _avif, "JPEG2000": _jpeg_2000}.get(image.format or "")
    return decode(image, data) if decode else None


def _ppm(image: Any, data: bytes) -> Array | None:
    codec, _, offset, arguments = image.tile[0]
    white = 65535 if arguments == "I;16B" else arguments[-1] if isinstance(arguments, tuple) else 255
    if white <= 255:
        return None
    shape, data = (image.height, image.width, len(image.getbands())), data[offset:]
    samples = np.array(data.split(), np.uint16) if codec == "ppm_plain" else np.frombuffer(data, ">u2")
    if samples.size < np.prod(shape):
        raise ValueError("the file is truncated")
    return full_range(samples[: np.prod(shape)], white).reshape(shape)


def _avif_depths(data: bytes) -> set[int]:
    """The bit depths above 8 among the file's pictures, which may include thumbnails and gain maps."""
    flags = [found[0] for found in re.findall(rb"(?s)\0\0..av1C\x81.(.)", data)]
    return {12 if flag & 0x20 else 10 for flag in flags if flag & 0x40}


def _avif(image: Any, data: bytes) -> Array | None:
    depths = _avif_depths(data)
    if not depths:
        return None
    if image.n_frames > 1:  # imagecodecs corrupts memory when it decodes one frame of several.
        raise OnlyEightBits("animated AVIF")
    if len(depths) > 1:
        raise OnlyEightBits("AVIF with pictures of both 10 and 12 bits")
    from imagecodecs import avif_decode

    samples = avif_decode(data)
    return None if samples.dtype == UCHAR else full_range(samples, 2 ** depths.pop() - 1)


def _jpeg_2000(image: Any, data: bytes) -> Array | None:
    # The codestream opens with the size marker, which ends in each component's depth and subsampling.
    marker = re.search(rb"(?s)(?:\A|jp2c(?:.{8})??)\xff\x4f\xff\x51.{36}(..)", data)
    if not marker or image.mode in ("P", "PA"):
        return None
    components = data[marker.end() : marker.end() + 3 * int.from_bytes(marker[1], "big") : 3]
    bits = max(((component & 0x7F) + 1 for component in components), default=0)
    if bits <= 8:
        return None
    if len(set(components)) > 1:
        raise OnlyEightBits("JPEG 2000 whose channels differ in depth")
    from imagecodecs import jpeg2k_decode

    try:
        samples = jpeg2k_decode(data, planar=False)
    except NotImplementedError:
        raise OnlyEightBits("JPEG 2000 with subsampled channels") from None
    if samples.dtype.kind == "i":  # As in Pillow, the lowest value is black.
        samples = samples.astype(np.int64) + 2 ** (bits - 1)
    return full_range(samples, 2**bits - 1)
