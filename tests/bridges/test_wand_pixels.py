"""Pixels in and out of Wand images, with NumPy standing in for the engine."""

import ctypes
import gc
import itertools
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import ImageCms
from wand.api import library
from wand.exceptions import WandException
from wand.image import Image
from wand.resource import limits

import magickcl
from magickcl.bridges import wand as bridge
from magickcl.bridges.wand import cache as wand_cache
from magickcl.bridges.wand import pixels as wand_pixels
from magickcl.bridges.wand import portable as wand_portable
from magickcl.spec import Rect
from tests.images import fractions
from tests.magick import HDRI, MAJOR, from_wand, to_wand

pytestmark = pytest.mark.wand

KINDS = [(1, None), (2, None), (3, None), (4, None), (4, "cmyk"), (5, "cmyk")]


def noise(channels=3, height=5, width=7, seed=0):
    """Values that every build stores exactly."""
    return np.random.default_rng(seed).integers(0, 256, (height, width, channels)) / 255


def assert_same(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-6)


def unpack(pixels, rect=None):
    rect = rect or pixels.spec.bounds
    raw = np.empty((rect.height, rect.width, len(pixels.layout)), pixels.spec.dtype)
    pixels.read(rect, raw)
    planes = dict(zip(pixels.layout, np.moveaxis(raw / pixels.spec.white, 2, 0), strict=True))
    if "o" in planes:
        planes["a"] = 1 - planes["o"]
    return np.dstack([planes[letter] for letter in pixels.spec.packed])


def pack(image, values, **changes):
    spec = bridge.describe(image)._replace(height=values.shape[0], width=values.shape[1], **changes)
    planes = {"a": np.ones(values.shape[:2])} | dict(zip(spec.packed, np.moveaxis(values, 2, 0), strict=True))
    planes["o"] = 1 - planes["a"]
    raw = np.dstack([planes[letter] for letter in bridge.layout_for(image, spec)]) * spec.white
    return (raw if HDRI else raw.round()).astype(spec.dtype), spec


def put(image, values, **changes):
    bridge.write(image, *pack(image, values, **changes))


def address(image):
    return bridge.read(image).array.ctypes.data


@contextmanager
def limited(**values):
    before = {name: limits[name] for name in values}
    try:
        limits.update(values)
        yield
    finally:
        limits.update(before)


@pytest.fixture(params=["memory", "disk", "portable"])
def route(request, monkeypatch):
    monkeypatch.setattr(wand_portable, "STRIP_PIXELS", 16)
    if request.param == "portable":
        monkeypatch.setattr(wand_cache, "layout_verified", lambda colours, alpha: False)
    with limited(**({"memory": 0, "map": 0} if request.param == "disk" else {})):
        yield request.param


@pytest.mark.parametrize(("channels", "colorspace"), KINDS)
def test_read_gives_the_pixels(route, channels, colorspace):
    values = noise(channels)
    pixels = bridge.read(to_wand(values, colorspace))
    assert (pixels.array is not None) == (route == "memory")
    assert pixels.spec.space == ("CMYK" if colorspace else "sRGB")
    assert_same(unpack(pixels), values)
    assert_same(unpack(pixels, Rect(2, 1, 5, 4)), values[1:, 2:])


@pytest.mark.parametrize(("old", "new"), list(itertools.product(KINDS, KINDS)))
@pytest.mark.parametrize("size", [(5, 7), (9, 3), (1, 1)])
def test_write_changes_any_format_into_any_other(route, old, new, size):
    image = to_wand(noise(old[0]), old[1])
    values = noise(new[0], *size, seed=1)
    colours = 4 if new[1] else 1 if new[0] < 3 else 3
    put(image, values, colours=colours, alpha=new[0] > colours, space=None)
    assert_same(from_wand(image), values)
    assert_same(unpack(bridge.read(image)), values)


@pytest.mark.parametrize("space", ["linear", "HSV", "HSL", "XYZ", "Lab", "YUV", "YCbCr", "HWB"])
def test_space_is_labelled_without_conversion(space):
    image = to_wand(noise())
    put(image, noise(seed=1), space=space)
    assert image.colorspace == ("rgb" if space == "linear" else space.lower())
    assert bridge.read(image).spec.space == space
    assert_same(from_wand(image), noise(seed=1))


def test_linear_grey_is_one_colour():
    image = to_wand(noise())
    put(image, noise(1), space="linear", colours=1)
    assert bridge.describe(image).space == "linear"
    assert_same(from_wand(image), noise(1))


def test_full_depth_survives_a_round_trip(route):
    values = np.array([[1 / 65535, 256 / 65535, 1, *([-0.25, 4.0] if HDRI else [])]])[..., None]
    image = to_wand(values)
    before = from_wand(image)
    put(image, unpack(bridge.read(image)))
    np.testing.assert_array_equal(from_wand(image), before)
    assert_same(before, values)


def test_read_neither_copies_nor_unshares():
    image = to_wand(noise())
    image.dirty = False
    assert address(image) == address(image.clone())
    assert not bridge.read(image).array.flags.writeable
    assert not image.dirty


