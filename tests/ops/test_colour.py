import numpy as np
import pytest
import skimage.color
from PIL import Image, ImageCms

import magickcl
from magickcl import CLAssume, CLColorMatrix, CLColorspace, CLDepth
from tests.images import assert_close, fractions, noise, stored
from tests.reference.colour import FROM_SRGB, color_matrix, encoded

CORNERS = [[red, green, blue] for red in (0, 0.5, 1) for green in (0, 0.5, 1) for blue in (0, 0.5, 1)]
TO_FLOAT, TO_BYTES = CLDepth(np.float32), CLDepth(np.uint8)


def colours(dtype):
    """Random colours, dark ones, and the corners of the cube."""
    values = fractions(noise(12, 27, 3, np.float64))
    values[0], values[1] = CORNERS, values[1] * 0.05
    return stored(values, dtype)


def steps(operation, image):
    return [line.split(": ")[1] for line in operation.explain(image).splitlines() if line.startswith("  kernel")]


@pytest.mark.parametrize(
    ("space", "dtype"),
    [
        ("linear", np.float32),
        ("gray", np.uint8),
        ("HSV", np.uint8),
        ("HSV", np.uint32),
        ("HSL", np.uint16),
        ("XYZ", np.float64),
        ("Lab", np.uint16),
        ("LabD50", np.uint8),
        ("YUV", np.float32),
        ("YCbCr", np.uint8),
        ("CMYK", np.uint16),
    ],
)
def test_each_space(space, dtype):
    image = colours(dtype)
    assert_close(CLColorspace(space).apply(image), encoded(FROM_SRGB[space](fractions(image)), space, dtype), 0.6)


def test_there_and_back_through_every_space(schedule):
    image = noise(12, 27, 4, np.uint16)
    tour = TO_FLOAT
    for space in ("HSL", "XYZ", "YUV", "LabD50", "CMYK", "YCbCr", "Lab", "HSV", "linear", "sRGB"):
        tour |= CLColorspace(space)
    assert_close(tour.apply(image), fractions(image), floats=1e-4)


@pytest.mark.parametrize(("space", "quanta"), [("HSV", 4), ("YCbCr", 1)])
def test_back_from_whole_numbers(space, quanta):
    image = colours(np.uint8)
    converted = CLColorspace(space).apply(Image.fromarray(image))
    assert converted.mode == space
    back = converted.filter(CLColorspace("sRGB"))
    assert_close(back, fractions(image), quanta)
    assert_close(back, fractions(converted.convert("RGB")), 1.001)


@pytest.mark.parametrize(
    ("space", "peer", "bound"), [("HSV", skimage.color.rgb2hsv, 1e-6), ("Lab", skimage.color.rgb2lab, 0.02)]
)
def test_every_8_bit_colour_survives_and_scikit_image_agrees(space, peer, bound):
    there, back = TO_FLOAT | CLColorspace(space), CLAssume(space) | CLColorspace("sRGB") | TO_BYTES
    for part in np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(16, 1024, 1024, 4):
        image = np.ascontiguousarray(part[..., :3])
        converted = there.apply(image)
        assert np.isfinite(converted).all()
        assert np.array_equal(back.apply(converted), image)
        np.testing.assert_allclose(converted[::37, ::11], peer(image[::37, ::11]), rtol=0, atol=bound)


@pytest.mark.smoke
def test_a_dark_blue_and_greys_in_float_hsv():
    image = np.array([[[0, 5, 200], [0, 0, 0], [51, 51, 51]]], np.uint8)
    hsv = (TO_FLOAT | CLColorspace("HSV")).apply(image)
    np.testing.assert_allclose(hsv[0, 1:], [[0, 0, 0], [0, 0, 0.2]], atol=1e-7)
    assert (CLAssume("HSV") | CLColorspace("sRGB") | TO_BYTES).apply(hsv).tolist() == image.tolist()


def test_pillows_lab_is_littlecms_lab():
    image = Image.fromarray(colours(np.uint8))
    image.info |= {"icc_profile": b"of sRGB", "dpi": (72, 72)}
    profiles = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    expected = ImageCms.profileToProfile(image, *profiles, outputMode="LAB", flags=ImageCms.Flags.NOOPTIMIZE)
    result = CLColorspace("LabD50").apply(image)
    assert (result.mode, result.info) == ("LAB", {"dpi": (72, 72)})
    assert_close(np.dstack(result.split()), fractions(np.dstack(expected.split())), 1.001)


