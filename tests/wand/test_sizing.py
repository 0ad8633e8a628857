"""Wand's crop and resize against ImageMagick's own."""

import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wand.image import FILTER_TYPES, GRAVITY_TYPES, Image

from magickcl.methods.resample.weights import FILTERS
from magickcl.wand import NotAccelerated, crop, resize
from tests.images import noise
from tests.magick import from_wand, to_wand
from tests.reference.resize import weighted

pytestmark = pytest.mark.wand


def sample(channels=3, colorspace=None, size=(37, 23)):
    """Of low contrast, because ImageMagick without HDRI clamps overshoot between its two passes."""
    return to_wand(0.35 + 0.3 * noise(size[1], size[0], channels, np.float64), colorspace)


def assert_alike(ours, theirs, quanta=0):
    assert ours.iterator_length() == theirs.iterator_length()
    for index in range(theirs.iterator_length()):
        ours.iterator_set(index)
        theirs.iterator_set(index)
        for name in ("size", "page", "colorspace", "alpha_channel", "delay", "dispose"):
            assert getattr(ours, name) == getattr(theirs, name), name
        found, expected = (weighted(from_wand(one), one.alpha_channel) for one in (ours, theirs))
        np.testing.assert_allclose(found, expected, rtol=0, atol=quanta / 65535)


def compare(function, image, *arguments, **options):
    with image.clone() as ours, image.clone() as theirs:
        assert function(ours, *arguments, **options) is True
        getattr(theirs, function.__name__)(*arguments, **options)
        # Without HDRI, ImageMagick rounds between its passes too.
        assert_alike(ours, theirs, 2 if function is resize else 0)


@pytest.mark.parametrize("function", [crop, resize])
def test_signatures(function):
    ours, theirs = (
        [(one.name, one.default) for one in inspect.signature(each).parameters.values()][1:]
        for each in (function, getattr(Image, function.__name__))
    )
    assert ours == theirs


@pytest.mark.parametrize("filter", [name for name in FILTER_TYPES if name in (*FILTERS, "undefined")])
def test_filters(filter):
    for size in [(11, 7), (80, 51), (37, 23), (74, 4)]:
        compare(resize, sample(), *size, filter)


@given(st.tuples(*[st.integers(1, 60)] * 4), st.sampled_from(["point", "box", "triangle"]))
def test_ties_fall_the_same_way(sizes, filter):
    compare(resize, sample(size=sizes[:2]), *sizes[2:], filter)


@pytest.mark.parametrize(("channels", "colorspace"), [(1, None), (2, None), (4, None), (4, "cmyk")])
def test_kinds_of_image(channels, colorspace):
    compare(resize, sample(channels, colorspace), 20, 9)
    compare(crop, sample(channels, colorspace), 3, 4, 20, 9)


def test_alpha_weights_colour():
    compare(resize, to_wand(noise(23, 37, 4)), 20, 9, "triangle")


@pytest.mark.parametrize(
    "options", [{"width": 9}, {"height": 50}, {"width": 9, "filter": 3}, {"width": 9, "blur": 1.7}, {"blur": 0.8}]
)
def test_resize_arguments(options):
    compare(resize, sample(), **options)


def test_a_palette_gets_mitchell():
    image = sample()
    image.quantize(16)
    compare(resize, image, 12, 9)


@pytest.mark.parametrize("page", [(0, 0, 0, 0), (100, 80, 5, 3), (50, 50, -7, -2), (0, 0, 4, 2)])
def test_pages(page):
    image = sample()
    image.page = page
    compare(resize, image, 20, 31)
    compare(resize, image, 20, 99)
    for reset_coords in (True, False):
        compare(crop, image, 2, 1, 20, 15, reset_coords=reset_coords)
        compare(crop, image, 9, 8, width=70, height=70, reset_coords=reset_coords)


@pytest.mark.parametrize("gravity", GRAVITY_TYPES)
def test_gravity(gravity):
    compare(crop, sample(), width=10, height=8, gravity=gravity)
    compare(crop, sample(), 2, 1, width=11, height=9, gravity=gravity, reset_coords=False)
    compare(crop, sample(), width=50, height=9, gravity=gravity, reset_coords=False)


@pytest.mark.parametrize("box", [(), (5,), (-9, -8), (1, 2, -3, -4), (None, None, 9, 9)])
def test_crop_arguments(box):
    compare(crop, sample(), *box)


def animation():
    with Image() as frames:
        for number, size in enumerate([(37, 23), (9, 8), (12, 5)]):
            frame = sample(size=size)
            frame.page, frame.delay = (37, 23, 3 * number, 2 * number), 10 + number
            frames.image_add(frame)
        return Image(blob=frames.make_blob("gif"))


def test_animations():
    assert animation().animation
    compare(resize, animation(), 20, 11)
    compare(crop, animation(), 2, 3, 30, 20)
    compare(crop, animation(), 2, 3, 30, 20, reset_coords=False)


def test_other_sequences_change_one_frame():
    image = sample()
    image.image_add(sample(size=(9, 8)))
    compare(resize, image, 5, 4)
    compare(crop, image, 1, 1, 5, 4)


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (crop, {"left": 2, "top": 2, "right": 60, "bottom": 60}),
        (crop, {"right": 5, "width": 5}),
        (crop, {"bottom": 5, "height": 5}),
        (crop, {"left": 1.5}),
        (crop, {"left": 9, "right": 9}),
        (crop, {"width": 2.5}),
        (crop, {"width": 5, "gravity": "up"}),
        (resize, {"width": 0}),
        (resize, {"width": 2.0}),
        (resize, {"filter": "bicubic"}),
        (resize, {"filter": 99}),
        (resize, {"filter": None}),
        (resize, {"blur": "1"}),
    ],
)
def test_raises_what_wand_raises(function, options):
    image = sample()
    with pytest.raises((TypeError, ValueError)) as theirs:
        getattr(image, function.__name__)(**options)
    with pytest.raises(theirs.type) as ours:
        function(image, **options)
    assert ours.type is theirs.type
    assert_alike(image, sample())


def test_what_is_not_accelerated_changes_nothing():
    image = sample()
    with pytest.raises(NotAccelerated, match="jinc"):
        resize(image, 5, 5, "jinc")
    with pytest.raises(NotAccelerated, match="outside"):
        crop(image, 37, 0, width=4)
    image.artifacts["filter:lobes"] = "2"
    with pytest.raises(NotAccelerated, match="lobes"):
        resize(image, 5, 5)
    assert_alike(image, sample())
