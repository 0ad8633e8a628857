"""Combining two pictures of one size, space and scale, with straight alpha: compositing operators and masks."""

from __future__ import annotations

import math
from typing import NamedTuple

from magickcl import geometry
from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.methods import spaces
from magickcl.methods.magick import follows_magick
from magickcl.methods.matte import hidden_as_black
from magickcl.spec import LIMITS, Rect

#: The blend modes whose results may leave the range.
ARITHMETIC = ("minus_src", "minus_dst", "divide_src", "divide_dst")
#: In the order of the enum in cl_programs/points/overlay.cl.
BLENDS = (
    *("over", "multiply", "screen", "overlay", "darken", "lighten", "difference", "exclusion"),
    *("hard_light", "soft_light", "color_dodge", "color_burn", *ARITHMETIC),
)
#: These take a weight for each picture.
WEIGHTED = ("dissolve", "blend")
MAX_WEIGHT = 1000
ALPHA_COPIES = ("copy_alpha", "copy_opacity")

# Also in an enum's order. A share is the part of a picture that survives: none, all, or what lies within or without
# the other one.
_NONE, _ALL, _WITHIN, _WITHOUT = range(4)
# Each Porter-Duff operator's and blend mode's shares of the top and of the base.
_SHARES = {
    **dict.fromkeys((*BLENDS, "src_over"), (_ALL, _WITHOUT)),
    "plus": (_ALL, _ALL),
    "clear": (_NONE, _NONE),
    **dict.fromkeys(("src", "copy", "replace"), (_ALL, _NONE)),
    **dict.fromkeys(("in", "src_in"), (_WITHIN, _NONE)),
    **dict.fromkeys(("out", "src_out"), (_WITHOUT, _NONE)),
    **dict.fromkeys(("atop", "src_atop"), (_WITHIN, _WITHOUT)),
    "dst": (_NONE, _ALL),
    "dst_over": (_WITHOUT, _ALL),
    "dst_in": (_NONE, _WITHIN),
    "dst_out": (_NONE, _WITHOUT),
    "dst_atop": (_WITHOUT, _WITHIN),
    "xor": (_WITHOUT, _WITHOUT),
}
OPERATORS = (*_SHARES, *WEIGHTED, *ALPHA_COPIES)


class Division(NamedTuple):
    """A picture's note of what black divided by black is, as a fraction of white. ImageMagick's versions differ."""

    black_by_black: float = 0.0


def keeps_base(operator: str) -> bool:
    """Whether the base always survives where the top is transparent."""
    return operator in _SHARES and _SHARES[operator][1] in (_ALL, _WITHOUT)


def lowers_alpha(operator: str) -> bool:
    """Whether a Porter-Duff operator can make an opaque base translucent."""
    top_share, base_share = _SHARES[operator]
    return not (base_share == _ALL or (base_share == _WITHOUT and top_share in (_ALL, _WITHIN)))


def weights_in(arguments: str, operator: str) -> tuple[float, float]:
    """The top's and the base's weights, from ImageMagick's `compose:args` for `dissolve` or `blend`."""
    given = geometry.numbers(arguments)
    if len(given.values) not in (1, 2) or any(abs(one or 0) >= 100 * (MAX_WEIGHT - 1) for one in given.values):
        raise ValueError(f"expected one or two percentages of moderate size, such as 30 or 30x60, not {arguments!r}")
    top = given.get(0, 0) / 100
    if operator == "blend":
        return top, given.get(1, 100 - 100 * top) / 100
    # Past 100%, a dissolve goes on to fade the base out.
    return min(max(top, 0), 1), min(max(given.get(1, 200 - 100 * top) / 100, 0), 1)


def widened(base: Picture, top: Picture, alpha: bool = False) -> Picture:
    """`base` with as many colours as `top`, and with alpha if that is asked for."""
    base = spaces.coloured(base) if top.spec.colours > base.spec.colours else base
    return base.with_alpha() if alpha else base


