import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from magickcl import CLContrastStretch, CLEqualize, CLFunction, CLLevel, CLModulate, CLSigmoidalContrast
from magickcl.ops.fields import rules_of
from tests.images import assert_close, fractions, noise
from tests.reference import tone

SIZES = st.tuples(st.integers(1, 12), st.integers(1, 70))
SEEDS = st.integers(0, 1000)


def any_allowed(kind, name):
    rule = rules_of(kind)[name]
    return st.floats(rule.low, rule.high)


@given(SIZES, SEEDS, st.floats(0, 200), st.floats(0, 200), st.floats(-400, 400), st.sampled_from(["HSL", "HSV"]))
def test_modulate_is_the_round_trip(size, seed, brightness, saturation, hue, colorspace):
    image = noise(*size, 3, np.uint16, seed)
    result = CLModulate(brightness, saturation, hue, colorspace=colorspace).apply(image)
    assert_close(result, tone.modulate(fractions(image), brightness, saturation, hue, colorspace))


@given(SIZES, SEEDS, st.integers(1, 256), st.floats(0, 0.99), st.floats(0, 0.99))
def test_histograms_of_few_levels(size, seed, step, darkest, lightest):
    image = (noise(*size, 2, np.uint8, seed) // np.int32(step) * step).astype(np.uint8)
    values = fractions(image)
    assert_close(CLEqualize(channel="all").apply(image), tone.equalize(values, linked=False), quanta=0.51)
    expected = tone.contrast_stretch(values, darkest, lightest, linked=False)
    assert_close(CLContrastStretch(darkest, lightest, channel="all").apply(image), expected, quanta=0.51)


@example(CLFunction("sinusoid", [1e6]))
@given(
    st.builds(CLLevel, *(any_allowed(CLLevel, name) for name in ("black", "white", "gamma")))
    | st.builds(
        CLSigmoidalContrast, st.booleans(), *(any_allowed(CLSigmoidalContrast, one) for one in ("strength", "midpoint"))
    )
    | st.builds(
        CLFunction,
        st.sampled_from(["sinusoid", "arcsin", "arctan"]),
        st.lists(any_allowed(CLFunction, "arguments"), max_size=4),
    )
)
def test_no_allowed_setting_makes_nan(operation):
    image = np.array([[0, 1, 0.5, 1e-30, -0.25, 4, -1e6, 1e6, -3e38, 3e38]], np.float32)
    assert not np.isnan(operation.apply(image)).any()
