"""Colour spaces: the steps between them, and how integers encode them.

The spaces form a tree rooted in sRGB, and a conversion walks it. A converted picture holds its space's
natural values (Lab's L from 0 to 100) until `settle` takes it back to the image's own space and encoding.

An ICC profile says what the values at the root really are. A step that comes back there leaves it alone. One that
changes the image's own space, or its number of colours, first converts from the profile, so the look is kept.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from magickcl.colorimetry import lab_curve
from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.methods.magick import follows_magick
from magickcl.spec import UNKNOWN_PROFILE, USHORT, Array, Spec, full_scale

if TYPE_CHECKING:
    from magickcl.profiles import Rendering

Step = Callable[[Picture], Picture]

#: Linear Rec.709 to XYZ under D65, and adapted to D50 by Bradford's method.
TO_XYZ = np.array(
    [[0.4124564, 0.3575761, 0.1804375], [0.2126729, 0.7151522, 0.0721750], [0.0193339, 0.1191920, 0.9503041]]
)
TO_XYZ_D50 = np.array(
    [
        [0.43604125, 0.38511291, 0.14304584],
        [0.22248454, 0.71690508, 0.06061038],
        [0.01392019, 0.09706724, 0.71391257],
    ]
)
#: ImageMagick's weights for grey, applied to the values as they are encoded.
LUMA_709 = (0.212656, 0.715158, 0.072186)
LUMA_601 = (0.299, 0.587, 0.114)


class Encoding(NamedTuple):
    """A picture's note of how its colours are stored, where that is not our usual way."""

    magick: bool = False  # ImageMagick's own pixels, which centre chroma on exactly half of white
    fractions: bool = False  # float Lab is encoded as integers are, for a step that needs black and white


class Colour(NamedTuple):
    """A picture's note of what has been done to its colours."""

    entered_luma: bool = False  # from sRGB to YUV or YCbCr
    left_lab: bool = False
    output_space: str | None = "other RGB space"  # the one that it is in, if its spec is `recoloured`
    mosaic: str | None = None  # the Bayer pattern that was declared for it


def mixed(image: Picture, matrix: ArrayLike, offsets: ArrayLike = (0.0, 0.0, 0.0)) -> Picture:
    """Three colours from three: matrix · colours + offsets."""
    rows = np.column_stack([np.asarray(matrix), np.asarray(offsets)])
    return image.point(call("points/spaces.mix_colours", rows=rows), colours=3)


def coloured(image: Picture) -> Picture:
    """Grey as three equal colours."""
    if image.spec.colours != 1:
        return image
    return without_profile(image).point(call("engine/pixels.unchanged").copying(), colours=3)


def _scaled(image: Picture, gains: Array, offsets: Array) -> Picture:
    return image.point(call("points/spaces.scale_colours", terms=np.concatenate([gains, offsets])), colours=3)


def luma_chroma_matrix(luma: tuple[float, float, float], blue_range: float = 0.5, red_range: float = 0.5) -> Array:
    """From R, G, B to luma and the two colour differences, scaled to ± their range."""
    blue, red = np.array([0, 0, 1]) - luma, np.array([1, 0, 0]) - luma
    return np.array([luma, blue * blue_range / blue[2], red * red_range / red[0]])


_LUMA_CHROMA = {"YUV": luma_chroma_matrix(LUMA_601, 0.436, 0.615), "YCbCr": luma_chroma_matrix(LUMA_601)}
# ImageMagick's own pixels get its coefficients. On the way back it uses the standard luma.
_MAGICK_LUMA = (0.298839, 0.586811, 0.114350)
_MAGICK_LUMA_CHROMA = {
    "YUV": np.array([_MAGICK_LUMA, (-0.147, -0.289, 0.436), (0.615, -0.515, -0.100)]),
    "YCbCr": np.array([_MAGICK_LUMA, *_LUMA_CHROMA["YCbCr"][1:]]),
}


def luma_chroma_of(image: Picture, space: str) -> Array:
    """The matrix from sRGB to YUV or YCbCr, for this picture's pixels."""
    return (_MAGICK_LUMA_CHROMA if is_magicks(image) else _LUMA_CHROMA)[space]


