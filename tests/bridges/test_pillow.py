import gc
import io
import pickle
from unittest import mock

import numpy as np
import pytest
from PIL import Image

import magickcl
from conftest import device_for
from magickcl import CLColorspace, CLConvolve, CLCrop
from magickcl.bridges import pillow
from tests.images import assert_close, fractions, noise
from tests.reference.convolution import convolve

pytestmark = pytest.mark.bridge

BOX = CLConvolve([[1, 1, 1]])
IDENTITY = CLConvolve([[0, 1, 0]])
SHIFT = CLConvolve([[0, 0, 1]], edge="tile", matte=False)
PLAIN_MODES = [mode for mode in Image.MODES if mode not in ("1", "P", "PA") and not mode.startswith("BGR")]


def random_image(mode, size=(19, 5)):
    if mode == "F":
        return Image.fromarray(noise(*size[::-1], 1, np.float32)[..., 0] - 0.5)
    length = len(Image.new(mode, size).tobytes())
    return Image.frombytes(mode, size, np.random.default_rng(1).bytes(length))


@pytest.mark.parametrize("mode", PLAIN_MODES)
def test_every_mode_goes_out_and_comes_back(mode):
    image = random_image(mode)
    assert image.filter(IDENTITY).tobytes() == image.tobytes()
    shifted = SHIFT.apply(image)
    assert shifted.mode == mode
    bands = slice(0, 3) if mode == "RGBX" else slice(None)
    found, given = (np.frombuffer(one.tobytes(), np.uint8).reshape(5, 19, -1)[..., bands] for one in (shifted, image))
    assert (found == np.roll(given, -1, axis=1)).all()


def test_big_endian_samples_are_filtered_as_numbers():
    image = Image.frombytes("I;16B", (3, 1), np.array([0, 768, 0], ">u2").tobytes())
    assert np.frombuffer(image.filter(BOX).tobytes(), ">u2").tolist() == [256] * 3


def test_black_in_cmyk_is_not_alpha():
    image = random_image("CMYK")
    assert_close(image.filter(BOX), convolve(fractions(image), [[1, 1, 1]], matte=False))


def test_premultiplied_pixels_are_not_weighted_twice():
    image = random_image("RGBA").convert("RGBa")
    assert_close(image.filter(BOX), convolve(fractions(image), [[1, 1, 1]], matte=False))


def test_bilevel_becomes_grey():
    image = Image.new("1", (3, 1))
    image.putpixel((1, 0), 1)
    assert np.asarray(image.filter(BOX)).tolist() == np.asarray(BOX.apply(image)).tolist() == [[85] * 3]


def test_a_palette_is_looked_up_first():
    image = Image.frombytes("P", (3, 1), bytes([7, 200, 7]))
    image.putpalette([0] * 600 + [255] * 3)
    assert np.asarray(BOX.apply(image)).tolist() == [[[85] * 3] * 3]
    image.info["transparency"] = 7
    saved = io.BytesIO()
    BOX.apply(image).save(saved, "PNG")
    assert np.asarray(Image.open(saved)).tolist() == [[[255, 255, 255, 85]] * 3]
    for refused in (image, image.convert("PA")):
        with pytest.raises(ValueError, match="apply"):
            refused.filter(BOX)


def test_an_image_in_several_blocks(schedule):
    image = random_image("RGB", (2049, 2049))
    assert image.filter(IDENTITY).tobytes() == image.tobytes()
    assert (np.asarray(image.filter(SHIFT)) == np.roll(image, -1, axis=1)).all()
    box = (1001, 2000, 1500, 2049)
    assert image.filter(CLCrop(box)).tobytes() == image.crop(box).tobytes()


def test_info_survives_while_it_is_true():
    image = random_image("RGB")
    image.info.update(icc_profile=b"profile", dpi=(300, 300), exif=b"Exif")
    assert BOX.apply(image).info == image.info
    assert CLColorspace("gray").apply(image).info == {"dpi": (300, 300), "exif": b"Exif"}


def test_a_result_is_an_ordinary_image():
    source = random_image("RGB", (600, 500))
    result = source.filter(BOX)
    expected = result.tobytes()
    gc.collect()
    source.filter(SHIFT)
    assert pickle.loads(pickle.dumps(result)).tobytes() == expected
    result.putpixel((0, 0), (1, 2, 3))
    assert result.getpixel((0, 0)) == (1, 2, 3)


def test_an_unknown_layout_is_refused(monkeypatch):
    monkeypatch.setitem(pillow.MODES, "YCbCr", pillow._mode("bgrx", "YCbCr"))
    pillow._check_layout.cache_clear()
    pillow._describe.cache_clear()
    with pytest.raises(RuntimeError, match="stores mode YCbCr"):
        random_image("YCbCr").filter(BOX)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "I;16", "I;16B", "F"])
def test_large_images_are_read_where_they_lie_or_else_copied(mode, monkeypatch):
    image = random_image(mode, (701, 403))
    assert (pillow.read(image).array is None) == (mode == "I;16B")
    direct = image.filter(BOX)
    again = direct.filter(BOX).tobytes()
    monkeypatch.setattr(pillow, "_rows_can_be_found", lambda: False)
    assert image.filter(BOX).tobytes() == direct.tobytes()
    assert direct.filter(BOX).tobytes() == again


def test_padded_rows_and_small_blocks_are_read_rightly():
    pixels, usual = noise(1500, 1001), (Image.core.get_alignment(), Image.core.get_block_size())
    Image.core.set_alignment(128)
    Image.core.set_block_size(3 << 20)
    try:
        image = Image.fromarray(pixels)
    finally:
        Image.core.set_alignment(usual[0])
        Image.core.set_block_size(usual[1])
    chain = CLCrop((3, 0, 1001, 1500)) | CLConvolve([[1], [2], [3]])
    assert (np.asarray(image.filter(chain)) == chain.apply(pixels)).all()


def test_an_unknown_structure_is_not_read(monkeypatch):
    monkeypatch.setattr(pillow, "_STRUCTURES", dict.fromkeys(pillow._STRUCTURES, (0, 0)))
    assert not pillow._rows_can_be_found.__wrapped__()
    monkeypatch.setattr(pillow, "_STRUCTURES", {})
    assert not pillow._rows_can_be_found.__wrapped__()


def test_a_cpu_copies_only_the_rows_around_a_blocks_end():
    pixels, usual = noise(1500, 1001), Image.core.get_block_size()
    Image.core.set_block_size(3 << 20)
    try:
        image = Image.fromarray(pixels)
    finally:
        Image.core.set_block_size(usual)
    operation, copied, read = CLConvolve([[1], [2], [3]]), [], pillow.CorePixels.read
    with (
        magickcl.use(device_for("strips")),
        mock.patch.object(pillow.CorePixels, "read", lambda *given: (copied.append(given[1].height), read(*given))),
    ):
        assert (np.asarray(image.filter(operation)) == operation.apply(pixels)).all()
    assert sum(copied) < 40
