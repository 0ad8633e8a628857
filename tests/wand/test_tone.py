import inspect

import numpy as np
import pytest
from wand.api import library
from wand.image import Image

import magickcl.wand
from magickcl.wand import NotAccelerated
from tests.images import noise
from tests.magick import MAJOR, from_wand, to_wand
from tests.reference.tone import without_ties

pytestmark = pytest.mark.wand

# Each makes arguments from `u(low, high)`, a uniform random number.
METHODS = {
    "level": lambda u: (u(0, 0.4), u(0.6, 1.2), u(0.3, 3)),
    "gamma": lambda u: (u(0.2, 5),),
    "negate": lambda u: (u(0, 1) < 0.5,),
    "threshold": lambda u: (u(0, 1),),
    "contrast": lambda u: (u(0, 1) < 0.5,),
    # Older releases of version 6 have another slope for any contrast but zero.
    "brightness_contrast": lambda u: (u(-50, 50), u(-90, 90) * (MAJOR >= 7)),
    "sigmoidal_contrast": lambda u: (u(0, 1) < 0.5, u(0.1, 20), u(0, 65535)),
    "function": lambda u: (("polynomial", "sinusoid", "arcsin", "arctan")[int(u(0, 4))], [u(0.1, 2), u(0, 1), u(0, 1)]),
    "modulate": lambda u: (u(20, 180), u(0, 200), u(0, 200)),
    "equalize": lambda u: (),
    "normalize": lambda u: (),
    "contrast_stretch": lambda u: (u(0, 0.3), u(2, 100)),
}


def picture(channels, colorspace=None, seed=0):
    pixels = noise(25, 40, channels, np.uint16, seed)
    if channels >= 3:
        pixels[:3, :, :3] = pixels[:3, :, :1]
    return to_wand(without_ties(pixels, 65535), colorspace)


def assert_as_wand(image, name, *arguments, planes=slice(None), **options):
    with image, image.clone() as expected:
        if name == "normalize" and MAJOR < 7:  # its older releases clip other shares
            expected.contrast_stretch(0.02, 0.01, **options)
        else:
            getattr(expected, name)(*arguments, **options)
        assert getattr(magickcl.wand, name)(image, *arguments, **options) is True
        difference = abs(from_wand(image) - from_wand(expected))[..., planes]
        assert difference.max() * 65535 <= 1.001, arguments
        assert image.colorspace == expected.colorspace
        assert library.MagickGetImageGamma(image.wand) == library.MagickGetImageGamma(expected.wand)


@pytest.mark.parametrize("name", METHODS)
def test_default_channels(name):
    uniform = np.random.default_rng(1).uniform
    # Version 6 equalizes opacity as well.
    planes = slice(3 if name == "equalize" and MAJOR < 7 else None)
    for seed in range(8):
        assert_as_wand(picture(4, seed=seed), name, *METHODS[name](uniform), planes=planes)


@pytest.mark.parametrize("name", ["threshold", "normalize"])
def test_one_channel(name):
    assert_as_wand(picture(4), name, *METHODS[name](np.random.default_rng(2).uniform), channel="green")


@pytest.mark.parametrize(
    ("name", "channels", "colorspace"),
    [("contrast", 4, "cmyk"), ("equalize", 4, "cmyk"), ("modulate", 1, None), ("contrast_stretch", 1, None)],
)
def test_other_spaces(name, channels, colorspace):
    assert_as_wand(picture(channels, colorspace), name, *METHODS[name](np.random.default_rng(3).uniform))


def test_intensity_of_linear_rgb():
    assert_as_wand(to_wand(noise(1, 9, 3, np.uint16), "rgb"), "equalize")


def test_a_palette_image():
    image = picture(4)
    image.quantize(16)
    image.depth = 16
    assert_as_wand(image, "negate")


@pytest.mark.parametrize("model", ["HSB", "hsv", "HSL"])
def test_modulate_honours_its_artifact(model):
    image = picture(4)
    image.artifacts["modulate:colorspace"] = model
    assert_as_wand(image, "modulate", 80, 120, 140)


@pytest.mark.parametrize(
    ("name", "arguments", "colorspace", "artifacts"),
    [
        ("modulate", (90,), None, {"modulate:colorspace": "LCHab"}),
        ("modulate", (90,), "cmyk", {}),
        ("threshold", (), "cmyk", {}),
        ("equalize", (), None, {"intensity": "Average"}),
        ("gamma", (0,), None, {}),
        ("function", ("undefined", []), None, {}),
    ],
)
def test_what_is_left_to_imagemagick(name, arguments, colorspace, artifacts):
    with picture(4, colorspace) as image:
        image.artifacts.update(artifacts)
        before = from_wand(image)
        with pytest.raises(NotAccelerated):
            getattr(magickcl.wand, name)(image, *arguments)
        np.testing.assert_array_equal(from_wand(image), before)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("level", ("0",)),
        ("gamma", (1, "no such channel")),
        ("negate", (False, 1.5)),
        ("contrast", (1,)),
        ("sigmoidal_contrast", (True, None)),
        ("function", ("cosine", [1])),
        ("function", ("arctan", 1)),
        ("function", ("arctan", ["1"])),
        ("modulate", (100, "100")),
        ("contrast_stretch", (0, "1")),
    ],
)
def test_invalid_arguments_raise_as_in_wand(name, arguments):
    with picture(4) as image:
        with pytest.raises((TypeError, ValueError)) as expected:
            getattr(image, name)(*arguments)
        with pytest.raises(expected.type) as found:
            getattr(magickcl.wand, name)(image, *arguments)
        assert found.type is expected.type


@pytest.mark.parametrize("name", METHODS)
def test_signatures_are_wands(name):
    def described(function):
        return [(one.name, one.default) for one in inspect.signature(function).parameters.values()][1:]

    assert described(getattr(magickcl.wand, name)) == described(getattr(Image, name))


def test_intensity_of_a_linear_png():
    from wand.image import Image

    import magickcl.wand

    blob = to_wand(noise(9, 12, 3, np.uint16), "rgb").make_blob("png")
    theirs, ours = Image(blob=blob), magickcl.wand.Image(blob=blob)
    theirs.normalize(), ours.normalize()
    assert abs(from_wand(ours) - from_wand(theirs)).max() <= 1 / 65535
