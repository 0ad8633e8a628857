"""ICC profiles for colour spaces that a file or a command only names. LittleCMS makes and applies them."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from magickcl.colorimetry import CURVES, D65, PRIMARIES, PowerLaw
from magickcl.spec import Array

# By their numbers in ITU-T H.273. PQ and HLG are missing, because no profile of this kind can describe them.
_CODED_PRIMARIES = {1: "sRGB", 5: "PAL", 6: "NTSC", 7: "NTSC", 9: "Rec.2020", 12: "Display P3"}
_CODED_CURVES = {
    **dict.fromkeys((1, 6, 14, 15), CURVES["Rec.2020"]),
    **{code: PowerLaw.of_gamma(gamma) for code, gamma in ((4, 2.2), (5, 2.8), (8, 1))},
    13: CURVES["sRGB"],
}
_LINEAR = PowerLaw.of_gamma(1)
_OWN_NAME = "RGB built-in"  # as LittleCMS describes every profile that it makes
_DATE = slice(24, 36)


@lru_cache(maxsize=8)
def _made(name: str, white: tuple[float, ...], primaries: tuple[tuple[float, ...], ...], curve: PowerLaw) -> bytes:
    """Grey if there are no primaries."""
    from imagecodecs import cms_profile

    options: dict[str, object] = {"whitepoint": [*white, 1]}
    if primaries:
        options["primaries"] = [value for primary in primaries for value in (*primary, 1)]
    if curve.toe_end:
        options["transferfunction"] = np.rint(65535 * curve.to_linear(np.linspace(0, 1, 1024))).astype(np.uint16)
    else:
        options["gamma"] = 1 / curve.exponent
    profile = bytearray(cms_profile("rgb" if primaries else "gray", **options))  # type: ignore[arg-type]
    profile[_DATE] = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)  # so that the same command gives the same file
    old, new = (one.ljust(len(_OWN_NAME)).encode("utf-16-be") for one in (_OWN_NAME, name))
    return bytes(profile).replace(old, new)


def named(space: str) -> bytes:
    return _made(space, D65, PRIMARIES[space], CURVES[space])


def of_chunks(chunks: Mapping[bytes, bytes], is_grey: bool) -> bytes | None:
    """The ICC profile equivalent to PNG's colour chunks. None for sRGB; LookupError if there is no equivalent."""
    name, white, primaries, curve = "sRGB", D65, PRIMARIES["sRGB"], CURVES["sRGB"]
    if len(codes := chunks.get(b"cICP", b"")) == 4:
        name = _CODED_PRIMARIES[codes[0]]
        primaries, curve = PRIMARIES[name], _CODED_CURVES[codes[1]]
    elif b"sRGB" not in chunks:
        # Programs write a gamma of 2.2 and Rec. 709's primaries to mean sRGB.
        if 1000 < (gamma := int.from_bytes(chunks.get(b"gAMA", b""), "big")) < 10**6 and abs(gamma - 45455) > 1000:
            curve = PowerLaw.of_gamma(1e5 / gamma)
        if len(chunks.get(b"cHRM", b"")) == 32:
            points = np.frombuffer(chunks[b"cHRM"], ">u4").reshape(4, 2) / 1e5
            is_sound = points[:, 1].all() and abs(np.linalg.det(points[2:] - points[1])) > 1e-3
            if is_sound and not np.allclose(points, [white, *primaries], rtol=0, atol=2e-3):
                white, primaries = tuple(points[0]), tuple(map(tuple, points[1:]))
    if curve == CURVES["sRGB"] and (is_grey or primaries == PRIMARIES["sRGB"]):
        return None
    is_named = CURVES.get(name) == curve and PRIMARIES[name] == primaries
    return _made(name if is_named else "Custom RGB", white, () if is_grey else primaries, curve)


def to_linear(colours: Array, profile: bytes) -> Array:
    """Floats from 0 to 1 in a profile, as linear sRGB. Colours outside its gamut are negative or above 1."""
    from imagecodecs import CMS, CmsError, cms_transform

    channels = colours.shape[2]
    try:
        return cms_transform(
            np.ascontiguousarray(colours * (100 if channels == 4 else 1), np.float32),  # Ink is in percent.
            profile,
            _made("Linear sRGB", D65, PRIMARIES["sRGB"], _LINEAR),
            colorspace={1: "gray", 3: "rgb", 4: "cmyk"}[channels],
            outcolorspace="rgb",
            intent=CMS.INTENT.RELATIVE_COLORIMETRIC,
            flags=CMS.FLAGS.BLACKPOINTCOMPENSATION,
        )
    except CmsError:
        raise ValueError(
            "its ICC profile is damaged or is for another kind of picture, so it can't be applied"
        ) from None


@lru_cache(maxsize=8)
def is_srgb(profile: bytes, channels: int) -> bool:
    """Whether it is sRGB, to within the differences among the many sRGB profiles."""
    if channels == 4:
        return False
    levels = np.linspace(0, 1, 5)
    colours = np.stack(np.meshgrid(*[levels] * channels), axis=-1).reshape(1, -1, channels)
    return np.allclose(to_linear(colours, profile), CURVES["sRGB"].to_linear(colours), rtol=0, atol=2e-3)
