"""Frames into image files, with their metadata."""

from __future__ import annotations

import errno
import io
import os
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from PIL import Image

from magickcl.bridges import pillow
from magickcl.cli import iptc
from magickcl.cli.formats import EXIF_IFD, JPEG, ORIENTATION, PNG, TIFF, XMP_KEY, Format, Frame
from magickcl.cli.settings import Settings
from magickcl.spec import UCHAR, Spec

#: ImageMagick's, for a source that has no quality of its own.
DEFAULT_QUALITY = 92
_PNG_HEADER = 33  # the signature and IHDR


def layout_for(format: Format, spec: Spec) -> str:
    """How the format's encoder wants the samples, so that the last kernel writes them so."""
    return spec.packed if format == TIFF or spec.dtype != UCHAR else pillow.layout_for(None, spec)


def write(file: IO[bytes], format: Format, frames: Sequence[Frame], settings: Settings) -> None:
    """`file` can also be read and sought."""
    for frame in frames:
        _update_exif(frame)
    if format == TIFF:
        from magickcl.cli.tiff import write_tiff

        write_tiff(file, frames, settings)
    else:
        _write_others(file, format, frames, settings)


def _write_others(file: IO[bytes], format: Format, frames: Sequence[Frame], settings: Settings) -> None:
    first = frames[0]
    if len({frame.pixels.spec[:2] for frame in frames}) > 1:
        raise ValueError("the pages differ in size, which only TIFF allows; choose one, as in in.tif[0]")
    options = _metadata(first) | _coding(format, first, settings)
    if any(frame.pixels.spec.dtype != UCHAR for frame in frames):
        if len(frames) > 1:
            raise ValueError("an animated PNG can only be written with 8 bits; add -depth 8")
        if format == PNG:
            _deep_png(file, first, options)
        else:
            _deep_ppm(file, first)
        return
    images = [pillow.wrap(None, np.asarray(frame.pixels.array), frame.pixels.spec) for frame in frames]
    if format.name == "GIF":
        images = [_paletted(image) for image in images]
        # Without this, earlier frames would show through transparent ones.
        options["disposal"] = 2 if any("transparency" in image.info for image in images) else 1
    if len(frames) > 1:
        options |= {"save_all": True, "append_images": images[1:], "loop": first.plays}
        step = 10 if format.name == "GIF" else 1  # which counts in hundredths, and Pillow would round down
        options["duration"] = [step * round(frame.duration / step) for frame in frames]
        if format.name == "GIF" and first.plays:
            options["loop"] = first.plays - 1 or None
    file.write(_encoded(images[0], format, options))


def _encoded(image: Image.Image, format: Format, options: dict[str, Any]) -> bytes:
    """Pillow overlooks a short write to a full disk, so it is never given the real file."""
    # It releases the GIL only while it encodes JPEG to a file descriptor.
    descriptor = format == JPEG and hasattr(os, "memfd_create")
    with open(os.memfd_create("magickcl"), "w+b") if descriptor else io.BytesIO() as memory:
        image.save(memory, format.name, **{name: value for name, value in options.items() if value is not None})
        memory.seek(0)
        data = memory.read()
    if format == JPEG and not data.endswith(b"\xff\xd9"):  # `ulimit -f` applies to memory files too.
        raise OSError(errno.EFBIG, os.strerror(errno.EFBIG))
    return data


def _update_exif(frame: Frame) -> None:
    """Pillow leaves out the thumbnail, which would show the picture as it was."""
    exif, spec = frame.exif, frame.pixels.spec
    changes = {ORIENTATION: 1, 256: spec.width, 257: spec.height}
    if frame.dpi:
        changes |= {282: frame.dpi[0], 283: frame.dpi[1], 296: 2}  # type: ignore[dict-item]
    exif.update({tag: value for tag, value in changes.items() if tag in exif})
    if EXIF_IFD in exif:
        details = exif.get_ifd(EXIF_IFD)
        changes = {40962: spec.width, 40963: spec.height}
        details.update({tag: value for tag, value in changes.items() if tag in details})


def _metadata(frame: Frame) -> dict[str, Any]:
    return {
        "icc_profile": frame.profile,
        "exif": frame.exif.tobytes() if frame.exif else None,
        "xmp": frame.xmp,
        "comment": frame.comment,
        "dpi": frame.dpi,
    }


def _coding(format: Format, frame: Frame, settings: Settings) -> dict[str, Any]:
    quality = settings.quality or DEFAULT_QUALITY
    if format == JPEG:
        coding = {"subsampling": 0 if quality >= 90 else 2, **frame.jpeg_coding}
        if settings.quality or not frame.jpeg_coding:
            coding |= {"quality": quality, "qtables": None}
        if settings.sampling:
            coding["subsampling"] = settings.sampling
        if frame.iptc:
            coding["extra"] = iptc.as_jpeg_segments(frame.iptc)
        return coding | {"progressive": settings.progressive, "optimize": settings.optimize}
    if format == PNG:
        level = min(settings.quality // 10, 9) if settings.quality else 6
        return {
            "compress_level": level if settings.png_level is None else settings.png_level,
            "pnginfo": _chunks(frame),
        }
    lossless = settings.lossless
    if lossless is None:
        lossless = settings.quality == 100 or (frame.lossless_webp and not settings.quality)
    return {"quality": quality, "lossless": lossless}


def _chunks(frame: Frame) -> Any:
    from PIL.PngImagePlugin import PngInfo

    chunks = PngInfo()
    for name, data in frame.colour_chunks.items():
        chunks.add(name, data)
    for key, text in frame.texts.items():
        chunks.add_text(key, text)
    if frame.comment:
        chunks.add_text("Comment", frame.comment)
    if frame.xmp:
        chunks.add_itxt(XMP_KEY, frame.xmp)
    if frame.iptc:
        chunks.add_text(iptc.PNG_KEY, iptc.as_png_text(frame.iptc))
    return chunks


def _deep_png(file: IO[bytes], frame: Frame, options: dict[str, Any]) -> None:
    """libpng's pixels, with the metadata chunks that Pillow writes for a one-pixel stand-in."""
    from imagecodecs import png_encode

    chunks = _encoded(Image.new("L", (1, 1)), PNG, options)
    encoded = memoryview(png_encode(np.asarray(frame.pixels.array), options["compress_level"]))
    file.writelines([encoded[:_PNG_HEADER], chunks[_PNG_HEADER : chunks.rindex(b"IDAT") - 4], encoded[_PNG_HEADER:]])


def _deep_ppm(file: IO[bytes], frame: Frame) -> None:
    spec = frame.pixels.spec
    file.write(f"P{5 if spec.colours == 1 else 6}\n{spec.width} {spec.height}\n65535\n".encode())
    file.write(np.asarray(frame.pixels.array, ">u2").tobytes())


def _paletted(image: Image.Image) -> Image.Image:
    """For GIF, whose pixels are opaque or not at all."""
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
