import numpy as np
import pytest
from PIL import Image

from magickcl import (
    CLAssume,
    CLBrightnessContrast,
    CLColorMatrix,
    CLContrast,
    CLFunction,
    CLGamma,
    CLLevel,
    CLModulate,
    CLNegate,
    CLSigmoidalContrast,
    CLThreshold,
    CLVibrance,
)
from tests.images import assert_close, fractions, noise
from tests.reference import tone

# Each entry is one kernel, with several settings.
CURVES = {
    "line": (CLLevel, tone.level, [(0.1,), (0.8, 0.3), (0.5, 0.501), (-0.5, 2)]),
    "power": (CLLevel, tone.level, [(0.2, 0.9, 2.2), (0.123, 0.7, 5), (0, 1, 0.1)]),
    "gamma": (CLGamma, tone.gamma, [(0.45,), (8,)]),
    "brightness": (CLBrightnessContrast, tone.brightness_contrast, [(10, 30), (-25, -60), (3, 99.9), (0, -100)]),
    "sigmoid": (CLSigmoidalContrast, tone.sigmoidal_contrast, [(True, a, 20000) for a in (1e-3, 0.9, 5, 500)]),
    "inverse": (CLSigmoidalContrast, tone.sigmoidal_contrast, [(False, a, 40000) for a in (1e-3, 0.9, 5, 30)]),
    "polynomial": (CLFunction, tone.function, [("polynomial", k) for k in ([0.3], [4, -4, 1], [-25, 53, -36, 8, 0.2])]),
    "sinusoid": (CLFunction, tone.function, [("sinusoid", k) for k in ([], [3, -90], [-5, 400, 0.3, 0.6])]),
    "arcsin": (CLFunction, tone.function, [("arcsin", k) for k in ([], [0.4, 0.4], [-2, 1, 2, 0.1])]),
    "arctan": (CLFunction, tone.function, [("arctan", k) for k in ([], [10, 0.7], [-900, 0.3, 0.8, 0.4])]),
}
EVERY_LEVEL = np.arange(65536, dtype=np.uint16).reshape(256, 256, 1)


@pytest.mark.parametrize("name", CURVES)
def test_curves_on_every_16_bit_level(name):
    kind, reference, settings = CURVES[name]
    for arguments in settings:
        assert_close(kind(*arguments).apply(EVERY_LEVEL), reference(fractions(EVERY_LEVEL), *arguments), quanta=0.7)


# Together these run every function of points/tone.cl and points/modulate.cl, in one build.
GENTLE_STEPS = [
    (CLContrast, tone.contrast, (False,)),
    (CLModulate, tone.modulate, (90, 80, 130)),
    (CLModulate, tone.modulate, (95, 90)),
    (CLBrightnessContrast, tone.brightness_contrast, (2, -20)),
    (CLGamma, tone.gamma, (1.2,)),
    (CLNegate, tone.negate, ()),
    (CLSigmoidalContrast, tone.sigmoidal_contrast, (True, 3, 30000)),
    (CLSigmoidalContrast, tone.sigmoidal_contrast, (False, 2, 35000)),
    (CLFunction, tone.function, ("polynomial", (0.2, 0.7, 0.05))),
    (CLFunction, tone.function, ("arctan", (1.5,))),
    (CLFunction, tone.function, ("arcsin", (1.1,))),
    (CLFunction, tone.function, ("sinusoid", (0.4, -80))),
]


@pytest.mark.parametrize(
    ("schedule", "dtype", "channels"),
    [("strips", np.uint32, 4), ("strips", np.float32, 2), ("tiles", np.uint8, 3)],
    indirect=["schedule"],
)
def test_a_chain_of_all_is_one_kernel_that_rounds_once(schedule, dtype, channels):
    image = noise(9, 37, channels, dtype)
    chain, expected = CLLevel(), fractions(image)
    for kind, reference, arguments in GENTLE_STEPS:
        chain, expected = chain | kind(*arguments), tone.on_colours(reference, expected, *arguments)
    assert_close(chain.apply(image), expected, quanta=0.51)
    assert "kernels: 1\n" in chain.explain(image)


@pytest.mark.smoke
@pytest.mark.parametrize("colorspace", ["HSL", "HSV"])
def test_modulate(colorspace):
    image = noise(12, 41, 3, np.uint16)
    image[0, :6] = [(0, 0, 0), (65535,) * 3, (65535, 65534, 65535), (1, 0, 0), (900,) * 3, (0, 65535, 65535)]
    for settings in [(120, 130, 100), (60, 0, 100), (100, 100, 0), (250, 300, 133), (80, 50, -777)]:
        result = CLModulate(*settings, colorspace=colorspace).apply(image)
        assert_close(result, tone.modulate(fractions(image), *settings, colorspace), quanta=0.7)