def test_a_view_outlives_changes_to_the_image_and_its_closing():
    image = to_wand(noise(3, 300, 300))
    with bridge.read(image) as pixels:
        view = pixels.array[10:]
    before = view.copy()
    put(image, noise(3, 300, 300, seed=1))
    image.negate()
    image.close()
    gc.collect()
    np.testing.assert_array_equal(view, before)
    with pytest.raises(ValueError, match="closed"):
        unpack(pixels)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_an_unshared_frame_is_overwritten_where_it_lies(channels):
    image = to_wand(noise(channels))
    with bridge.read(image) as pixels:
        before = pixels.array.ctypes.data
    for seed in (1, 2):
        put(image, noise(channels, seed=seed))
        assert address(image) == before


@pytest.mark.parametrize("hint_is_wrong", [False, True])
def test_clones_are_unaffected(route, monkeypatch, hint_is_wrong):
    if hint_is_wrong:
        monkeypatch.setattr(wand_cache, "unshared", lambda image: True)
    image = to_wand(noise(3, 700, 900) if route == "memory" else noise())
    before, clone = from_wand(image), image.clone()
    put(image, 1 - before)
    assert_same(from_wand(image), 1 - before)
    assert_same(from_wand(clone), before)


def test_a_persistent_cache_file_is_not_written_to(tmp_path):
    path = str(tmp_path / "image.mpc")
    to_wand(noise()).save(filename=path)
    image = Image(filename=path)
    put(image, 1 - unpack(bridge.read(image)))
    assert_same(from_wand(image), 1 - noise())
    assert_same(from_wand(Image(filename=path)), noise())


def test_threads_read_one_snapshot_at_once(route):
    values = noise(4, 40, 40)
    pixels = bridge.read(to_wand(values))
    rects = [Rect(i % 9, i % 7, 30, 30) for i in range(48)]
    with ThreadPoolExecutor(8) as pool:
        for rect, found in zip(rects, pool.map(lambda rect: unpack(pixels, rect), rects), strict=True):
            assert_same(found, rect.of(values))


def three_frames():
    image = to_wand(noise(seed=0))
    image.sequence.extend([to_wand(noise(seed=seed)) for seed in (1, 2)])
    return image


@pytest.mark.parametrize("index", [0, 1, 2])
@pytest.mark.parametrize("size", [(5, 7), (3, 4)])
def test_everything_but_the_pixels_survives(index, size):
    image = three_frames()
    image.iterator_set(index)
    image.profiles["notes"] = b"profile"
    image.metadata["comment"] = "property"
    image.artifacts["convolve:bias"] = "5%"
    image.delay, image.page, image.virtual_pixel, image.depth = 17, (30, 20, 3, 4), "mirror", 8
    values = noise(3, *size, seed=9)
    wrapped = bridge.wrap(image, *pack(image, values))
    assert_same(from_wand(image), noise(seed=index))
    put(image, values)
    for result in (image, wrapped):
        assert result.iterator_get() == index
        assert (result.profiles["notes"], result.metadata["comment"]) == (b"profile", "property")
        assert (result.delay, result.depth) == (17, 8)
        assert result.page == ((30, 20, 3, 4) if size == (5, 7) else (0, 0, 0, 0))
        assert (result.artifacts["convolve:bias"], result.virtual_pixel) == ("5%", "mirror")
        assert len(result.sequence) == 3
        for i, frame in enumerate(result.sequence):
            assert_same(from_wand(frame), values if i == index else noise(seed=i))


def test_a_sequence_frame_is_written_back():
    image = three_frames()
    with image.sequence[1] as frame:
        assert_same(from_wand(bridge.wrap(frame, *pack(frame, noise(seed=8)))), noise(seed=8))
        put(frame, 1 - unpack(bridge.read(frame)))
    assert_same(from_wand(image.sequence[1]), 1 - noise(seed=1))


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(
    ("kind", "channels", "format"),
    [
        ("palette", 3, "gif"),
        ("palette", 3, "png"),
        ("grayscale", 1, "png"),
        ("bilevel", 1, "png"),
        ("bilevel", 1, "tiff"),
        ("truecolor", 3, "png"),
    ],
)
def test_remembered_facts_end_as_after_imagemagicks_own_filter(kind, channels, format, shared):
    source = to_wand(noise(channels, 24, 24))
    source.type = kind
    blob = source.make_blob(format)
    ours, theirs = Image(blob=blob), Image(blob=blob)
    assert_same(unpack(bridge.read(ours)), from_wand(theirs))
    signature, clone = ours.signature, ours.clone() if shared else None
    theirs.gaussian_blur(1, 1)
    put(ours, from_wand(theirs))
    assert (ours.type, ours.depth, ours.colorspace) == (theirs.type, theirs.depth, theirs.colorspace)
    assert ours.signature != signature
    assert not shared or clone.signature == signature
    assert wand_pixels.storage_class(ours) == 1
    assert_same(*(from_wand(Image(blob=image.make_blob("png"))) for image in (ours, theirs)))


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("channels", [1, 2])
def test_a_grey_image_keeps_its_type_and_colour_profile(channels, shared):
    image = to_wand(noise(channels + 2))
    image.transform_colorspace("gray")
    image.profiles["icc"] = profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    before = image.type, image.colorspace, profile
    clone = image.clone() if shared else None
    put(image, noise(channels, seed=1))
    assert (image.type, image.colorspace, image.profiles["icc"]) == before
    assert_same(from_wand(image), noise(channels, seed=1))
    assert not shared or clone.type == image.type


