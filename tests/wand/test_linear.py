import inspect

import numpy as np
import pytest
from wand.image import Image

from magickcl.methods.edges import EDGES
from magickcl.wand import NotAccelerated, linear
from tests.images import fractions, noise
from tests.magick import HDRI, MAJOR, from_wand, to_wand
from tests.reference import linear as reference

pytestmark = pytest.mark.wand

# Each method's arguments, and the largest error in 65535ths. Whole-number builds round between a blur's
# two passes, which unsharp_mask multiplies by its amount.
CASES = {
    "blur": ([(0, 2), (3.2, 1.5), (-1, -3)], 1),
    "gaussian_blur": ([(0, 2), (3.2, 1.5)], 1),
    "sharpen": ([(0, 2), (2.2, 1.5)], 1),
    "unsharp_mask": ([(0, 2, 1.0, 0.0), (4, 3, 0.6, -1)], 1 if HDRI else 2),
    "edge": ([(0,), (2.5,)], 1),
    "motion_blur": ([(0, 3, 30), (4, 9, -120), (0, 12, 225)], 1),
    "rotational_blur": ([(7,), (90,)], 1),
    "local_contrast": ([(), (60, 80), (-30, -40)], 1),
}
# Version 6.9.11 sizes these differently, and Wand has no wavelet_denoise for it.
if MAJOR >= 7:
    CASES["blur"][0].append((3.7, 1.5))
    CASES["gaussian_blur"][0].append((3.7, 1.5))
    CASES["rotational_blur"][0].append((-50,))
    CASES["wavelet_denoise"] = ([(0.1,), (9000, -0.5)], 1)


def translucent():
    """Alpha stays high enough that no mask here makes its weighted sum negative."""
    image = noise(40, 70, 4, np.uint16)
    image[..., 3] = 49152 + image[..., 3] // 4
    return image


def errors(name, arguments, pixels, colorspace=None, edge=None, artifacts=(), **options):
    results = []
    for function in (getattr(Image, name), getattr(linear, name)):
        with to_wand(pixels, colorspace) as image:
            image.virtual_pixel = edge or "undefined"
            image.artifacts.update(artifacts)
            assert function(image, *arguments, **options)
            results.append(from_wand(image))
    return np.round(abs(results[0] - results[1]) * 65535, 3)


@pytest.mark.parametrize("name", sorted({*CASES, "emboss", "wavelet_denoise"}))
def test_signature_and_bad_arguments(name):
    ours, theirs = (list(inspect.signature(getattr(one, name)).parameters.values())[1:] for one in (linear, Image))
    assert [(one.name, one.default) for one in ours] == [(one.name, one.default) for one in theirs]
    with to_wand(translucent()) as image:
        before = image.signature
        with pytest.raises(TypeError):
            getattr(linear, name)(image, "1")
        with pytest.raises(ValueError, match="nan"):
            getattr(linear, name)(image, float("nan"))
        assert image.signature == before


@pytest.mark.parametrize("name", CASES)
def test_opaque(name):
    for arguments in CASES[name][0]:
        for edge in EDGES[:-1]:
            # Version 6's grey is 32767, and edge multiplies the missing half by the size of its mask.
            bound = 20 if (name, edge, HDRI) == ("edge", "gray", False) else CASES[name][1]
            assert errors(name, arguments, noise(40, 70, 3, np.uint16), edge=edge).max() <= bound


@pytest.mark.parametrize("name", [name for name in CASES if name != "edge"])
def test_translucent(name):
    for edge in ("edge", "transparent"):
        assert errors(name, CASES[name][0][0], translucent(), edge=edge).max() <= CASES[name][1]


@pytest.mark.parametrize("name", ["blur", "unsharp_mask", "motion_blur"])
def test_channel(name):
    assert errors(name, CASES[name][0][0], translucent(), channel="rgb").max() <= CASES[name][1]


@pytest.mark.parametrize("name", sorted(CASES.keys() & {"rotational_blur", "wavelet_denoise"}))
def test_cmyk(name):
    found = errors(name, CASES[name][0][0], translucent(), "cmyk")
    assert found.max() <= 1


@pytest.mark.parametrize("name", ["blur", "gaussian_blur", "sharpen", "edge", "motion_blur"])
@pytest.mark.parametrize("scale", ["50,30%", "0.5^"])
def test_artifacts(name, scale):
    artifacts = {"convolve:scale": scale, "convolve:bias": "10%"}
    assert errors(name, CASES[name][0][0], noise(40, 70, 3, np.uint16), artifacts=artifacts).max() <= 1


@pytest.mark.parametrize("window", [(0, 0), (0, 0.8), (2, 3)])
def test_emboss(window):
    # A sum that rounds the other way moves by one bin of the histogram, which holds a pixel or two.
    assert errors("emboss", window, noise(40, 70, 3, np.uint16)).max() <= 3 * 65535 / (40 * 70)


def test_wavelet_denoise_works_on_both_versions():
    with to_wand(translucent()) as image:
        linear.wavelet_denoise(image, 0.1)
        expected = reference.wavelet_denoise(fractions(translucent()), 0.1)
        np.testing.assert_allclose(from_wand(image), expected, rtol=0, atol=1 / 65535)


def test_edge_keeps_an_opaque_image_opaque():
    pixels = translucent()
    pixels[..., 3] = 65535
    with to_wand(pixels) as image, to_wand(pixels[..., :3]) as twin:
        linear.edge(image)
        twin.edge()
        expected = np.dstack([from_wand(twin), np.ones(pixels.shape[:2])])
        np.testing.assert_allclose(from_wand(image), expected, rtol=0, atol=1 / 65535)


def test_what_is_not_accelerated_changes_nothing():
    with to_wand(translucent()) as image:
        before = image.signature
        with pytest.raises(NotAccelerated, match="negative"):
            linear.wavelet_denoise(image, -1)
        image.artifacts["morphology:compose"] = "plus"
        with pytest.raises(NotAccelerated, match="compose"):
            linear.blur(image, 0, 2)
        image.virtual_pixel = "dither"
        with pytest.raises(NotAccelerated, match="dither"):
            linear.rotational_blur(image, 5)
        assert image.signature == before