def test_modulate_takes_cmyk_through_rgb():
    cyan = Image.new("CMYK", (3, 2), (255, 0, 0, 0))
    assert CLModulate(hue=200).apply(cyan).getpixel((0, 0)) == (0, 255, 255, 0)


def test_threshold_goes_by_intensity_unless_channels_are_named():
    image = noise(9, 37, 4)
    values = fractions(image)
    assert_close(CLThreshold(0.4).apply(image), tone.on_colours(tone.threshold, values, 0.4), quanta=0)
    assert_close(CLThreshold(0.4, channel="all").apply(image), tone.threshold(values, 0.4, linked=False), quanta=0)


def test_threshold_is_exact_at_its_level():
    for level in (0, 1, 32768, 50001, 65535):
        assert np.count_nonzero(CLThreshold((level + 1e-4) / 65536).apply(EVERY_LEVEL)) == 65535 - level


def test_negate_can_keep_to_greys_and_to_channels():
    image = np.array([[(10, 10, 10, 40), (10, 10, 11, 40)]], np.uint8)
    assert CLNegate(True, channel="red,alpha").apply(image).tolist() == [[[245, 10, 10, 215], [10, 10, 11, 40]]]


def test_floats_are_clamped_only_on_request_and_powers_pass_negatives():
    image = np.array([[-0.25, 0.25, 4.0, np.nan]], np.float32)
    np.testing.assert_allclose(CLGamma(2).apply(image), [[-0.25, 0.5, 2.0, np.nan]], rtol=1e-6)
    np.testing.assert_allclose(CLGamma(2, clamp=True).apply(image)[:, :3], [[0, 0.5, 1]], rtol=1e-6)


def test_an_arcsine_of_no_width_is_a_step_with_its_bias_at_the_centre():
    image = np.array([[1e6 - 1, 1e6, 1e6 + 1]], np.float32)
    np.testing.assert_allclose(CLFunction("arcsin", [0, 1e6]).apply(image), [[0, 0.5, 1]], atol=1e-6)


def test_vertical_ramps_become_thresholds():
    ramp = np.arange(256, dtype=np.uint8)[None]
    for operation in (CLLevel(0.5), CLBrightnessContrast(0, 100)):
        np.testing.assert_array_equal(operation.apply(ramp), np.where(ramp > 127, 255, 0))


@pytest.mark.parametrize(
    "operation",
    [CLLevel(), CLGamma(), CLBrightnessContrast(), CLSigmoidalContrast(), CLModulate(hue=300), CLNegate(channel="a")],
    ids=repr,
)
def test_neutral_settings_run_nothing(operation):
    assert "kernels: 0" in operation.explain(noise(4, 4))


def test_white_must_be_known():
    image = np.array([[0, 250, 1000]], np.int32)
    with pytest.raises(ValueError, match="CLAssume"):
        CLNegate().apply(image)
    assert (CLAssume(white=1000) | CLNegate()).apply(image).tolist() == [[1000, 750, 0]]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: CLGamma(0), "adjustment_value"),
        (lambda: CLLevel(float("nan")), "black"),
        (lambda: CLFunction("cosine"), "polynomial, sinusoid"),
        (lambda: CLFunction("polynomial"), "1 to 256 arguments"),
        (lambda: CLFunction("arctan", [1] * 5), "0 to 4 arguments"),
        (lambda: CLModulate(colorspace="LCH"), "HSL, HSV"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("step", [CLGamma(2.2), CLModulate(800, colorspace="HSV"), CLColorMatrix(np.eye(3) * 8)])
def test_a_step_after_lab_does_not_magnify_its_rounding_at_16_bits(step):
    image = noise(100, 500, 3, np.uint16)
    image[..., 1] |= 0xE000  # the error is largest in the dark channel of a bright colour
    colours = CLVibrance().apply(fractions(image))
    assert_close((CLVibrance() | step).apply(image), step.apply(colours))


def test_a_sigmoid_turns_about_middle_grey_by_default():
    dark, middle, light = CLSigmoidalContrast(strength=5).apply(np.float32([[0.25, 0.5, 0.75]]))[0]
    assert dark < 0.25 and light > 0.75 and middle == pytest.approx(0.5)
