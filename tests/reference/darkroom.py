"""The photographic operations in float64, on (H, W, 3) linear Rec.709 unless a name says otherwise."""

import colorsys
from functools import wraps

import numpy as np
from scipy.interpolate import CubicHermiteSpline, CubicSpline

from tests.reference.tone import relighted

D50 = np.array([0.9642, 1, 0.8249])
XYZ_D50 = np.array(
    [[0.43604125, 0.38511291, 0.14304584], [0.22248454, 0.71690508, 0.06061038], [0.01392019, 0.09706724, 0.71391257]]
)
COMMON_XYZ_D50 = np.array(
    [[0.4360747, 0.3850649, 0.1430804], [0.2225045, 0.7168786, 0.0606169], [0.0139322, 0.0971045, 0.7141733]]
)
XYZ_D65 = np.array(
    [[0.4124564, 0.3575761, 0.1804375], [0.2126729, 0.7151522, 0.0721750], [0.0193339, 0.1191920, 0.9503041]]
)
# As the ROMM RGB specification prints them, to four places.
PROPHOTO_XYZ = np.array([[0.7977, 0.1352, 0.0313], [0.2880, 0.7119, 0.0001], [0, 0, 0.8249]])
IDENTITY = ((0, 0), (1, 1))


def decode(x):
    return np.where(x > 0.04045, (np.abs(x + 0.055) / 1.055) ** 2.4, x / 12.92)


def encode(x):
    return np.where(x > 0.0031308, 1.055 * np.abs(x) ** (1 / 2.4) - 0.055, x * 12.92)


def lightness_of(y):
    return np.where(y > (6 / 29) ** 3, 116 * np.cbrt(y) - 16, y * (29 / 3) ** 3)


def y_of(lightness):
    return np.where(lightness > 8, ((lightness + 16) / 116) ** 3, lightness * (3 / 29) ** 3)


def lab_of(relative):
    x, y, z = np.moveaxis(lightness_of(relative), -1, 0)
    return y, (x - y) * 500 / 116, (y - z) * 200 / 116


def relative_of(lightness, a, b):
    return y_of(np.stack(np.broadcast_arrays(lightness + a * 116 / 500, lightness, lightness - b * 116 / 200), -1))


def in_lab(function):
    @wraps(function)
    def on_linear(rgb, **settings):
        lab = function(*lab_of(rgb @ XYZ_D50.T / D50), **settings)
        return relative_of(*lab) * D50 @ np.linalg.inv(XYZ_D50).T

    return on_linear


def with_tail(curve, end=1.0):
    top = float(curve(np.float64(end)))
    ratios = {r: float(curve(np.float64(r * end))) / top for r in (0.7, 0.8, 0.9) if top}
    power = np.mean([np.log(ratio) / np.log(r) for r, ratio in ratios.items() if ratio > 0] or [1])
    return lambda x: np.where(x >= end, top * (np.maximum(x, end) / end) ** power, curve(np.minimum(x, end)))


@in_lab
def vibrance(lightness, a, b, amount=25):
    w = amount / 100 * np.hypot(a, b) / 256
    return lightness * (1 - w / 4), a * (1 + w), b * (1 + w)


@in_lab
def colour_correction(lightness, a, b, a_hi=0, b_hi=0, a_lo=0, b_lo=0, saturation=1):
    a, b = a + a_lo + (a_hi - a_lo) * lightness / 100, b + b_lo + (b_hi - b_lo) * lightness / 100
    return lightness, saturation * a, saturation * b


@in_lab
def colour_contrast(lightness, a, b, slope_a=1, offset_a=0, slope_b=1, offset_b=0, unbound=True):
    limit = np.inf if unbound else 128
    return lightness, *np.clip([slope_a * a + offset_a, slope_b * b + offset_b], -limit, limit)


@in_lab
def colisa(lightness, a, b, contrast=0, brightness=0, saturation=0):
    def contrasted(x):
        u, k = 2 * x - 1, 20 * contrast**2
        return (1 + ((1 + contrast) * u if contrast <= 0 else u * np.sqrt(1 + k) / np.sqrt(1 + k * u * u))) / 2

    gamma = 1 / (1 + 2 * brightness) if brightness >= 0 else 1 - 2 * brightness
    x = with_tail(contrasted)(np.maximum(lightness / 100, 0))
    return 100 * with_tail(lambda x: x**gamma)(np.maximum(x, 0)), a * (1 + saturation), b * (1 + saturation)