def _luma_chroma(image: Picture, space: str, entering: bool, centre: float = 0.5) -> Picture:
    """To or from YUV or YCbCr, with neutral chroma at `centre`."""
    matrix = luma_chroma_of(image, space)
    offsets = np.array([0, centre, centre])
    if entering:
        return mixed(image, matrix, offsets).noted(Colour, entered_luma=True)
    # ImageMagick comes back by other weights than it went in with. A chain's round trip must not.
    inverse = np.linalg.inv(matrix if image.note(Colour).entered_luma else [LUMA_601, *matrix[1:]])
    return mixed(image, inverse, -inverse @ offsets)


class _Space(NamedTuple):
    parent: str
    enter: Step
    leave: Step


def _by_functions(parent: str, enter: str, leave: str) -> _Space:
    return _Space(
        parent,
        lambda image: image.point(call(f"points/spaces.{enter}")),
        lambda image: image.point(call(f"points/spaces.{leave}")),
    )


def _by_saturation(name: str, colours: int = 3) -> _Space:
    """These divide by the brightness, which only floats can take past the pole. ImageMagick's go through it."""

    def step(function: str, colours: int) -> Step:
        def converted(image: Picture) -> Picture:
            unbounded = image.spec.dtype.kind == "f" and not (is_magicks(image) or follows_magick(image))
            return image.point(call(function, unbounded=unbounded), colours=colours)

        return converted

    return _Space("sRGB", step(f"points/spaces.to_{name}", colours), step(f"points/spaces.from_{name}", 3))


def _by_matrix(parent: str, matrix: Array) -> _Space:
    inverse = np.linalg.inv(matrix)
    return _Space(parent, lambda image: mixed(image, matrix), lambda image: mixed(image, inverse))


def _by_luma(space: str) -> _Space:
    return _Space(
        "sRGB", lambda image: _luma_chroma(image, space, True), lambda image: _luma_chroma(image, space, False)
    )


def _lab(to_xyz: Array) -> _Space:
    # Each row is divided by its sum, the white point, so greys have no chroma.
    relative = _by_matrix("linear", to_xyz / to_xyz.sum(axis=1, keepdims=True))
    curve = _by_functions("linear", "to_lab", "from_lab")
    return _Space(
        "linear",
        lambda image: curve.enter(relative.enter(image)),
        lambda image: relative.leave(curve.leave(image)).noted(Colour, left_lab=True),
    )


_TREE = {
    "linear": _by_functions("sRGB", "to_linear", "from_linear"),
    "HSV": _by_saturation("hsv"),
    "HSL": _by_saturation("hsl"),
    "XYZ": _by_matrix("linear", TO_XYZ),
    "Lab": _lab(TO_XYZ),
    "LabD50": _lab(TO_XYZ_D50),
    "YUV": _by_luma("YUV"),
    "YCbCr": _by_luma("YCbCr"),
    "CMYK": _by_saturation("cmyk", colours=4),
}
SPACES = ("sRGB", *_TREE)
#: These say what a colour is by themselves, so a profile has no bearing on them.
ABSOLUTE = ("XYZ", "Lab", "LabD50")
# A profile describes the RGB from which these were computed.
_OF_RGB = ("HSV", "HSL", "YUV", "YCbCr")


def _lineage(space: str) -> list[str]:
    if space not in SPACES:
        raise ValueError(f"the image's colour space, {space}, can't be converted; known ones are {', '.join(SPACES)}")
    return [] if space == "sRGB" else [space, *_lineage(_TREE[space].parent)]


def is_magicks(image: Picture) -> bool:
    """Whether the pixels come from a Wand image."""
    return image.note(Encoding).magick


