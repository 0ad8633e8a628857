import pickle

import numpy as np
import pytest
from PIL import Image

import magickcl
from magickcl import (
    CLBlur,
    CLConvolve,
    CLCrop,
    CLDepth,
    CLEdge,
    CLEmboss,
    CLGaussianBlur,
    CLLocalContrast,
    CLMotionBlur,
    CLRotationalBlur,
    CLSharpen,
    CLUnsharpMask,
    CLWaveletDenoise,
)
from magickcl.methods.edges import EDGES
from magickcl.spec import UCHAR, Pixels, Spec
from tests.devices import current
from tests.images import assert_close, fractions, noise
from tests.reference import linear as reference
from tests.reference import tone
from tests.reference.convolution import convolve

SIZES = [(1, 1), (2, 19), (37, 3), (45, 301)]
# One case for each kernel of this family's own.
CORES = [
    (CLMotionBlur, reference.motion_blur, (0, 9, 200)),
    (CLRotationalBlur, reference.rotational_blur, (25,)),
    (CLLocalContrast, reference.local_contrast, (40, 60)),
    (CLWaveletDenoise, reference.wavelet_denoise, (0.2, 0.25)),
]
each_core = pytest.mark.parametrize(("kind", "expected", "arguments"), CORES, ids=[case[0].__name__ for case in CORES])


def plan_of(operation, width=500, height=400):
    pixels = Pixels(Spec(width, height, 3, False, UCHAR, 255.0), "rgb", None)
    return operation.lowered((pixels,), current().target).plan("rgb")


@pytest.mark.smoke
@pytest.mark.parametrize(
    ("kind", "expected"),
    [(CLBlur, reference.blur), (CLGaussianBlur, reference.gaussian_blur), (CLUnsharpMask, reference.unsharp_mask)],
)
def test_gaussians(kind, expected):
    image = noise(21, 70, 4, np.uint16)
    for edge, window in zip(EDGES, [(0, 1), (2.7, 2), (0, 4), (30, 1)] * 2, strict=False):
        assert_close(kind(*window, edge=edge).apply(image), expected(fractions(image), *window, edge=edge))


@pytest.mark.parametrize("radius", [1, 4.5])
def test_sharpen_and_edge_equal_their_dense_masks(radius):
    image = noise(21, 70, 3, np.float32)
    assert_close(CLSharpen(radius, 2).apply(image), reference.sharpen(fractions(image), radius, 2))
    mask = reference.edge_mask(radius)
    expected = convolve(fractions(image), mask, edge="white")
    assert_close(CLEdge(radius, edge="white").apply(image), expected, floats=1e-6 * abs(mask).sum())


def test_sharpen_and_edge_follow_the_matte_rule():
    image = noise(21, 70, 4, np.uint16)
    assert_close(CLEdge().apply(image), convolve(fractions(image), reference.edge_mask(0)))
    found = fractions(CLSharpen(0, 2).apply(image))
    expected = reference.sharpen(fractions(image), 0, 2)
    assert abs(found - np.clip(expected, 0, 1))[..., 3].max() <= 1 / 65535
    assert (abs(found - np.clip(expected, 0, 1)) * found[..., 3:]).max() <= 1 / 65535


