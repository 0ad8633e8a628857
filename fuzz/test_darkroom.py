"""Properties of the photographic operations, over all their settings."""

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import magickcl
from magickcl.ops.darkroom.splines import INTERPOLATIONS, Spline
from magickcl.ops.fields import rules_of
from tests.images import assert_close, noise
from tests.reference import darkroom as reference

LINEAR = magickcl.CLAssume(space="linear")
PATTERNS = st.sampled_from(["RGGB", "BGGR", "GRBG", "GBRG"])
FRACTIONS = st.floats(0, 1)
FINITE = st.floats(allow_nan=False, allow_infinity=False, width=32)
EXTREMES = np.array([0, 1e-45, 1e-20, 1e-4, 1, 1e4, 1e20, 3.4e38, -1e-20, -1, -3.4e38], np.float32)
EXTREME_PIXELS = np.stack(np.meshgrid(EXTREMES, EXTREMES, EXTREMES), -1).reshape(1, -1, 3)


@st.composite
def nodes(draw, steps=100_000):
    xs = sorted(draw(st.sets(st.integers(0, steps), min_size=2, max_size=20)))
    return [(x / steps, draw(FRACTIONS)) for x in xs]


def drawn(name, **given_strategies):
    """The operation with any numbers that its fields allow."""
    kind = getattr(magickcl, name)
    strategies = {}
    for field, rule in rules_of(kind).items():
        if rule.kind == "number":
            strategies[field] = st.floats(rule.low, rule.high)
        elif rule.kind == "numbers" and rule.counts:
            strategies[field] = st.tuples(*[st.floats(rule.low, rule.high)] * rule.counts[0])
    strategies = {field: one for field, one in (strategies | given_strategies).items() if one is not None}

    def make(**settings):
        try:
            return kind(**settings)
        except ValueError:
            reject()

    return st.builds(make, **strategies)


def tone_curves(chroma, **more):
    interpolation = st.sampled_from(list(INTERPOLATIONS))
    return drawn("CLToneCurve", nodes=nodes(), interpolation=interpolation, chroma=st.just(chroma), **more)


OPERATIONS = {
    "exposure": drawn("CLExposure"),
    "gains": drawn("CLWhiteBalance", kelvin=None, tint=None),
    "kelvin": drawn("CLWhiteBalance", gains=None),
    "highlights": drawn("CLHighlights", weights=None) | drawn("CLHighlights", mode=st.just("lch")),
    "invert": drawn("CLFilmInvert"),
    "split toning": drawn("CLSplitToning"),
    "vibrance": drawn("CLVibrance"),
    "colisa": drawn("CLColisa"),
    "correction": drawn("CLColorCorrection"),
    "contrast": drawn("CLColorContrast"),
    "colorize": drawn("CLLabColorize"),
    "levels": st.sets(FRACTIONS, min_size=3, max_size=3).map(lambda points: magickcl.CLLabLevels(*sorted(points))),
    "zones": st.lists(FRACTIONS, max_size=22).map(lambda levels: magickcl.CLZoneSystem([0, *sorted(levels), 1])),
    "linked curve": tone_curves("linked_lab"),
    "independent curves": tone_curves("independent", nodes_a=nodes(), nodes_b=nodes()),
    "rgb curve": tone_curves("linked_rgb", norm=st.sampled_from([None, "luminance", "average", "max"])),
    "output": drawn("CLColorOut", curves=st.floats(0.1, 10) | st.lists(FRACTIONS, min_size=4, max_size=9)),
}


@pytest.mark.parametrize("name", OPERATIONS)
@given(data=st.data(), pixels=arrays(np.float32, (1, 20, 3), elements=FINITE))
def test_finite_input_gives_no_nan(name, data, pixels):
    image = np.concatenate([pixels, EXTREME_PIXELS], axis=1)
    assert not np.isnan((LINEAR | data.draw(OPERATIONS[name])).apply(image)).any()


@given(st.tuples(*(OPERATIONS[name] for name in ("levels", "exposure", "gains", "linked curve", "vibrance"))))
def test_no_nan_builds_up_along_an_srgb_chain(steps):
    if any(step.is_neutral for step in steps):
        reject()  # another kernel
    assert not np.isnan(magickcl.Chain(steps).apply(EXTREME_PIXELS)).any()


@given(drawn("CLHighlights", mode=st.just("lch"), weights=None, pattern=PATTERNS), st.integers(0, 1000))
def test_finite_mosaics_give_no_nan(operation, seed):
    assert np.isfinite(operation.apply(np.random.default_rng(seed).choice(EXTREMES, (30, 40)))).all()


@given(nodes(steps=50), st.sampled_from(list(INTERPOLATIONS)))
def test_splines_match_scipy(points, interpolation):
    x = np.linspace(-0.1, 1.1, 500)
    np.testing.assert_allclose(
        Spline(points, interpolation).at(x), reference.spline(points, interpolation)(x), atol=1e-9
    )


@given(nodes(steps=1000))
def test_rising_nodes_give_a_rising_monotone_curve(points):
    x, y = np.array(points).T
    curve = Spline(tuple(zip(x, np.sort(y), strict=True)), "monotone_hermite")
    assert np.diff(curve.at(np.linspace(0, 1, 5000))).min() > -1e-12


@given(PATTERNS, st.integers(1, 9), st.integers(1, 40), st.integers(-3, 3), st.integers(-3, 3))
def test_any_crop_keeps_the_phase(pattern, height, width, left, top):
    mosaic, gains = noise(height, width, 1, np.uint16), np.array((0.9, 0.5, 0.7))
    crop = magickcl.CLCrop((left, top, left + width + 4, top + height + 4))
    balanced = mosaic / 65535 * gains[reference.site_colours((height, width), pattern)][..., None]
    expected = np.pad(balanced, ((3, 7), (3, 7), (0, 0)))[top + 3 :, left + 3 :][: height + 4, : width + 4]
    assert_close((crop | magickcl.CLWhiteBalance(gains, pattern=pattern)).apply(mosaic), expected)
