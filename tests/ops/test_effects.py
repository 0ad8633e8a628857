import dask.array as da
import numpy as np
import pytest

import magickcl
from magickcl import CLCharcoal, CLShade, CLShadow, CLVignette
from tests.images import assert_close, fractions, noise
from tests.reference import effects as reference


def test_shadow(schedule):
    image = noise(19, 37, 4, np.uint16)
    for alpha, sigma in [(80, 2.3), (250, 0.2)]:
        result = CLShadow(alpha, sigma, background="#36c8").apply(image)
        assert_close(result, reference.shadow(fractions(image), alpha, sigma, (0.2, 0.4, 0.8)))
    assert CLShadow(80, 2.3, 7, -1).offset == (2, -6)


@pytest.mark.parametrize(
    ("size", "arguments"),
    [
        *(((37, 53), one) for one in [(0, 0, 0, 0), (0, 0, 26, 1), (0, 0, 1, 18), (0, 0, -300, 4), (3, 9, 4, 5)]),
        ((36, 52), (0, 2, 5, 3)),
        ((37, 53), (0, 21, 9, 5)),  # on a coarse grid
        ((37, 53), (0, 400, -9, 5)),
        ((21, 6001), (0, 0, 3, 1)),  # where floats would misplace the rim
    ],
)
def test_vignette(schedule, size, arguments):
    image = noise(*size, 3, np.float32)
    result = CLVignette(*arguments, background="#36c").apply(image)
    assert_close(result, reference.vignette(fractions(image), *arguments, (0.2, 0.4, 0.8, 1)))


@pytest.mark.parametrize(("channels", "dtype"), [(4, np.uint8), (1, np.float64)])
def test_a_translucent_vignette(channels, dtype):
    image = noise(19, 37, channels, dtype)
    result = CLVignette(0, 2, 3, 2, background="#3336").apply(image)
    colour = (*[0.2] * min(channels, 3), 0.4)
    assert_close(result, reference.vignette(fractions(image), 0, 2, 3, 2, colour), floats=1e-6)


def test_shade(schedule):
    image = noise(19, 37, 4, np.uint16)
    image[:6, :9] = 65535
    for gray, *light, edge in [(False, 120, 45, "edge"), (False, -20, -10, "mirror"), (True, 200, 10, "white")]:
        assert_close(
            CLShade(gray, *light, edge=edge).apply(image), reference.shade(fractions(image), gray, *light, edge)
        )


def test_charcoal(schedule):
    image = noise(19, 37, 3, np.float32) / 8
    assert_close(np.atleast_3d(CLCharcoal(1, 1.5).apply(image)), reference.charcoal(fractions(image), 1, 1.5))


def test_charcoal_keeps_alpha():
    image = noise(24, 40, 4)
    np.testing.assert_array_equal(CLCharcoal().apply(image)[..., 1], image[..., 3])


@pytest.mark.parametrize(
    "operation",
    [CLShadow(80, 2), CLVignette(0, 2, 9, 9), CLVignette(0, 20, 9, 9), CLShade(False, 30, 40), CLCharcoal(1, 1.5)],
    ids=repr,
)
def test_tiles_and_chunks_equal_the_whole(schedule, operation):
    image = noise(420, 500, 3, np.float32)
    whole = operation.apply(image)
    with magickcl.use(schedule.restricted(max_allocation=1_800_000, units=2)):  # Each core has a histogram.
        np.testing.assert_array_equal(operation.apply(image), whole)
    np.testing.assert_array_equal(operation.apply(da.from_array(image, (220, 260, 3))).compute(), whole)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: CLVignette(x=20), "leave no ellipse in a 40x24 image"),
        (lambda: CLVignette(5), r"CLVignette\(sigma=5\)"),
        (lambda: CLVignette(sigma=1e6), "sigma must be from"),
        (lambda: CLShadow(-1), "alpha must be from"),
        (lambda: CLShadow().apply(np.eye(5, dtype=bool)), "CLDepth.*-depth"),
        (lambda: CLShade(azimuth=float("nan")), "azimuth"),
        (lambda: CLCharcoal(1e6), "radius must be from"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(ValueError, match=message):
        make().apply(noise(24, 40))


def test_the_default_shadow_shows_and_is_soft():
    alpha = CLShadow().apply(np.full((30, 30, 4), 255, np.uint8))[20, :, 3]
    assert alpha[0] < alpha[6] < alpha[20] == 204