def _blend_values(base: Picture, operator: str) -> dict[str, float]:
    """On integers, a difference or a quotient is clamped before alpha weights it. ImageMagick's is not."""
    white, dtype = base.white, base.spec.dtype
    bounded = operator in ARITHMETIC and dtype.kind in "ub" and not follows_magick(base)
    return {
        "white": white,
        "per_white": 1 / white,
        "ceiling": LIMITS[dtype][1] * white / (base.home.white or white) if bounded else 0,
        "bounded": bounded,
        "blend": BLENDS.index(operator) if operator in BLENDS else 0,
    }


def composited(base: Picture, top: Picture, operator: str, opacity: float = 1.0) -> Picture:
    """By a Porter-Duff operator or a blend mode. `base` must have alpha if the result needs it."""
    top_share, base_share = _SHARES[operator]
    if base_share == _ALL and (top_share == _NONE or (top_share == _WITHOUT and not base.spec.alpha)):
        return base
    values = _blend_values(base, operator) | {"top_share": top_share, "base_share": base_share}
    values["black_by_black"] = base.note(Division).black_by_black * base.white
    # An error in alpha would be divided by.
    gain = 1 if operator == "over" and not (base.spec.alpha or top.stage.error) else math.inf
    function = call("points/overlay.composite", opacity=opacity, **values)
    return base.point(function.with_error_gain(gain), top.with_alpha())


def colours_blended(base: Picture, top: Picture, operator: str, opacity: float, error_gain: float) -> Picture:
    """A blend mode, or `plus`, of the colours alone. Alpha stays the base's."""
    values = _blend_values(base, operator) | {"adds": operator == "plus"}
    return base.point(call("points/overlay.blend_colours", opacity=opacity, **values).with_error_gain(error_gain), top)


def weighted(base: Picture, top: Picture, operator: str, weights: tuple[float, float]) -> Picture:
    """`dissolve` or `blend`. A base without alpha gains none: it gets the result's colours."""
    values = {"top_weight": weights[0], "base_weight": weights[1], "white": base.white, "per_white": 1 / base.white}
    values |= {"over": operator == "dissolve", "erases": base.spec.alpha or follows_magick(base)}
    return base.point(call("points/overlay.weighted_sum", **values), top.with_alpha())


def coverage(image: Picture) -> Picture:
    """One channel from 0 to 1: its alpha if it has that, or else its grey level. Any space and scale will do."""
    if not image.spec.alpha and image.spec.colours > 1 and image.spec.space not in (None, "sRGB"):
        image = spaces.convert(image, "sRGB")
    red, _, blue = spaces.LUMA_709
    function = call("points/overlay.coverage", red=red, blue=blue, white=image.white, per_white=1 / image.white)
    return image.point(function, colours=1, alpha=False, white=1.0)


def with_alpha_from(base: Picture, cover: Picture, opacity: float = 1.0) -> Picture:
    """`cover` is a `coverage`. What was hidden comes out black, unless ImageMagick's result is wanted."""
    base = hidden_as_black(base) if base.spec.alpha and not follows_magick(base) else base
    return base.point(call("points/overlay.copy_alpha", gain=opacity * base.white), cover, alpha=True)


def mixed(
    base: Picture, result: Picture, mask: Picture | None, opacity: float = 1.0, error_gain: float = math.inf
) -> Picture:
    """A cross-fade from `base` to `result`, by `opacity` times a `coverage`."""
    # Going half way must not depend on how far out of range the result was.
    result = spaces.clamped_as_stored(result).premultiplied(False)
    base = widened(base, result, result.spec.alpha)
    inputs = (result.with_alpha() if base.spec.alpha else result, *([mask] if mask else []))
    function = call("points/overlay.through_mask" if mask else "points/overlay.part_way", opacity=opacity)
    return base.point(function.with_error_gain(error_gain), *inputs)


def within(rect: Rect, inside: Picture, outside: Picture) -> Picture:
    """`inside` within the rectangle, and `outside` elsewhere. They have one form."""
    function = call("points/overlay.confine", left=rect.x, top=rect.y, width=rect.width, height=rect.height)
    return inside.point(function, outside)
