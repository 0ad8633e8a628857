"""Image files as upright frames."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np
from PIL import Image, ImageFile, UnidentifiedImageError

from magickcl.bridges import arrays, pillow
from magickcl.cli import deep
from magickcl.cli.formats import FORMATS, ORIENTATION, SIDEWAYS, Frame, check_area
from magickcl.cli.metadata import described, exif_of, png_colour_chunks
from magickcl.runtime.memory import result_array
from magickcl.spec import UCHAR, Array, Pixels, Spec

#: From a JPEG's upright size, the factor by which it may be reduced while it is decoded.
Reduction = Callable[[int, int], int]

_WITH_FRAMES = {format.name for format in FORMATS.values() if format.frames}
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_MPO_ENTRIES = 0xB002
_TURNS = dict(zip((2, 4, 8, 3, 6, 5, 7), Image.Transpose, strict=True))


def read(
    file: IO[bytes], area: int, only: int | None = None, reduction: Reduction | None = None, may_narrow: bool = False
) -> Iterator[Frame]:
    """Every frame, or `only` one. None is decoded if it has more pixels than `area`.

    A deep file that can only be decoded to 8 bits is refused, unless `may_narrow`.
    """
    header = file.read(4)
    file.seek(0)
    if header.startswith(_TIFF_MARKS):
        from magickcl.cli.tiff import read_tiff

        yield from read_tiff(file, area, only)
        return
    image = opened(file)
    check_area(*image.size, area)
    count = getattr(image, "n_frames", 1) if image.format in _WITH_FRAMES else 1
    first = int(bool(image.info.get("default_image")))  # an APNG's stand-in is no part of the animation
    lossless = image.format == "WEBP" and b"VP8 " not in deep.contents(file)
    deep_avif = image.format == "AVIF" and bool(deep.avif_depths(deep.contents(file)))
    colour_chunks = png_colour_chunks(file) if image.format == "PNG" else {}
    unread = _further_pictures(image) if only is None else 0
    try:
        samples = deep.samples_of(image, file)
    except deep.OnlyEightBits:
        if not may_narrow:
            raise
        samples = None
    for index in chosen(range(first, count), only):
        if count > 1:
            image.seek(index)
            check_area(*image.size, area)
        if samples is not None:
            orientation = exif_of(image).get(ORIENTATION, 1)
            colours = 4 if image.mode == "CMYK" else 3 if np.atleast_3d(samples).shape[2] >= 3 else 1
            frame = described(upright(samples, orientation, colours), image, orientation)
        elif image.format in ("JPEG", "MPO"):
            frame = _jpeg(image, reduction)
        else:
            frame = decoded(image)
        frame.lossless_webp, frame.deep_avif = lossless, deep_avif
        frame.colour_chunks, frame.unread_pictures = colour_chunks, unread
        yield frame


def _further_pictures(image: Any) -> int:
    """In an MPO, such as a stereo pair. A camera's previews of the first are no pictures of their own."""
    entries = image.mpinfo[_MPO_ENTRIES][1:] if image.format == "MPO" else ()
    return sum("Thumbnail" not in entry["Attribute"]["MPType"] for entry in entries)


def opened(file: IO[bytes]) -> ImageFile.ImageFile:
    try:
        image = Image.open(file)
    except UnidentifiedImageError:
        raise ValueError("this is not an image in a known format, or its header is damaged") from None
    if image.format in ("EPS", "WMF"):  # Pillow would hand these to another program.
        raise ValueError(f"{image.format} is not supported")
    return image


def chosen(indices: range, only: int | None) -> range:
    if only is not None and only >= len(indices):
        raise ValueError(f"there is no frame {only}; the last is {len(indices) - 1}")
    return indices if only is None else indices[only : only + 1]


def decoded(image: Image.Image) -> Frame:
    """The current frame. Its pixels may be Pillow's own, which last until it moves to another."""
    image.load()
    whole = image
    if "transparency" in image.info and image.mode in ("1", "L", "RGB"):
        whole = image.convert("RGBA" if image.mode == "RGB" else "LA")
    orientation = exif_of(image).get(ORIENTATION, 1)
    if orientation in _TURNS:
        whole = whole.transpose(_TURNS[orientation])
    return described(pillow.read(whole), image, orientation)


def upright(samples: Array, orientation: int, colours: int, premultiplied: bool = False) -> Pixels:
    """A sample after the colours is alpha."""
    samples = np.atleast_3d(samples.swapaxes(0, 1) if orientation in SIDEWAYS else samples)
    samples = samples[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    alpha = samples.shape[2] > colours
    # The array bridge knows four channels at most, so it describes the first alone.
    spec = arrays.describe(samples.shape[:2], samples.dtype)._replace(
        colours=colours, alpha=alpha, space="CMYK" if colours == 4 else "sRGB", premultiplied=alpha and premultiplied
    )
    return Pixels(spec, spec.packed, samples)


def _jpeg(image: Any, reduction: Reduction | None) -> Frame:
    from PIL.JpegImagePlugin import get_sampling

    orientation = exif_of(image).get(ORIENTATION, 1)
    sideways = orientation in SIDEWAYS
    if reduction and (factor := reduction(*image.size[:: -1 if sideways else 1])) > 1:
        image.draft(None, (image.width // factor, image.height // factor))
    image.decodermaxblock = 1 << 22  # Each block takes the GIL again.
    own = None
    if image.mode == "RGB" and orientation not in _TURNS:
        # Decoded straight into reused memory that kernels can read, which saves a copy and its page faults.
        spec = Spec(image.width, image.height, 3, False, UCHAR, 255.0, "sRGB")
        layout = pillow.layout_for(None, spec)
        samples = result_array((spec.height, spec.width, len(layout)), UCHAR)
        image.im = core = pillow.wrap(None, samples, spec).im
        image.load()
        own = Pixels(spec, layout, samples) if image.im is core else None
    frame = described(own, image, orientation) if own else decoded(image)
    tables = [image.quantization[key] for key in sorted(image.quantization)]
    sampling = max(0, get_sampling(image))
    if sideways:
        tables = [np.reshape(table, (8, 8)).T.ravel().tolist() for table in tables]
        sampling = 0 if sampling == 1 else sampling  # Pillow can't halve chroma downwards only.
    frame.jpeg_coding = {"qtables": tables, "subsampling": sampling}
    return frame
