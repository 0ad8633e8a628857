"""Wand's exact geometry against ImageMagick's own: pixels, page and settings."""

import inspect

import numpy as np
import pytest
from wand.color import Color
from wand.image import GRAVITY_TYPES, ORIENTATION_TYPES, Image

import magickcl.wand as ours
from magickcl import CLAutoOrient
from tests.images import noise
from tests.magick import MAJOR, to_wand
from tests.wand.test_sizing import assert_alike, sample

pytestmark = pytest.mark.wand

CALLS = [
    *((name, ()) for name in ("flip", "flop", "transpose", "transverse", "auto_orient", "trim")),
    ("roll", (50, -3)),
    ("extent", (50, 11, -4, 3)),
    ("border", ("#38c", 3, 2)),
    ("shave", (3, 2)),
    ("sample", (74, 9)),
    ("scale", (20, 31)),
    ("thumbnail", (6, 4)),
]


def compare(name, image, *arguments, **options):
    with image.clone() as found, image.clone() as expected:
        assert getattr(ours, name)(found, *arguments, **options) is True
        getattr(expected, name)(*arguments, **options)
        # Without HDRI, ImageMagick rounds, and between passes too.
        assert_alike(found, expected, {"scale": 1, "thumbnail": 2, "extent": 1, "border": 1}.get(name, 0))
        for setting in "orientation", "border_color", "fuzz", "depth":
            assert getattr(found, setting) == getattr(expected, setting), setting
        assert dict(found.metadata).keys() == dict(expected.metadata).keys()


@pytest.mark.parametrize(("name", "arguments"), CALLS)
def test_methods(name, arguments):
    found, expected = (
        [(one.name, one.default) for one in inspect.signature(getattr(owner, name)).parameters.values()][1:]
        for owner in (ours, Image)
    )
    assert found == expected
    if name == "thumbnail" and MAJOR < 7:
        with pytest.raises(ours.NotAccelerated):
            ours.thumbnail(sample(), *arguments)
        return
    for page in (0, 0, 0, 0), (37, 23, 0, 0), (90, 70, 11, 5):
        image = sample()
        image.page = page
        compare(name, image, *arguments)


@pytest.mark.parametrize("orientation", ORIENTATION_TYPES)
def test_auto_orient(orientation):
    image = sample()
    image.orientation, image.page = orientation, (90, 70, 11, 5)
    compare("auto_orient", image)
    result = CLAutoOrient().apply(image)
    image.auto_orient()
    assert (result.orientation, result.signature) == ("top_left", image.signature)


@pytest.mark.parametrize("gravity", GRAVITY_TYPES)
def test_gravity(gravity):
    compare("extent", sample(), 50, 10, 1, 2, gravity)


@pytest.mark.parametrize(
    ("channels", "colour"), [(4, "white"), (4, "#f008"), (3, "none"), (1, "red" if MAJOR >= 7 else "gray20")]
)
def test_colours_and_alpha(channels, colour):
    image = sample(channels)
    image.background_color = Color(colour)
    compare("extent", image, 50, 30, -3, -2)
    compare("border", image, colour, 3, 2)


@pytest.mark.parametrize("fuzz", [0, 2000, 6000, 9000, 12000, 15000, 20000])
def test_trim(fuzz):
    """The image fades in from its sides."""
    fade = np.outer(np.hanning(23), np.hanning(37))[..., None]
    image = to_wand(fade * (0.5 + noise(23, 37, 3, np.float64) / 2))
    image.page = (90, 70, 11, 5)
    compare("trim", image, fuzz=fuzz)
    compare("trim", image, "#111", fuzz, reset_coords=True)


@pytest.mark.skipif(MAJOR < 7, reason="version 6 leaves paths as they are")
def test_a_clipping_path_is_left_to_imagemagick():
    image = sample()
    image.profiles["8bim"] = b"8BIM\x07\xd0\0\0\0\0\0\x1a" + bytes(26)
    with pytest.raises(ours.NotAccelerated, match="clipping path"):
        ours.flip(image)


def test_what_is_left_to_imagemagick():
    flat = to_wand(np.zeros((5, 5, 3)))
    for call in (
        lambda: ours.trim(flat),
        lambda: ours.trim(sample(), percent_background=0.5),
        lambda: ours.shave(flat, 3, 0),
        lambda: ours.border(sample(4, "cmyk"), "red", 1, 1),
    ):
        with pytest.raises(ours.NotAccelerated):
            call()
