"""Tone operations in float64, straight from their definitions. Images are (H, W, C) with white at 1.

The curves change every channel; `on_colours` puts alpha back.
"""

import colorsys

import numpy as np

from tests.reference.convolution import has_alpha

Q16 = 65535


def on_colours(function, image, *arguments, **options):
    result = np.array(np.broadcast_to(function(image, *arguments, **options), image.shape))
    if has_alpha(image):
        result[..., -1] = image[..., -1]
    return result


def intensity(image):
    return image[..., :1] if image.shape[2] < 3 else (image[..., :3] @ [0.212656, 0.715158, 0.072186])[..., None]


def without_ties(pixels, white):
    """Pixels whose intensity is all but half-way between two 16-bit levels become grey: either level is right."""
    if pixels.shape[2] >= 3:
        tied = abs(intensity(pixels / white)[..., 0] * Q16 % 1 - 0.5) < 0.02
        pixels[tied, :3] = pixels[tied, :1]
    return pixels


def relighted(colours, level, size, target):
    """Scaled so that their `level` becomes `target`; what that can't do out of range is added as grey."""
    gain = np.maximum(0, 1 + (target - level) * np.maximum(level, 0) / np.where(size > 0, size, 1) ** 2)
    return colours * gain + (target - level * gain)


def level(image, black=0.0, white=None, gamma=1.0):
    stretched = (image - black) / ((1 - black if white is None else white) - black)
    return np.where(stretched > 0, abs(stretched) ** (1 / gamma), stretched)


def gamma(image, value):
    return level(image, gamma=value)


def negate(image, grayscale=False):
    grey = np.ptp(image[..., : 1 if image.shape[2] < 3 else 3], axis=2, keepdims=True) == 0
    return np.where(grey | (not grayscale), 1 - image, image)


def threshold(image, level, linked=True):
    return 1.0 * ((intensity(image) if linked else image) * Q16 > level * (Q16 + 1))


def _in_model(image, enter, change, leave):
    colours = 1 if image.shape[2] < 3 else 3
    result = image.copy()
    for pixel in result.reshape(-1, image.shape[2]):
        pixel[:colours] = leave(*change(*enter(*np.resize(pixel[:colours], 3))))[:colours]
    return result


def contrast(image, sharpen=True):
    colours, result = 1 if image.shape[2] < 3 else 3, image.copy()
    value = image[..., :colours].max(2, keepdims=True)
    pull = (np.sin(np.pi * (np.clip(value, 0, 1) - 0.5)) + 1) / 2 / np.where(value == 0, 1, value) - 1
    result[..., :colours] *= 1 + (pull if sharpen else -pull) / 2
    return result


def modulate(image, brightness=100, saturation=100, hue=100, colorspace="HSL"):
    gains = (brightness / 100, saturation / 100)
    # Past white, HSL's own formula gives the opposite hue.
    enter, leave = colorsys.rgb_to_hls, lambda h, light, s: colorsys.hls_to_rgb(h, light, s * (light < 1))
    if colorspace != "HSL":
        enter, leave, gains = colorsys.rgb_to_hsv, colorsys.hsv_to_rgb, gains[::-1]
    return _in_model(image, enter, lambda h, u, v: ((h + (hue - 100) / 200) % 1, u * gains[0], v * gains[1]), leave)


def brightness_contrast(image, brightness, contrast):
    slope = 1 + contrast / 100 if contrast < 0 else 100 / (100 - contrast)
    return (image + brightness / 100 - 0.5) * slope + 0.5


def sigmoidal_contrast(image, sharpen, strength, midpoint):
    def curve(x):
        return np.tanh(strength / 2 * (x - midpoint / Q16))

    if sharpen:
        return (curve(image) - curve(0)) / (curve(1) - curve(0))
    inside = np.clip(image, 0, 1)
    height = np.clip(curve(0) + inside * (curve(1) - curve(0)), -1 + 1e-12, 1 - 1e-12)
    return midpoint / Q16 + 2 / strength * np.arctanh(height) + (image - inside)


def function(image, name, arguments):
    if name == "polynomial":
        return np.polyval(arguments, image)
    defaults = (1, 0, 0.5, 0.5) if name == "sinusoid" else (1, 0.5, 1, 0.5)
    rate, position, size, bias = (*arguments, *defaults[len(arguments) :])
    if name == "sinusoid":
        return size * np.sin(2 * np.pi * rate * image + np.radians(position)) + bias
    if name == "arcsin":
        return size / np.pi * np.arcsin(np.clip(2 / rate * (image - position), -1, 1)) + bias
    return size / np.pi * np.arctan(np.pi * rate * (image - position)) + bias


def _levels(values):
    return np.rint(np.clip(values, 0, 1) * Q16)


def _by_ranks(image, linked, mapping, levels=_levels):
    """`mapping` takes a channel and the sorted levels that govern it. Hidden colour and NaN don't count."""
    counted = levels(np.broadcast_to(intensity(image), image.shape) if linked else image).copy()
    if has_alpha(image):
        counted[image[..., -1] == 0, : None if linked else -1] = np.nan
    ranked = [np.sort(one[np.isfinite(one)]) for one in np.moveaxis(counted, 2, 0)]
    return np.dstack([mapping(image[..., c], one) for c, one in enumerate(ranked)])


def equalize(image, linked=True, exact=False):
    """In 16-bit levels, unless `exact`."""
    levels = np.asarray if exact else _levels

    def mapping(channel, ranked):
        lit = ranked[ranked != 0]
        return np.searchsorted(lit, levels(channel), side="right") / lit.size if lit.size else channel

    return _by_ranks(image, linked, mapping, levels)


def contrast_stretch(image, darkest, lightest, linked=True, exact=False):
    """The two are fractions of the pixels up to 1, and otherwise numbers of them."""
    levels = (lambda values: values * Q16) if exact else _levels

    def mapping(channel, ranked):
        area = channel.size
        first, last = (one * area * (ranked.size / area) if one <= 1 else one for one in (darkest, lightest))
        if not ranked.size:
            return channel
        low, high = ranked[int(first)], ranked[-1 - int(area - (area - last))]
        if low > high:
            return 1.0 * (levels(channel) >= low)
        return channel if low == high else np.clip((channel * Q16 - low) / (high - low), 0, 1)

    return _by_ranks(image, linked, mapping, levels)


def normalize(image, linked=True, exact=False):
    return contrast_stretch(image, 0.02, 0.01, linked, exact)
