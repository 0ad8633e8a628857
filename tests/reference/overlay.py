"""Compositing in float64, from the W3C's definitions. Images are (H, W, C) fractions of white, alpha last."""

import numpy as np


def _hard_light(source, base):
    return np.where(source <= 0.5, 2 * source * base, 1 - 2 * (1 - source) * (1 - base))


def _soft_light(source, base):
    lifted = np.where(base <= 0.25, ((16 * base - 12) * base + 4) * base, np.sqrt(np.abs(base)))
    darker = base - (1 - 2 * source) * base * (1 - base)
    return np.where(source <= 0.5, darker, base + (2 * source - 1) * (lifted - base))


def _dodge(source, base):
    return np.where(base <= 0, 0, np.where(source >= 1, 1, np.minimum(1, base / (1 - source))))


def _burn(source, base):
    return np.where(base >= 1, 1, np.where(source <= 0, 0, 1 - np.minimum(1, (1 - base) / source)))


BLENDS = {
    "multiply": np.multiply,
    "screen": lambda source, base: source + base - source * base,
    "overlay": lambda source, base: _hard_light(base, source),
    "darken": np.minimum,
    "lighten": np.maximum,
    "difference": lambda source, base: np.abs(source - base),
    "exclusion": lambda source, base: source + base - 2 * source * base,
    "hard_light": _hard_light,
    "soft_light": _soft_light,
    "color_dodge": _dodge,
    "color_burn": _burn,
}


def _divide(dividend, divisor):
    return np.where(divisor == 0, dividend > 0, dividend / np.where(divisor, divisor, 1))


ARITHMETIC = {
    "minus_src": lambda source, base: base - source,
    "minus_dst": lambda source, base: source - base,
    "divide_src": lambda source, base: _divide(base, source),
    "divide_dst": _divide,
}
#: The shares of the overlay and of the base, from their alphas.
SHARES = {
    "clear": lambda s, d: (0, 0),
    "src": lambda s, d: (1, 0),
    "copy": lambda s, d: (1, 0),
    "dst": lambda s, d: (0, 1),
    "over": lambda s, d: (1, 1 - s),
    "dst_over": lambda s, d: (1 - d, 1),
    "in": lambda s, d: (d, 0),
    "dst_in": lambda s, d: (0, s),
    "out": lambda s, d: (1 - d, 0),
    "dst_out": lambda s, d: (0, 1 - s),
    "atop": lambda s, d: (d, 1 - s),
    "dst_atop": lambda s, d: (1 - d, s),
    "xor": lambda s, d: (1 - d, 1 - s),
    "plus": lambda s, d: (1, 1),
}
OPERATORS = [*SHARES, *BLENDS]


def split(image):
    """Colours and alpha."""
    if image.shape[2] in (1, 3):
        return image, np.ones_like(image[..., :1])
    return image[..., :-1], image[..., -1:]


def _blended(source, base, operator, clamp):
    result = (BLENDS | ARITHMETIC | {"plus": np.add})[operator](source, base)
    return result.clip(0, 1) if clamp and operator in ARITHMETIC else result


def _combine(base, base_alpha, source, source_alpha, operator, clamp):
    with np.errstate(all="ignore"):
        if operator in BLENDS | ARITHMETIC:
            source = (1 - base_alpha) * source + base_alpha * _blended(source, base, operator, clamp)
        ours, theirs = SHARES.get(operator, SHARES["over"])(source_alpha, base_alpha)
        alpha = np.minimum(1, ours * source_alpha + theirs * base_alpha)
        colour = (ours * source_alpha * source + theirs * base_alpha * base) / alpha
    return np.where(alpha > 0, colour, 0), alpha


def overlay(base, other, x=0, y=0, operator="over", opacity=1.0, clamp=False):
    """The result, always with alpha. Only the overlay's rectangle changes. `clamp` is for integer images."""
    (colour, alpha), (source, source_alpha) = split(base), split(other)
    shape = (*base.shape[:2], max(colour.shape[2], source.shape[2]))
    result = np.dstack([np.broadcast_to(colour, shape), alpha])
    rows, columns = np.mgrid[: shape[0], : shape[1]]
    inside = (rows >= y) & (rows < y + len(other)) & (columns >= x) & (columns < x + other.shape[1])
    under, at = result[inside], (rows[inside] - y, columns[inside] - x)
    combined = _combine(under[:, :-1], under[:, -1:], source[at], opacity * source_alpha[at], operator, clamp)
    result[inside] = np.hstack(combined)
    return result


def visible(image, clip=False):
    """Colour times alpha, and alpha: what can be seen of an image."""
    colour, alpha = split(np.clip(image, 0, 1) if clip else image)
    return np.dstack([colour * alpha, alpha])


def straight(premultiplied):
    colour, alpha = premultiplied[..., :-1], premultiplied[..., -1:].clip(0, 1)
    return np.dstack([np.where(alpha > 0, colour / np.where(alpha, alpha, 1), 0), alpha])


def cross_fade(first, second, weight):
    return straight(visible(first) * (1 - weight) + visible(second) * weight)


def layer(image, result, operator="over", mask=1.0, opacity=1.0, clamp=False):
    """`result` is an operation's on `image`."""
    if operator in (*BLENDS, *ARITHMETIC, "plus"):
        (colour, alpha), (source, source_alpha) = split(image), split(result)
        change = (_blended(source, colour, operator, clamp) - colour) * (source_alpha > 0)
        result, opacity = np.dstack([colour + opacity * change, alpha]), 1
    elif operator != "over":
        result = overlay(image, result, operator=operator)
    return cross_fade(image, result.clip(0, 1) if clamp else result, mask * opacity)