def test_grey():
    grey = noise(5, 20, 2)
    light = CLColorspace("linear").apply(grey)
    assert_close(light, np.dstack([FROM_SRGB["linear"](fractions(grey)[..., :1]), fractions(grey)[..., 1:]]), 0.51)
    np.testing.assert_array_equal((CLColorspace("linear") | CLColorspace("sRGB")).apply(grey), grey)
    assert not steps(CLColorspace("gray"), grey)
    image = Image.fromarray(grey[..., 0])
    assert image.filter(CLColorspace("sRGB")) == image.convert("RGB")


def test_a_device_image_remembers_its_space(schedule):
    image = colours(np.uint8)
    resident = CLColorspace("HSV").apply(magickcl.upload(image))
    assert resident.space == "HSV"
    assert_close(resident.numpy(), FROM_SRGB["HSV"](fractions(image)), 0.51)
    assert not steps(CLColorspace("HSV"), resident)
    assert steps(CLColorspace("sRGB"), resident) == ["from_integer_hsv"]


def test_conversions_take_no_detours():
    image = colours(np.uint8)
    assert steps(CLColorspace("HSV"), image) == ["to_integer_hsv"]
    assert steps(CLColorspace("YCbCr"), image) == ["mix_colours"]
    assert steps(CLColorspace("gray"), image) == ["weigh_grey"]
    assert steps(TO_FLOAT | CLColorspace("Lab"), image) == ["rescale > to_linear > mix_colours > to_lab"]
    assert steps(CLAssume("XYZ") | CLColorspace("linear"), colours(np.float32)) == ["mix_colours"]


@pytest.mark.parametrize(
    ("space", "image", "words"),
    [
        ("sRGB", colours(np.uint8), "CLAssume"),
        ("HSV", Image.new("F", (2, 2)), "CLAssume"),
        ("HSL", Image.new("RGB", (2, 2)), "NumPy array"),
        ("HSV", Image.new("RGBA", (2, 2)), "NumPy array"),
        ("Oklab", None, "sRGB, linear, HSV"),
    ],
)
def test_refused_conversions(space, image, words):
    with pytest.raises(ValueError, match=words):
        CLColorspace(space).apply(image)


def test_matrices_of_every_shape(schedule):
    image, rng = noise(7, 33, 4, np.float32), np.random.default_rng(0)
    for shape in ((3, 3), (4, 4), (5, 5), (6, 6), (3, 6), (5, 3)):
        matrix = rng.uniform(-1, 1, shape)
        assert_close(CLColorMatrix(matrix).apply(image), color_matrix(fractions(image), matrix, "rgba"))


def test_a_matrix_on_inks():
    inks, matrix = noise(7, 33, 4), np.random.default_rng(0).uniform(-0.2, 0.5, (6, 6))
    result = Image.frombytes("CMYK", (33, 7), inks.tobytes()).filter(CLColorMatrix(matrix))
    assert_close(result, color_matrix(fractions(inks), matrix, "rgbk"), 0.51)


def test_a_matrix_on_grey():
    image = Image.new("L", (2, 2), 100)
    assert image.filter(CLColorMatrix(np.diag([1.2, 1, 0.5]))).getpixel((0, 0)) == (120, 100, 50)
    assert Image.new("F", (2, 2), -8).filter(CLColorMatrix([[0.25, 0.25, 1]] * 3)).getpixel((0, 0)) == -12


def test_matrix_spellings_and_identity():
    assert CLColorMatrix("3x3: 1,2,3 4,5,6 7,8,9") == CLColorMatrix(list(range(1, 10)))
    assert CLColorMatrix(np.arange(1, 10).reshape(3, 3)).matrix == ((1, 2, 3), (4, 5, 6), (7, 8, 9))
    assert not steps(CLColorMatrix(np.diag([1, 1, 1, 2, 2, 2])), colours(np.uint8))


@pytest.mark.parametrize("matrix", [np.eye(2), np.eye(7), [[1, 2, 3], [1, 2], [1]], np.diag([1, np.nan, 1]), None])
def test_bad_matrices(matrix):
    with pytest.raises((ValueError, TypeError), match="matrix must"):
        CLColorMatrix(matrix)