def test_scale_and_bias():
    image = noise(21, 70, 3, np.float32)
    mask = -reference.gaussian_mask(0, 2)
    mask.flat[mask.size // 2] += 2.5
    expected = convolve(fractions(image), mask, normalize=False, bias=0.1)
    assert_close(CLGaussianBlur(0, 2, scale="-100,250%", bias=0.1).apply(image), expected)


def test_unsharp_threshold():
    image = noise(21, 70, 4, np.uint16)
    expected = reference.unsharp_mask(fractions(image), 0, 2, 1.5, 0.4)
    assert 0.1 < (expected == fractions(image)).mean() < 0.9
    assert_close(CLUnsharpMask(0, 2, 1.5, 0.4).apply(image), expected)


def test_emboss_equalizes_its_mask():
    image = noise(40, 70, 3, np.uint16)
    for window in [(0, 0.8), (2, 3)]:
        # The sums are not rounded on their way to the histogram.
        chain = CLDepth(np.float32) | CLConvolve(np.pad(reference.emboss_mask(*window), 5))
        expected = tone.equalize(fractions(chain.apply(image)))
        # A sum that rounds the other way moves by one bin of the histogram, which holds a pixel or two.
        assert_close(CLEmboss(*window).apply(image), expected, quanta=3 * 65535 / (40 * 70))


@each_core
def test_sizes_and_edges(schedule, kind, expected, arguments):
    for size in SIZES:
        image = noise(*size, 4, np.uint16)
        assert_close(kind(*arguments).apply(image), expected(fractions(image), *arguments))
        for edge in EDGES[1:]:
            assert_close(kind(*arguments, edge=edge).apply(image), expected(fractions(image), *arguments, edge=edge))


@each_core
@pytest.mark.parametrize(("dtype", "channels"), [(np.uint8, 3), (np.uint32, 2), (np.float32, 3)])
def test_quanta(kind, expected, arguments, dtype, channels):
    image = noise(33, 50, channels, dtype)
    assert_close(kind(*arguments).apply(image), expected(fractions(image), *arguments))


@each_core
@pytest.mark.parametrize("edge", ["edge", "tile"])
def test_tiled_equals_untiled(schedule, kind, expected, arguments, edge):
    image, operation = noise(200, 300, 4, np.uint16), kind(*arguments, edge=edge)
    if kind is CLWaveletDenoise and edge == "edge":
        operation = kind(*arguments)
    whole = operation.apply(image)
    with magickcl.use(schedule.restricted(memory=900_000)):
        assert "tiles: 1 of" not in operation.explain(image)
        np.testing.assert_array_equal(operation.apply(image), whole)


@pytest.mark.parametrize("angle", [0, 45, 90, 133, 180, -100])
def test_long_motion_blur(schedule, angle):
    image = noise(70, 90, 4, np.uint16)
    expected = reference.motion_blur(fractions(image), 0, 50, angle, edge="mirror")
    assert_close(CLMotionBlur(0, 50, angle, edge="mirror").apply(image), expected)


@pytest.mark.parametrize("angle", [-40, -3, 0.1, 90, 360])
def test_rotational_angles(angle):
    image = noise(61, 91, 4, np.uint16)
    assert_close(CLRotationalBlur(angle).apply(image), reference.rotational_blur(fractions(image), angle))


def test_rotational_blur_without_doubles(schedule):
    image = noise(60, 1001, 4, np.uint16)
    with magickcl.use(schedule.restricted(doubles=False)):
        found = CLRotationalBlur(37, edge="tile").apply(image)
    assert_close(found, reference.rotational_blur(fractions(image), 37, edge="tile"))


def test_rotational_blur_in_a_chain_is_rounded_once():
    image = noise(40, 50)
    found = (CLCrop((3, 2, 44, 39)) | CLMotionBlur(0, 2, 10) | CLRotationalBlur(20)).apply(image)
    expected = reference.rotational_blur(reference.motion_blur(fractions(image)[2:39, 3:44], 0, 2, 10), 20)
    assert_close(found, expected, quanta=0.501)


def test_signed_pixels_need_no_white():
    values = noise(20, 30, 1, np.float32)[..., 0] - 0.5
    found = Image.fromarray(values).filter(CLUnsharpMask(0, 2))
    assert_close(found, reference.unsharp_mask(fractions(values), 0, 2))
    with pytest.raises(ValueError, match="CLAssume"):
        Image.fromarray(values).filter(CLUnsharpMask(0, 2, threshold=0.1))


@pytest.mark.parametrize(
    "operation", [CLBlur(0, 2), CLUnsharpMask(0, 2, -0.5), CLMotionBlur(0, 2, 30), CLRotationalBlur(20)], ids=repr
)
def test_hidden_colour_stays_hidden(operation):
    image = noise(21, 70, 4, np.uint16)
    repainted = np.where(image[..., 3:] == 0, np.uint16([65535, 0, 65535, 0]), image)
    one, other = operation.apply(image), operation.apply(repainted)
    np.testing.assert_array_equal(one[one[..., 3] > 0], other[other[..., 3] > 0])


def test_local_contrast_keeps_black():
    image = noise(33, 50, 3, np.uint16)
    image[5:9] = 0
    assert not CLLocalContrast(100, 50).apply(image)[5:9].any()


@pytest.mark.parametrize(
    "operation",
    [
        CLBlur(3, 0),
        CLGaussianBlur(),
        CLSharpen(2, 0),
        CLUnsharpMask(amount=0),
        CLUnsharpMask(sigma=0),
        CLMotionBlur(5, 0, 30),
        CLRotationalBlur(),
        CLLocalContrast(strength=0),
        CLWaveletDenoise(),
        CLWaveletDenoise(0.1, 1),
        CLBlur(0, 2, channel="alpha"),
    ],
    ids=repr,
)
def test_neutral_settings_are_free(operation):
    assert plan_of(pickle.loads(pickle.dumps(operation))).changes_nothing


@pytest.mark.parametrize("kind", [CLBlur, CLGaussianBlur, CLSharpen, CLUnsharpMask, CLMotionBlur])
def test_a_sweep_of_sigma_needs_few_builds(schedule, kind):
    plans = [plan_of(kind(0, sigma)) for sigma in np.geomspace(0.5, 50, 40)]
    assert len({(kernel.code.text, kernel.code.options) for plan in plans for kernel in plan.kernels}) <= 12
    assert len(plans[10].kernels) == 1


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: CLBlur(sigma=-1), ValueError, "sigma"),
        (lambda: CLSharpen(sigma=float("nan")), ValueError, "sigma"),
        (lambda: CLEdge(5000), ValueError, "radius"),
        (lambda: CLMotionBlur(angle="45"), TypeError, "angle"),
        (lambda: CLRotationalBlur(1e9), ValueError, "angle"),
        (lambda: CLBlur(scale=2), TypeError, "scale"),
        (lambda: CLBlur(scale="1,2,3"), ValueError, "scale"),
        (lambda: CLBlur(edge="wrap"), ValueError, "edge"),
        (lambda: plan_of(CLLocalContrast(5000)), ValueError, "limit"),
    ],
)
def test_bad_arguments(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.parametrize(("kind", "sigma"), [(CLGaussianBlur, 10), (CLGaussianBlur, 100), (CLBlur, 1000)])
def test_a_gaussian_has_the_sigma_that_was_asked_for(kind, sigma):
    steps = np.arange(-4 * sigma, 4 * sigma + 1)
    spread = kind(sigma=sigma).apply(1.0 * (steps == 0)[None])[0]
    assert np.sqrt(spread @ steps**2) == pytest.approx(sigma, rel=0.005)


@pytest.mark.parametrize("kind", [CLBlur, CLGaussianBlur, CLSharpen, CLEmboss, CLMotionBlur])
def test_a_radius_alone_asks_for_sigma(kind):
    with pytest.raises(ValueError, match=r"\(sigma=5\)"):
        kind(5)
    assert kind().sigma == kind(5, 0).sigma == 0


@pytest.mark.parametrize("width", [40, 50, 130, 900])
def test_local_contrast_leaves_flat_grey_alone(width):
    assert (CLLocalContrast().apply(np.full((30, width, 3), 200, np.uint8)) == 200).all()