@in_lab
def colorize(own, a, b, hue=0, saturation=0.5, lightness=50, mix=50):
    base, a, b = lab_of(COMMON_XYZ_D50 @ colorsys.hls_to_rgb(hue, lightness / 100, saturation) / D50)
    return base + (own - 50) * mix / 100, a, b


@in_lab
def levels(lightness, a, b, black=0, grey=0.5, white=1, automatic=False, percentiles=(0, 50, 100)):
    if automatic:
        binned = np.rint(np.clip(lightness / 100, 0, 1) * 16383) / 16383
        black, white = np.percentile(binned, percentiles[::2], method="inverted_cdf")
        grey = black + (white - black) * percentiles[1] / 100
    gamma = 10 ** ((2 * grey - black - white) / (white - black))
    result = 100 * np.maximum(0, (lightness / 100 - black) / (white - black)) ** gamma
    gain = result / np.maximum(np.maximum(lightness, 0.01), np.maximum(abs(a), abs(b)) / 32)
    return result, a * gain, b * gain


@in_lab
def zone_system(lightness, a, b, zones=(-1,) * 10):
    z, last = np.array([0, *(-1 if one is None else one for one in zones[1:-1]), 1], float), len(zones) - 1
    start = 0
    for end in np.flatnonzero(z >= 0)[1:]:
        z[start : end + 1], start = np.linspace(z[start], z[end], end - start + 1), end
    u = lightness * last / 100
    k = np.clip(np.floor(u), 0, last - 1).astype(int)
    result = 100 * (z[k] + (u - k) * (z[k + 1] - z[k]))
    gain = np.where(u < 1, last * z[1], result / np.maximum(lightness, 1e-9))
    return result, a * gain, b * gain


def spline(nodes, interpolation):
    x, y = np.array(nodes, float).T
    secants = np.diff(y) / np.diff(x)
    if interpolation == "natural_cubic":
        cubic = CubicSpline(x, y, bc_type="natural")
    elif interpolation == "catmull_rom":
        cubic = CubicHermiteSpline(x, y, [secants[0], *((y[2:] - y[:-2]) / (x[2:] - x[:-2])), secants[-1]])
    else:
        m = [secants[0], *((secants[1:] + secants[:-1]) / 2), secants[-1]]
        for i, secant in enumerate(secants):
            length = np.hypot(m[i], m[i + 1])
            shrink = 0 if secant == 0 else 3 * abs(secant) / length if length > 3 * abs(secant) else 1
            m[i], m[i + 1] = m[i] * shrink, m[i + 1] * shrink
        cubic = CubicHermiteSpline(x, y, m)
    return lambda at: np.clip(cubic(np.clip(at, x[0], x[-1])), 0, 1)


def _axis_curve(axis, nodes, interpolation, tails):
    curve, x = spline(nodes, interpolation), (axis + 128) / 256
    left = with_tail(lambda at: curve(1 - at), 1 - nodes[0][0])(1 - x)
    return 256 * (np.where(x < nodes[0][0], left, with_tail(curve, nodes[-1][0])(x)) if tails else curve(x)) - 128


def _prophoto():
    """The matrix at full precision, from the primaries."""
    primaries = np.array([[0.7347, 0.1596, 0.0366], [0.2653, 0.8404, 0.0001], [0, 0, 0.9633]])
    matrix = primaries @ np.diag(np.linalg.inv(primaries) @ D50)
    assert np.abs(matrix - PROPHOTO_XYZ).max() < 1e-4
    return matrix


def tone_curve(
    rgb,
    nodes=IDENTITY,
    interpolation="monotone_hermite",
    chroma="linked_lab",
    nodes_a=IDENTITY,
    nodes_b=IDENTITY,
    tails=True,
    norm=None,
):
    f = with_tail(spline(nodes, interpolation), nodes[-1][0])

    @in_lab
    def on_lab(lightness, a, b):
        result = 100 * f(lightness / 100)
        if chroma == "independent":
            return result, _axis_curve(a, nodes_a, interpolation, tails), _axis_curve(b, nodes_b, interpolation, tails)
        gain = np.where(lightness > 1, result / np.maximum(lightness, 1), 100 * f(0.01))
        return result, a * gain, b * gain

    def on_y(y):
        return y_of(100 * f(lightness_of(y) / 100))

    if chroma in ("linked_lab", "independent"):
        return on_lab(rgb)
    matrix = XYZ_D50 if chroma == "linked_xyz" else np.linalg.inv(_prophoto()) @ XYZ_D50
    channels = rgb @ matrix.T
    if norm is None:
        return on_y(channels) @ np.linalg.inv(matrix).T
    measure = {"luminance": lambda c: c @ _prophoto()[1], "average": lambda c: c.mean(-1), "max": lambda c: c.max(-1)}
    level, size = (measure[norm](one)[..., None] for one in (channels, abs(channels)))
    return relighted(channels, level, size, on_y(level)) @ np.linalg.inv(matrix).T