def encoding(image: Picture) -> tuple[Array, Array] | None:
    """Scales and offsets from the space's natural values to stored fractions of white, if they differ."""
    space, white = image.spec.space, image.home.white
    if space not in ("Lab", "LabD50", "YUV", "YCbCr"):
        return None
    magick, fractions = image.note(Encoding)
    if image.spec.dtype.kind == "f" and not (magick or fractions):
        return None
    if space in ("Lab", "LabD50"):
        centre = 0.5 if magick else 128 / 255
        return np.array([1 / 100, 1 / 255, 1 / 255]), np.array([0, centre, centre])
    # Neutral chroma is an integer, such as 128.
    return (np.ones(3), np.array([0, 0.5, 0.5]) / white) if white and not magick else None


def check_standard(image: Picture, reader: str = "a colour conversion") -> None:
    if image.spec.recoloured and (output := image.note(Colour).output_space):
        raise ValueError(f"{reader} can't read the {output} that CLColorOut makes; put it before CLColorOut")


def in_fractions(image: Picture, step: Step) -> Picture:
    """Runs a step for which values go from black to white. Float Lab's own don't, so they are encoded around it."""
    space = image.spec.space
    if space not in ("Lab", "LabD50") or encoding(image):
        return step(image)
    encoded = settle(convert(image, space).noted(Encoding, fractions=True))
    result = step(encoded)
    return image if result is encoded else settle(convert(result, space).noted(Encoding, fractions=False))


def _way(image: Picture, space: str) -> _Space:
    """The plain formula would give other inks for the same colour, so CMYK that has a profile goes through that."""
    if space != "CMYK" or not (inks := image.spec.profile):
        return _TREE[space]
    from magickcl import profiles
    from magickcl.methods.icc.transforms import transform

    if profiles.colours_of(inks) != 4 or profiles.fault_of(inks, as_target=True):
        return _TREE[space]
    return _Space(
        "sRGB",
        lambda image: transform(profiles.srgb(3), inks, profiles.RELATIVE).applied(image),
        lambda image: transform(inks, profiles.srgb(3), profiles.RELATIVE).applied(image),
    )


def convert(image: Picture, space: str) -> Picture:
    """In the natural values of `space`, with white at 1. Grey stays grey in sRGB and linear only."""
    image = image.premultiplied(False).unit()
    if not image.decoded and (stored := encoding(image)):
        image = _scaled(image, 1 / stored[0], -stored[1] / stored[0])
    if space != (image.spec.space or "sRGB"):
        check_standard(image)
        up, down = _lineage(image.spec.space or "sRGB"), _lineage(space)
        for name in [name for name in up if name not in down]:
            image = _way(image, name).leave(image)
        for name in [name for name in reversed(down) if name not in up]:
            image = _way(image, name).enter(image)
    return image.relabelled(space=space)._replace(decoded=True)


def settle(image: Picture) -> Picture:
    """Back in the image's own space and encoding, at any scale."""
    if not image.decoded:
        return image
    image = convert(image, image.home.space or "sRGB") if image.spec.space != (image.home.space or "sRGB") else image
    if stored := encoding(image):
        image = _scaled(image.premultiplied(False).unit(), *stored)
    return image.relabelled(space=image.home.space)._replace(decoded=False)


def ready_to_magnify(image: Picture) -> Picture:
    """For a step that may magnify errors. Float's rounding on the way back from Lab is near half a 16-bit quantum."""
    return image._replace(wants_doubles=True) if image.spec.dtype == USHORT and image.note(Colour).left_lab else image


def _directly(image: Picture, space: str) -> Picture | None:
    """A settled picture in the encoding of `space`, if one step at its present scale can do that."""
    source = image.spec.space or "sRGB"
    entering = source == "sRGB"
    other = space if entering else source
    if not entering and space != "sRGB":
        return None
    if other in _LUMA_CHROMA:
        stored = encoding(image.relabelled(space=other))
        return _luma_chroma(image, other, entering, image.white * (0.5 + (stored[1][1] if stored else 0)))
    if other == "HSV" and image.spec.dtype.kind == "u" and image.white >= 1:
        if entering:
            return image.point(call("points/spaces.to_integer_hsv", white=image.white), colours=3)
        return image.point(call("points/spaces.from_integer_hsv", per_white=1 / image.white))
    return None


