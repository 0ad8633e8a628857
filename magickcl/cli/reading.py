"""Image files as upright frames. Pillow decodes all but the samples that it would cut to 8 bits."""

from __future__ import annotations

import logging
import re
import struct
from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np
from PIL import Image, ImageFile, UnidentifiedImageError

from magickcl.bridges import arrays, pillow
from magickcl.cli.formats import EXIF_IFD, FORMATS, GPS_IFD, ICC, INTEROP_IFD, ORIENTATION, XMP, Frame, check_area
from magickcl.runtime.memory import result_array
from magickcl.spec import UCHAR, Array, Pixels, Spec

#: From a JPEG's upright size, the factor by which it may be reduced while it is decoded.
Reduction = Callable[[int, int], int]

_WITH_FRAMES = {format.name for format in FORMATS.values() if format.frames}
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_TURNS = dict(zip((2, 4, 8, 3, 6, 5, 7), Image.Transpose, strict=True))
# The TIFF tags that describe the picture rather than its storage: texts, ratings and Windows' fields.
_DESCRIPTIVE = (269, 270, 271, 272, 285, 305, 306, 315, 316, 18246, 33432, *range(40091, 40096))
_XMP_ORIENTATION = re.compile(rb'(tiff:Orientation(?:="|=\'|>))[2-8]')
_XMP_KEY = "XML:com.adobe.xmp"


def read(file: IO[bytes], area: int, only: int | None = None, reduction: Reduction | None = None) -> Iterator[Frame]:
    """Every frame, or `only` one. None is decoded if it has more pixels than `area`."""
    header = file.read(32)
    file.seek(0)
    if header.startswith(_TIFF_MARKS):
        from magickcl.cli.tiff import read_tiff

        yield from read_tiff(file, area, only)
        return
    image = opened(file)
    check_area(*image.size, area)
    count = getattr(image, "n_frames", 1) if image.format in _WITH_FRAMES else 1
    first = int(bool(image.info.get("default_image")))  # an APNG's stand-in is no part of the animation
    deep_png = image.format == "PNG" and header[24] == 16
    if deep_png and count > 1:
        raise ValueError("animated PNG of 16 bits is not supported")
    lossless = image.format == "WEBP" and b"VP8 " not in _contents(file)
    for index in chosen(range(first, count), only):
        if count > 1:
            image.seek(index)
            check_area(*image.size, area)
        if deep_png:
            frame = _deep_png(image, file)
        elif image.format == "PPM" and (top := _ppm_white(image)) > 255:
            frame = _deep_ppm(image, file, top)
        elif image.format in ("JPEG", "MPO"):
            frame = _jpeg(image, reduction)
        else:
            frame = decoded(image)
        frame.lossless_webp = lossless
        yield frame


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
    orientation = _exif_of(image).get(ORIENTATION, 1)
    if orientation in _TURNS:
        whole = whole.transpose(_TURNS[orientation])
    return described(pillow.read(whole), image, orientation)


