import copy
import ctypes
import gc
import io
import pickle
import weakref
from unittest import mock

import numpy as np
import pytest
from PIL import Image

import magickcl
from conftest import device_for
from magickcl import CLColorspace, CLConvolve, CLCrop, CLDepth, CLNegate, CLOverlay, CLResize
from magickcl.bridges import pillow
from tests.images import assert_close, fractions, noise
from tests.reference.convolution import convolve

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


def keyed(mode, key, *values):
    """A row of pixels, as read from a PNG with that transparent colour."""
    image, file = Image.new(mode, (len(values), 1)), io.BytesIO()
    if mode == "P":
        image.putpalette(np.repeat(range(256), 3).tolist())
    for x, value in enumerate(values):
        image.putpixel((x, 0), value)
    image.save(file, "PNG", transparency=key)
    return Image.open(file)


def test_white_that_is_transparent_stays_so():
    white = (255, 255, 255)
    result = CLResize((4, 4)).apply(keyed("RGB", white, *[white] * 8))
    assert (result.mode, result.getextrema()[3], result.info) == ("RGBA", (0, 0), {})


@pytest.mark.parametrize(
    ("mode", "key", "other", "shown"),
    [
        ("1", 0, 1, [255]),
        ("1", 1, 0, [0]),
        ("L", 9, 200, [200]),
        ("RGB", (9, 8, 7), (9, 8, 200), [9, 8, 200]),
        ("P", 9, 200, [200] * 3),
        ("I;16", 300, 200 * 257, [200]),
    ],
)
def test_a_colour_key_is_alpha_on_every_route(mode, key, other, shown):
    image, operation = keyed(mode, key, key, other, key), BOX | CLDepth(np.uint8)
    expected = [[[*shown, 85]] * 3]
    for result in (operation.apply(image), *operation.map([image]), operation.apply(magickcl.upload(image)).pillow()):
        assert np.asarray(result).tolist() == expected
        assert "transparency" not in result.info
    laid = CLOverlay(image).apply(np.full((1, 3, 3), 50, np.uint8))
    assert laid.tolist() == [[[50] * 3, np.broadcast_to(shown, 3).tolist(), [50] * 3]]
    assert (image.mode, "transparency" in image.info) == (mode, True)


@pytest.mark.parametrize("mode", ["I;16", "I;16B"])
def test_16_bit_grey_keeps_its_depth_and_its_key(mode):
    image = Image.frombytes(mode, (4, 1), np.array([300, 65235, 9, 300], ">u2" if "B" in mode else "<u2").tobytes())
    image.info["transparency"] = 300
    result = CLNegate(channel="rgb").apply(image)
    assert (result.mode, result.info) == (mode, {"transparency": 300})
    assert np.asarray(result).tolist() == [[300, 301, 65526, 300]]


@pytest.mark.parametrize(("mode", "key", "other"), [("L", 9, 200), ("RGB", (9, 8, 7), (1, 2, 3)), ("I;16", 300, 301)])
def test_pixels_that_only_move_keep_their_mode_and_key(mode, key, other):
    image, box = keyed(mode, key, other, key, other), (1, 0, 3, 1)
    assert CLCrop(box).apply(image) == image.crop(box)


@pytest.mark.parametrize(
    ("mode", "key"), [("L", (0, 0, 0)), ("L", 256), ("RGB", 0), ("RGB", b"\0"), ("RGBA", 0), ("F", 0)]
)
def test_a_key_that_does_not_fit_the_mode_is_dropped(mode, key):
    image = Image.new(mode, (3, 1))
    image.info["transparency"] = key
    result = BOX.apply(image)
    assert (result.mode, result.info) == (mode, {})


class ArrowArray(ctypes.Structure):
    """From Arrow's C data interface."""


ArrowArray._fields_ = [
    *((name, ctypes.c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
    ("buffers", ctypes.POINTER(ctypes.c_void_p)),
    ("children", ctypes.POINTER(ctypes.POINTER(ArrowArray))),
]


def arrow_bytes(capsule, count):
    array = ArrowArray.from_address(pillow._capsule_pointer(capsule, b"arrow_array"))
    return ctypes.string_at((array.children[0][0] if array.n_children else array).buffers[1], count)


@pytest.mark.parametrize("size", [(19, 5), (600, 500)])
@pytest.mark.parametrize("mode", ["L", "RGBA", "I;16", "F"])
def test_an_arrow_export_holds_the_pixels_and_outlives_the_result(mode, size):
    source = random_image(mode, size)
    for make in (source.filter, lambda one: one.apply(source), lambda one: one.apply(magickcl.upload(source)).pillow()):
        result = make(BOX)
        expected, (_, capsule) = result.tobytes(), result.__arrow_c_array__()
        del result
        make(SHIFT)  # which would take the memory if it were free
        assert arrow_bytes(capsule, len(expected)) == expected


@pytest.mark.parametrize("size", [(19, 5), (600, 500)])
@pytest.mark.parametrize("operation", [BOX, IDENTITY])
def test_a_result_is_an_ordinary_image(operation, size):
    source = random_image("RGB", size)
    result = source.filter(operation)
    plain = Image.frombytes("RGB", size, result.tobytes())
    source.paste("red", (0, 0, *size))
    source.filter(SHIFT)
    source.close()
    gc.collect()
    assert type(result) is Image.Image and not result.readonly
    assert type(result.getim()) is type(plain.getim())
    assert result == result.copy() == copy.deepcopy(result) == pickle.loads(pickle.dumps(result)) == plain
    for image in (result, plain):
        image.load()[0, 0] = (1, 2, 3)
        image.paste("blue", (2, 2, 9, 4))
        image.putalpha(7)
    assert result == plain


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


def test_pillow_never_holds_the_last_reference_to_a_result(monkeypatch):
    """Arrow may have it drop that in a thread without the GIL."""
    arrays, keep = [], pillow.keep_past_release
    monkeypatch.setattr(pillow, "keep_past_release", lambda array: arrays.append(weakref.ref(array)) or keep(array))
    gc.collect()
    held, dropped = (Image.new("RGB", (600, 500)).filter(magickcl.CLNegate()) for _ in range(2))
    del dropped
    assert arrays[1]() is not None
    gc.collect()
    assert [one() is None for one in arrays] == [False, True]
    assert held.getpixel((0, 0)) == (255, 255, 255)
