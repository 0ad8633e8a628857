import inspect

import numpy as np
import pytest
from wand.image import GRAVITY_TYPES, Image

import magickcl.wand
from magickcl import CLOverlay
from magickcl.wand import NotAccelerated, composite, composite_channel, watermark
from tests.images import fractions, noise
from tests.magick import HDRI, MAJOR, from_wand, to_wand
from tests.reference.overlay import OPERATORS, overlay, visible

pytestmark = pytest.mark.wand

BASE, TOP = noise(21, 45, 4, np.uint16, 1), noise(10, 19, 4, np.uint16, 2)
# Version 7 computes these by the W3C's formulas at every alpha; the others only on opaque pixels.
SOUND_IN_7 = [
    "clear",
    "src",
    "copy",
    "dst",
    "over",
    "dst_over",
    "dst_in",
    "dst_out",
    "overlay",
    "hard_light",
    "color_dodge",
    "color_burn",
]


def assert_alike(found, expected, quanta=1.5):
    assert found.shape == expected.shape
    np.testing.assert_allclose(visible(found), visible(expected), rtol=0, atol=quanta / 65535)


def assert_as_wand(name, base, *arguments, gravity="forget", **options):
    with to_wand(base) as ours, to_wand(base) as theirs:
        ours.gravity = theirs.gravity = gravity
        returned = getattr(magickcl.wand, name)(ours, *arguments, **options)
        assert returned == getattr(theirs, name)(*arguments, **options)
        assert_alike(from_wand(ours), from_wand(theirs))


@pytest.mark.parametrize("function", [composite, composite_channel, watermark])
def test_signatures(function):
    ours, theirs = (inspect.signature(one).parameters.values() for one in (function, getattr(Image, function.__name__)))
    assert [(one.name, one.default) for one in ours] == [(one.name, one.default) for one in theirs]


@pytest.mark.parametrize("operator", [name for name in OPERATORS if MAJOR < 7 or name != "soft_light"])
def test_imagemagick_agrees_with_the_reference(operator):
    base, top = BASE[:10, :19].copy(), TOP.copy()
    if MAJOR >= 7 and operator not in SOUND_IN_7:
        base[..., 3] = top[..., 3] = 65535
    if MAJOR >= 7 and operator == "difference":  # which subtracts the alphas too
        base = base[..., :3]
    with to_wand(base) as image:
        image.composite(to_wand(top), operator=operator)
        expected = np.clip(overlay(fractions(base), fractions(top), operator=operator), 0, 1)
        assert_alike(from_wand(image), expected[..., : base.shape[2]])


@pytest.mark.parametrize("operator", ["over", "hard_light", "dst_in", "copy"])
def test_operators(operator):
    # Version 7 darkens translucent pixels when a copy overhangs.
    other = TOP[..., :3] if MAJOR >= 7 and operator == "copy" else TOP
    for left, top in ((3, 4), (-5, -2), (40, 15), (45, 0)):
        assert_as_wand("composite", BASE, to_wand(other), left, top, operator)


@pytest.mark.parametrize("operator", ["minus_src", "divide_src", "divide_dst"])
def test_arithmetic(operator):
    base, top = BASE.copy(), TOP.copy()
    base[::3, :, 0] = top[:, ::3, 0] = 0
    if MAJOR >= 7 and operator != "minus_src":  # whose quotients follow no formula for translucent pixels
        base[..., 3] = top[..., 3] = 65535
    assert_as_wand("composite", base, to_wand(top), 3, 4, operator)


@pytest.mark.parametrize("operator", ["dissolve", "blend"])
@pytest.mark.parametrize("arguments", [None, "30", "100", "130%", "30x60", "80,90"])
def test_arguments(operator, arguments):
    assert_as_wand("composite", BASE, to_wand(TOP), 3, 4, operator, arguments)
    # Where a negative weight takes alpha below zero, ImageMagick divides by almost nothing.
    top = TOP[..., :3] if arguments == "130%" else TOP
    assert_as_wand("composite_channel", BASE[..., :3], "default_channels", to_wand(top), operator, 3, 4, arguments)


def test_arguments_stay_for_later_calls():
    with to_wand(BASE) as ours, to_wand(BASE) as theirs:
        for arguments in ("40x80", None):
            composite(ours, to_wand(TOP), 3, 4, "dissolve", arguments)
            theirs.composite(to_wand(TOP), 3, 4, "dissolve", arguments)
        assert_alike(from_wand(ours), from_wand(theirs), quanta=3)


