"""Every way in which a GIF or an animated PNG builds its frames."""

import io
import itertools
import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageSequence

from tests.images import noise

KEEP, CLEAR, RESTORE = range(3)
DISPOSALS = list(itertools.product(range(3), range(3), [KEEP]))
PALETTE = np.uint8([[0, 0, 255], [255, 0, 0], [0, 255, 0], [9, 9, 9]])
# Left, top, width and height of three patches on a 6×5 canvas.
BOXES = [(0, 0, 6, 5), (1, 1, 4, 3), (2, 0, 4, 4)]


def expected_frames(patches, disposals, blends):
    """Premultiplied, from patches with white at 1."""
    canvas, frames = np.zeros((5, 6, 4)), []
    for (x, y, width, height), patch, disposal, blend in zip(BOXES, patches, disposals, blends, strict=True):
        region, before = np.s_[y : y + height, x : x + width], canvas.copy()
        canvas[region] = premultiplied(patch) + blend * canvas[region] * (1 - patch[..., 3:])
        frames.append(canvas.copy())
        canvas[region] = (canvas, 0 * canvas, before)[disposal][region]
    return np.array(frames)


def premultiplied(samples):
    return np.concatenate([samples[..., :3] * samples[..., 3:], samples[..., 3:]], axis=-1)


def frames_from(cli, name):
    cli(f"{name} -alpha on out.tif")
    samples = tifffile.imread("out.tif")
    return premultiplied(samples / np.iinfo(samples.dtype).max)


def gif(indices, keys, disposals):
    parts = [b"GIF89a", struct.pack("<HHBxx", 6, 5, 0x81), PALETTE.tobytes()]
    for box, patch, key, disposal in zip(BOXES, indices, keys, disposals, strict=True):
        # A clear code before each index keeps every code at 8 bits.
        codes = b"".join(bytes((128, index)) for index in patch.ravel()) + b"\x81"
        parts += [b"!\xf9\4", struct.pack("<BHBx", (disposal + 1) << 2 | (key is not None), 5, key or 0)]
        parts += [b",", struct.pack("<4HxBB", *box, 7, len(codes)), codes, b"\0"]
    return b"".join(parts) + b";"


@pytest.mark.parametrize("first_key", [None, 3])
@pytest.mark.parametrize("disposals", DISPOSALS, ids=str)
def test_every_disposal_of_a_gif(cli, disposals, first_key):
    indices, keys = [noise(box[3], box[2], 1, seed=box[0])[..., 0] % 4 for box in BOXES], [first_key, 0, 1]
    Path("in.gif").write_bytes(gif(indices, keys, disposals))
    patches = [np.dstack([PALETTE[patch] / 255, patch != key]) for patch, key in zip(indices, keys, strict=True)]
    expected = expected_frames(patches, disposals, [True] * 3)
    np.testing.assert_allclose(frames_from(cli, "in.gif"), expected, atol=1e-9)
    cli("in.gif again.gif")
    np.testing.assert_allclose(frames_from(cli, "again.gif"), expected, atol=1e-9)


def apng(patches, disposals, blends):
    def chunk(name, data):
        return struct.pack(">I4s", len(data), name) + data + struct.pack(">I", zlib.crc32(name + data))

    sequence, bits = itertools.count(), 8 * patches[0].itemsize
    parts = [chunk(b"IHDR", struct.pack(">IIBBxxx", 6, 5, bits, 6)), chunk(b"acTL", struct.pack(">II", 3, 0))]
    for index, (box, patch, disposal, blend) in enumerate(zip(BOXES, patches, disposals, blends, strict=True)):
        parts += [chunk(b"fcTL", struct.pack(">5I2H2B", next(sequence), *box[2:], *box[:2], 1, 60, disposal, blend))]
        data = zlib.compress(b"".join(b"\0" + row.astype(f">u{bits // 8}").tobytes() for row in patch))
        parts += [chunk(b"fdAT", struct.pack(">I", next(sequence)) + data) if index else chunk(b"IDAT", data)]
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts) + chunk(b"IEND", b"")


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("blends", [(0, 1, 1), (1, 0, 1), (1, 1, 0)], ids=str)
@pytest.mark.parametrize("disposals", DISPOSALS, ids=str)
def test_every_disposal_and_blend_of_a_png(cli, disposals, blends, dtype):
    white, patches = np.iinfo(dtype).max, [noise(box[3], box[2], 4, dtype, seed=box[0]).copy() for box in BOXES]
    for patch in patches:
        patch[0, :2, 3] = 0, white
    Path("in.png").write_bytes(apng(patches, disposals, blends))
    expected = expected_frames([patch / white for patch in patches], disposals, blends)
    # Colour and alpha are each rounded, in each of two blends.
    np.testing.assert_allclose(frames_from(cli, "in.png"), expected, rtol=0, atol=2 / white)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_an_animated_png_is_written_with_every_frame_and_bit(cli, dtype):
    pages = np.stack([noise(9, 12, 4, dtype)] * 3)
    pages[2, 3:5, 4:9] = 0
    tifffile.imwrite("in.tif", pages, photometric="rgb", extrasamples=["unassalpha"])
    cli("in.tif out.png")
    np.testing.assert_array_equal(imagecodecs.apng_decode(Path("out.png").read_bytes()), pages, strict=True)


@pytest.mark.parametrize("name", ["in.gif", "in.png", "in.tif"])
@pytest.mark.parametrize(
    ("choice", "levels"), [("0-1", [0, 1]), ("3,0", [3, 0]), ("-1", [3]), ("-1-1", [3, 2, 1]), ("2-99", [2, 3])]
)
def test_frames_are_chosen_as_in_imagemagick(cli, name, choice, levels):
    first, *others = (Image.new("RGB", (4, 4), (level, 0, 0)) for level in range(4))
    first.save(name, save_all=True, append_images=others)
    cli(f"{name}[{choice}] out.png")
    frames = ImageSequence.Iterator(Image.open(io.BytesIO(Path("out.png").read_bytes())))
    assert [frame.getpixel((0, 0))[0] for frame in frames] == levels
    assert "there is no frame 4; the last is 3" in cli(f"{name}[4] out.png", status=1)


@pytest.mark.parametrize("name", ["out.gif", "out.webp", "out.png"])
@pytest.mark.parametrize("kind", ["opaque rectangles", "black after a clear", "opaque"])
def test_frames_come_back_as_they_were_written(cli, name, kind):
    pages = np.zeros((3, 16, 16, 4), np.uint8)
    pages[1:, ..., 3] = 255 * (kind != "opaque rectangles")
    pages[0, ..., 3] = 255 * (kind == "opaque")
    for index, page in enumerate(pages):
        page[4:10, 6:12] = (80 * index, 255, 0, 255)
    tifffile.imwrite("in.tif", pages, photometric="rgb", extrasamples=["unassalpha"])
    cli(f"in.tif -define webp:lossless=true {name}")
    np.testing.assert_array_equal(frames_from(cli, name), premultiplied(pages / 255))
    others = [
        frame.convert("RGBA") for frame in ImageSequence.Iterator(Image.open(io.BytesIO(Path(name).read_bytes())))
    ]
    np.testing.assert_array_equal(premultiplied(np.array(others) / 255), premultiplied(pages / 255))


def test_the_whole_frames_of_a_cut_png_can_be_chosen(cli):
    first, *others = (Image.fromarray(noise(16, 16, seed=seed)) for seed in range(6))
    first.save("in.png", save_all=True, append_images=others)
    Path("in.png").write_bytes(Path("in.png").read_bytes()[:3000])
    cli("in.png[1] out.tif")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), others[0])