def moved_to(image: Picture, space: str) -> Picture:
    """In `space`, which also becomes the space of the chain's result."""
    if image.spec.profile and space != (image.home.space or "sRGB"):
        image = without_profile(image, space)
    if space != (image.spec.space or "sRGB"):
        image = image.premultiplied(False)
        direct = None if image.decoded else _directly(image, space)
        image = convert(image, space) if direct is None else direct
    return image.relabelled(space=space, declared=False).rehomed(space=space)


def profile_fault(spec: Spec) -> str | None:
    """Why its profile can't be applied to it, as the rest of a sentence about the profile."""
    from magickcl import profiles

    assert spec.profile
    if fault := profiles.fault_of(spec.profile):
        return fault
    kinds = {1: "grey", 3: "RGB", 4: "CMYK"}
    wanted = kinds[profiles.colours_of(spec.profile)]
    found = spec.space if spec.space in ABSOLUTE or spec.space not in (None, *SPACES) else kinds[spec.colours]
    return None if wanted == found else f"is for {wanted} pictures, and this one is {found}"


def profile_in_force(image: Picture) -> bytes | None:
    """Viewers ignore a profile that is damaged or is for another kind of picture, so it is no part of the look."""
    spec = settle(image).spec
    return spec.profile if spec.profile and spec.white and not profile_fault(spec) else None


def _as_labelled(image: Picture, space: str) -> Picture:
    """For values that are settled in `space`. An array's stays undeclared while it can."""
    label = None if space == "sRGB" and image.home.space is None else space
    return image.relabelled(space=label, declared=False).rehomed(space=label)._replace(decoded=False)


def _described(image: Picture) -> Picture:
    """The values that its profile describes, with straight alpha."""
    image = settle(image.premultiplied(False))
    return settle(moved_to(image.relabelled(profile=None), "sRGB")) if image.spec.space in _OF_RGB else image


def in_profile(image: Picture, target: bytes, rendering: Rendering | None = None) -> Picture:
    """Converted from its own profile, which must suit it, or else from sRGB. The chain's result is in `target` too."""
    from magickcl import profiles
    from magickcl.methods.icc.transforms import transform

    source, image = image.spec.profile, settle(image)
    if not source and image.home.space not in (None, "sRGB"):
        image = settle(moved_to(image, "sRGB"))
    conversion = transform(source or profiles.srgb(image.spec.colours), target, rendering or profiles.USUAL)
    if conversion.steps or image.home.space in _OF_RGB:
        image = conversion.applied(_described(image))
        image = _as_labelled(image, "CMYK" if image.spec.colours == 4 else "sRGB")
    return image.relabelled(profile=target)


def without_profile(image: Picture, heading: str = "sRGB") -> Picture:
    """With the same look and no profile. If that takes a conversion, the chain's result becomes sRGB; grey stays grey.

    `heading` is the space that it will be in next. Colours beyond sRGB's gamut are kept where that can hold them.
    """
    if not image.spec.profile:
        return image
    from magickcl import profiles
    from magickcl.methods.icc.transforms import transform

    source = profile_in_force(image)
    to_srgb = source and transform(source, profiles.srgb(profiles.colours_of(source)))
    if not (to_srgb and to_srgb.steps):
        return image.relabelled(profile=None)
    premultiplied, image = image.spec.premultiplied, _described(image).relabelled(profile=None, recoloured=False)
    if heading in ("linear", *ABSOLUTE):
        linear = _as_labelled(to_srgb.without_encoding().applied(image), "sRGB")
        return linear.relabelled(space="linear")._replace(decoded=True)
    result = _as_labelled(to_srgb.applied(image), "sRGB")
    if image.spec.dtype.kind != "f":
        result = result.clamped()
    elif heading == "gray":  # The curve's steep foot would give negative light far too much weight.
        result = result.point(call("engine/pixels.clamp_all", low=0.0, high=np.inf))
    return result.scaled_to(image.white).premultiplied(premultiplied)