def test_grey_written_over_a_bilevel_image_is_saved_as_grey():
    image = to_wand(noise(1))
    image.type = "bilevel"
    put(image, noise(1))
    assert image.type != "bilevel"
    assert_same(from_wand(Image(blob=image.make_blob("png"))), noise(1))


def test_colour_written_over_grey_pixels_is_saved_as_colour():
    image = to_wand(noise(1))
    image.type = "grayscale"
    image.colorspace = "srgb"
    put(image, noise())
    assert_same(from_wand(Image(blob=image.make_blob("png"))), noise())


def test_a_cache_that_lags_behind_its_image_is_read_and_written():
    image = to_wand(noise(4))
    library.MagickSetImageMatte(image.wand, False)
    assert_same(unpack(bridge.read(image)), noise(4)[..., :3])
    put(image, noise(seed=1))
    assert_same(from_wand(image), noise(seed=1))


@pytest.mark.parametrize("wrong", ["gbro", "gbra", "rgbax"])
def test_an_unexpected_layout_is_noticed(monkeypatch, wrong):
    assert wand_cache.layout_verified(3, True)
    for module in (wand_cache, wand_pixels):
        monkeypatch.setattr(module, "cache_layout", lambda spec: wrong)
    assert not wand_cache.layout_verified.__wrapped__(3, True)
    if len(wrong) == 4:  # the check of each image finds this too
        assert_same(unpack(bridge.read(to_wand(noise(4)))), noise(4))


def test_a_masked_image_is_read_but_not_written(route):
    image, mask = to_wand(noise()), to_wand(noise(1).round())
    arguments = pack(image, noise(seed=1))
    if MAJOR >= 7:
        image.write_mask(mask)
    else:
        set_mask = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 2)(("MagickSetImageClipMask", library))
        set_mask(image.wand, mask.wand)
    assert_same(unpack(bridge.read(image)), noise())
    with pytest.raises(bridge.NotAccelerated, match="mask"):
        bridge.write(image, *arguments)
    assert_same(from_wand(image), noise())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"space": "LabD50"}, "no LabD50"),
        ({"space": "CMYK"}, "no CMYK"),
        ({"white": 1.0}, "white"),
        ({"premultiplied": True}, "premultiplied"),
        ({"width": 0}, "0×5"),
        ({"width": 8}, "shape"),
    ],
)
def test_a_result_that_does_not_fit_is_refused(changes, message):
    image = to_wand(noise())
    array, spec = pack(image, noise(seed=1))
    with pytest.raises(ValueError, match=message):
        bridge.write(image, array, spec._replace(**changes))
    assert_same(from_wand(image), noise())


def test_running_out_of_cache_leaves_the_image_as_it_was():
    image = to_wand(noise())
    arguments = pack(image, noise(3, 200, 200))
    with limited(memory=10_000, map=0, disk=0), pytest.raises(WandException):
        bridge.write(image, *arguments)
    assert_same(from_wand(image), noise())


def test_a_pinged_image_is_refused():
    with pytest.raises(ValueError, match="ping"):
        bridge.read(Image.ping(blob=to_wand(noise()).make_blob("png")))


def interrupt_at(step):
    """A trace function that raises at the given line of those that the bridge runs."""
    lines = itertools.count()

    def trace(frame, event, argument):
        if "bridges" not in frame.f_code.co_filename or frame.f_code.co_name == "__del__":
            return None
        if event == "line" and next(lines) == step:
            raise KeyboardInterrupt
        return trace

    return trace


@pytest.mark.parametrize("shared", [False, True])
def test_ctrl_c_at_any_line_leaves_old_or_new_pixels(shared):
    old, new, tracer = noise(), noise(seed=1), sys.gettrace()
    put(to_wand(old), new)
    for step in itertools.count():
        image = to_wand(old)
        clone = image.clone() if shared else None
        arguments, image.dirty = pack(image, new), False
        sys.settrace(interrupt_at(step))
        try:
            bridge.write(image, *arguments)
            break
        except KeyboardInterrupt:
            found = from_wand(image)
            assert np.allclose(found, old) or (np.allclose(found, new) and image.dirty)
        finally:
            sys.settrace(tracer)
    assert step > 20
    assert_same(from_wand(image), new)
    assert not shared or np.allclose(from_wand(clone), old)


def test_an_upload_has_the_scale_of_an_array():
    array = noise(3, 9, 11)
    with to_wand(array) as image:
        uploaded = magickcl.upload(image).numpy()
    np.testing.assert_allclose(fractions(uploaded), array, atol=1e-6)