def exposure(rgb, ev=0, black=0):
    return (rgb - black) / (2.0**-ev - black)


def white_balance(rgb, gains=(1, 1, 1)):
    return rgb * gains


def film_invert(rgb, film=(1, 1, 1)):
    return film - rgb


def highlights(rgb, clip=1, mode="clip", weights=(1, 0, 0)):
    clipped = np.minimum(rgb, clip)
    if mode == "clip":
        return clipped
    (low, *start), (high, *end) = lab_of(clipped @ XYZ_D65.T), lab_of(rgb @ XYZ_D65.T)
    start, end = start[0] + 1j * start[1], end[0] + 1j * end[1]
    lightness, chroma = low + weights[0] * (high - low), abs(start) + weights[1] * (abs(end) - abs(start))
    hue = np.angle(start + weights[2] * (end - start))
    return np.maximum(relative_of(lightness, chroma * np.cos(hue), chroma * np.sin(hue)) @ np.linalg.inv(XYZ_D65).T, 0)


def split_toning(
    rgb, shadow_hue=0, shadow_saturation=0.5, highlight_hue=0.2, highlight_saturation=0.5, balance=0.5, compress=33
):
    result = rgb.copy()
    for pixel in result.reshape(-1, 3):
        level = (pixel.max() + pixel.min()) / 2
        hue, saturation = (shadow_hue, shadow_saturation) if level < balance else (highlight_hue, highlight_saturation)
        if w := np.clip(2 * (abs(level - balance) - compress / 220), 0, 1):
            pixel[:] = (1 - w) * pixel + w * np.array(colorsys.hls_to_rgb(hue, level, saturation * (0 < level < 1)))
    return result


def site_colours(shape, pattern):
    """0, 1 or 2 for each site of a mosaic."""
    cell = np.array(["RGB".index(letter) for letter in pattern]).reshape(2, 2)
    return np.tile(cell, shape)[: shape[0], : shape[1]]


def mosaic_highlights(mosaic, pattern, limit):
    colours, result = site_colours(mosaic.shape, pattern), np.minimum(mosaic, limit)
    for y, x in np.ndindex(mosaic.shape[0] - 1, mosaic.shape[1] - 1):
        block, sites = mosaic[y : y + 2, x : x + 2], colours[y : y + 2, x : x + 2]
        if block.max() > limit:
            (r,), greens, (b,) = (block[sites == colour] for colour in range(3))
            p, q = np.array([r, greens.max(), b]), np.minimum([r, greens.min(), b], limit)
            rho = 1 if p[1] in (r, b) else np.linalg.norm(q - q.mean()) / np.linalg.norm(p - p.mean())
            result[y, x] = p.mean() + rho * (p[colours[y, x]] - p.mean())
    return result


def _rec_2020(x):
    return np.where(x < 0.018053968510807, 4.5 * x, 1.09929682680944 * x**0.45 - 0.09929682680944)


# From linear sRGB, as published to six or more places, and the encoding.
OUTPUT_SPACES = {
    "sRGB": (np.eye(3), encode),
    "Display P3": ([[0.8224621, 0.177538, 0], [0.0331941, 0.9668058, 0], [0.0170827, 0.0723974, 0.9105199]], encode),
    "Adobe RGB": ([[0.7151256, 0.2848744, 0], [0, 1, 0], [0, 0.0411619, 0.9588381]], lambda x: x ** (256 / 563)),
    "Rec.2020": (
        [[0.6274039, 0.3292830, 0.0433131], [0.0690973, 0.9195404, 0.0113623], [0.0163914, 0.0880133, 0.8955953]],
        _rec_2020,
    ),
}


def colour_out(rgb, matrix, curves):
    """`matrix` is from linear Rec.709. Each curve is a function on 0..1, or None for linear."""
    planes = np.moveaxis(rgb @ np.transpose(matrix), -1, 0)
    return np.stack([with_tail(f)(np.maximum(x, 0)) if f else x for x, f in zip(planes, curves, strict=True)], -1)


def overexposed(display, lower, upper, over, under):
    darks = np.where((display <= lower / 100).all(-1, keepdims=True), under, display)
    return np.where((display >= upper / 100).any(-1, keepdims=True), over, darks)