def test_copying_alpha_adds_it():
    operator = "copy_alpha" if MAJOR >= 7 else "copy_opacity"
    assert_as_wand("composite", BASE, to_wand(TOP), 3, 4, operator)
    assert_as_wand("composite_channel", BASE[..., :3], "alpha", to_wand(TOP[..., :3]), operator, 3, 4)


@pytest.mark.parametrize("operator", ["multiply", "src"])
def test_an_image_gains_no_alpha(operator):
    assert_as_wand("composite", BASE[..., :3], to_wand(TOP[..., :3]), 3, 4, operator)


@pytest.mark.parametrize("gravity", GRAVITY_TYPES)
def test_gravity(gravity):
    assert_as_wand("composite", BASE, to_wand(TOP), 2, -1, "over", None, gravity)
    assert_as_wand("composite", BASE, to_wand(TOP), gravity=gravity)
    assert_as_wand("composite_channel", BASE, "default_channels", to_wand(TOP), "over", 2, 1, None, gravity)
    assert_as_wand("composite_channel", BASE, "all_channels", to_wand(TOP), "over", gravity=gravity)


def test_only_the_named_channel_changes():
    assert_as_wand("composite_channel", BASE[..., :3], "green", to_wand(TOP[..., :3]), "multiply", 3, 4)
    with to_wand(BASE) as image:
        before = from_wand(image)
        composite_channel(image, "red", to_wand(TOP), "over")
        np.testing.assert_array_equal(from_wand(image)[..., 1:], before[..., 1:])
        assert (from_wand(image)[..., 0] != before[..., 0]).any()


@pytest.mark.parametrize("transparency", [0, 0.2, 1])
def test_watermark(transparency):
    assert_as_wand("watermark", BASE[..., :3], to_wand(TOP), transparency, 3, -2, gravity="south_east")


def test_beyond_white():
    base, top = fractions(BASE), fractions(TOP)
    base[..., :3], top[..., :3] = base[..., :3] * 3 - 1, top[..., :3] * 3 - 1
    assert_as_wand("composite", base, to_wand(top), 3, 4)
    with to_wand(base) as image:
        image.artifacts["compose:clamp"] = "false"
        composite(image, to_wand(top))
        assert (from_wand(image)[:10, :19].max() > 1) == HDRI


def test_an_image_on_itself_and_its_clone():
    with to_wand(BASE) as image, image.clone() as clone:
        before, held = from_wand(clone), CLOverlay(image, 5, 3)
        composite(image, image, 5, 3, arguments="50")
        assert_alike(from_wand(image), overlay(before, before, 5, 3))
        assert image.artifacts["compose:args"] == "50"
        np.testing.assert_array_equal(from_wand(clone), before)
    assert_alike(fractions(held.apply(BASE)), overlay(before, before, 5, 3))


def test_only_the_covered_part_is_computed(monkeypatch):
    monkeypatch.setattr("magickcl.wand.compositing.in_place", lambda *_: pytest.fail("the whole image was replaced"))
    assert_as_wand("composite", BASE, to_wand(TOP), -3, 4)


def test_spaces_are_reconciled():
    with to_wand(np.array([[0.5, 0.5]])) as image:
        composite(image, to_wand(np.array([[[1.0, 0, 0, 0.2]]]), "cmyk"))
        assert image.colorspace == "srgb"
        assert_alike(from_wand(image), np.array([[[0, 0.8, 0.8], [0.5] * 3]]))


@pytest.mark.parametrize(
    ("attempt", "error"),
    [
        (lambda image, top: composite(image, top, operator="displace"), NotAccelerated),
        (lambda image, top: composite(image, to_wand(TOP, "ohta")), NotAccelerated),
        (lambda image, top: composite(image, top, operator="blend", arguments="half"), NotAccelerated),
        (lambda image, top: composite(image, top, operator="nonsense"), ValueError),
        (lambda image, top: composite(image, top, gravity="up"), ValueError),
        (lambda image, top: composite(image, top, 1.5), TypeError),
        (lambda image, top: composite(image, TOP), TypeError),
        (lambda image, top: composite(image, top, arguments=5), TypeError),
        (lambda image, top: composite_channel(image, None, top, "over"), TypeError),
        (lambda image, top: watermark(image, top, 1.5), ValueError),
    ],
)
def test_refusals_change_nothing(attempt, error):
    with to_wand(BASE) as image:
        before = from_wand(image)
        with pytest.raises(error) as raised:
            attempt(image, to_wand(TOP))
        assert raised.type is error
        np.testing.assert_array_equal(from_wand(image), before)