def turned_upright(samples: Array, orientation: int) -> Array:
    if orientation in (5, 6, 7, 8):
        samples = samples.swapaxes(0, 1)
    return samples[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def upright(samples: Array, orientation: int) -> Pixels:
    pixels = arrays.read(turned_upright(samples, orientation))
    pixels.spec = pixels.spec._replace(space="sRGB")
    return pixels


def described(pixels: Pixels, image: Image.Image, orientation: int) -> Frame:
    """With the metadata that Pillow found."""
    info = image.info
    frame = Frame(pixels, _exif_of(image), info.get("icc_profile"), xmp=info.get("xmp"), comment=info.get("comment"))
    frame.duration = info.get("duration", 0)
    frame.plays = info.get("loop", 1)
    if image.format == "GIF" and info.get("loop"):  # which counts repeats
        frame.plays += 1
    # For a JPEG that records no resolution, Pillow makes one up.
    if image.format not in ("JPEG", "MPO") or info.get("jfif_unit") or 282 in frame.exif:
        frame.dpi = info.get("dpi")
    if image.format == "PNG":
        texts = getattr(image, "text", {}) if getattr(image, "n_frames", 1) == 1 else {}
        frame.texts = {
            key: text for key, text in texts.items() if not key.startswith((_XMP_KEY, "Raw profile", "exif:"))
        }
        for chunk, key in ((b"gAMA", "gamma"), (b"cHRM", "chromaticity")):
            if key in info:
                values = np.rint(np.multiply(info[key], 100_000))
                frame.colour_chunks[chunk] = values.astype(">u4").tobytes()
        if "srgb" in info:
            frame.colour_chunks[b"sRGB"] = struct.pack("B", info["srgb"])
    return _metadata_turned(frame, orientation)


def _metadata_turned(frame: Frame, orientation: int) -> Frame:
    """Brings the metadata in line with pixels that were turned upright."""
    if frame.dpi:
        across, down = map(float, frame.dpi[:: -1 if orientation in (5, 6, 7, 8) else 1])
        frame.dpi = (across, down) if 0 < across < 65536 and 0 < down < 65536 else None
    if frame.xmp:
        frame.xmp = _XMP_ORIENTATION.sub(rb"\g<1>1", frame.xmp)
    return frame


def from_tiff_tags(pixels: Pixels, tags: Image.Exif, orientation: int) -> Frame:
    exif = Image.Exif()
    exif.update({tag: tags[tag] for tag in _DESCRIPTIVE if tag in tags})
    for tag in (EXIF_IFD, GPS_IFD):
        if tag in tags:
            exif[tag] = {key: value for key, value in tags.get_ifd(tag).items() if key != INTEROP_IFD}
    exif.load(exif.tobytes())  # Pillow can only look into directories that it has loaded.
    frame = Frame(pixels, exif, tags.get(ICC), xmp=tags[XMP] if isinstance(tags.get(XMP), bytes) else None)
    if 282 in tags and (per_inch := {2: 1, 3: 2.54}.get(tags.get(296, 2))):
        frame.dpi = float(tags[282]) * per_inch, float(tags.get(283, tags[282])) * per_inch
    return _metadata_turned(frame, orientation)


def _exif_of(image: Image.Image) -> Image.Exif:
    try:
        return image.getexif()
    except (SyntaxError, struct.error):  # It is too damaged to hold anything.
        return Image.Exif()


def _contents(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def _deep_png(image: Image.Image, file: IO[bytes]) -> Frame:
    from imagecodecs import png_decode

    logging.getLogger("imagecodecs").setLevel(logging.ERROR)  # libpng warns of every interlaced file, needlessly.
    samples = png_decode(_contents(file))
    orientation = _exif_of(image).get(ORIENTATION, 1)
    return described(upright(samples, orientation), image, orientation)


def _ppm_white(image: ImageFile.ImageFile) -> int:
    arguments: Any = image.tile[0][3]
    return 65535 if arguments == "I;16B" else arguments[-1] if isinstance(arguments, tuple) else 255


def _deep_ppm(image: ImageFile.ImageFile, file: IO[bytes], white: int) -> Frame:
    codec, _, offset, _ = image.tile[0]
    shape, data = (image.height, image.width, len(image.getbands())), _contents(file)[offset:]
    samples = np.array(data.split(), np.uint16) if codec == "ppm_plain" else np.frombuffer(data, ">u2")
    if samples.size < np.prod(shape):
        raise ValueError("the file is truncated")
    scaled = np.rint(np.minimum(samples[: np.prod(shape)], white) * (65535 / white))
    return Frame(upright(scaled.astype(np.uint16).reshape(shape), 1))


def _jpeg(image: Any, reduction: Reduction | None) -> Frame:
    from PIL.JpegImagePlugin import get_sampling

    orientation = _exif_of(image).get(ORIENTATION, 1)
    sideways = orientation in (5, 6, 7, 8)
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