def _in_profile_of(other: Picture, image: Picture) -> Picture:
    """A second image in the profile that the two will have together. Colour takes a grey `image` to sRGB."""
    theirs, ours = other.spec, image.spec
    if ours.profile == UNKNOWN_PROFILE:
        return other
    if theirs.colours > ours.colours == 1:
        return without_profile(other)
    if theirs.profile == ours.profile:
        return other
    source, target = profile_in_force(other), profile_in_force(image)
    if theirs.colours == ours.colours == 4 and not (source and target):
        pass  # Unlabelled inks are taken to be the same inks.
    elif target:
        before, other = other.stage, in_profile(other.relabelled(profile=source), target)
        if other.stage is not before and ours.dtype.kind != "f":
            other = other.point(call("engine/pixels.clamp_all", low=0.0, high=other.white))
        if ours.space not in _OF_RGB:
            other = other.relabelled(space=ours.space).rehomed(space=ours.space)
    else:
        other = without_profile(other, ours.space or "sRGB")
    return other.relabelled(profile=ours.profile)


def _stored_like(image: Picture, model: Picture) -> Picture:
    image = image.relabelled(dtype=model.spec.dtype)._replace(home=model.home)
    return image.noted(Encoding, **model.note(Encoding)._asdict())


def in_quantum(image: Picture, dtype: np.dtype[Any], magick: bool) -> Picture:
    """Scaled, encoded and rounded for a quantum's usual white, in ImageMagick's encoding or ours."""
    target = image.relabelled(dtype=dtype, white=image.white).rehomed(white=full_scale(dtype), rescaled=True)
    target = target.noted(Encoding, magick=magick)
    if image.decoded or encoding(image) or encoding(target):
        target = settle(_stored_like(convert(image, image.spec.space or "sRGB"), target))
    return target.in_home_alpha().quantized()


def from_magick(image: Picture) -> Picture:
    """ImageMagick's pixels as an array of the same quantum would hold them."""
    return in_quantum(image.noted(Encoding, magick=True), image.spec.dtype, magick=False)


def clamped_as_stored(image: Picture) -> Picture:
    """Between the steps of a chain: what a separate call would return, without the rounding. Floats are left alone."""
    # A needless clamp would hide from the next step that it has integers, and cost it its quick methods.
    if image.spec.dtype.kind == "f" or image.stage.is_bounded_by(image.spec.dtype):
        return image
    return (settle(image).in_home_alpha() if image.decoded or image.spec.alpha else image).clamped()


def matched(other: Picture, image: Picture) -> Picture:
    """A second image with straight alpha, in the profile, space, encoding and scale of the settled `image`."""
    other = _in_profile_of(other.premultiplied(False), image)
    space = image.spec.space or "sRGB"
    if image.note(Colour).mosaic and other.spec.colours == 1:
        other = other.relabelled(space=space)  # another mosaic
    first, second = ((one.spec.dtype, one.home.white, one.note(Encoding)) for one in (other, image))
    encodings_differ = other.decoded or (first != second and (encoding(other) or encoding(image)))
    if space != (other.spec.space or "sRGB") or encodings_differ:
        other = settle(_stored_like(convert(other, space), image))
    return other.scaled_to(image.white)


def neutral(image: Picture, level: float) -> tuple[float, ...]:
    """The four stored colours of a settled picture's black (0), grey or white (1), as fractions of white."""
    space = image.spec.space
    if space == "CMYK":
        return (0.0, 0.0, 0.0, 1 - level)
    natural = {
        "HSV": (0, 0, level),
        "HSL": (0, 0, level),
        "XYZ": TO_XYZ.sum(axis=1) * level,
        "Lab": (100 * level, 0, 0),
        "LabD50": (100 * level, 0, 0),
        "YUV": (level, 0.5, 0.5),
        "YCbCr": (level, 0.5, 0.5),
    }.get(space or "sRGB", (level,) * 3)
    scale, offset = encoding(image) or (1, 0)
    return (*(np.asarray(natural) * scale + offset), 0.0)


def lab_of(relative: Array) -> Array:
    """Of one colour, whose XYZ is relative to white's."""
    x, y, z = lab_curve(relative)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])
