"""libvips, on every core and without its cache of results."""

from __future__ import annotations

from typing import Any

import pyvips

from benchmarks.inputs import white_of
from benchmarks.peers import Filter
from magickcl.spec import Array

pyvips.cache_set_max(0)
load = pyvips.Image.new_from_array


def unload(image: Any) -> Array:
    return image.numpy()


def _precisions(array: Array) -> tuple[str, ...]:
    return ("float",) if array.dtype.kind == "f" else ("integer", "float")


def convolve(array: Array, mask: Array) -> list[Filter] | None:
    # Its cost grows with the number of taps, and is far behind OpenCV's from here on.
    if len(mask) > 9:
        return None
    weights = pyvips.Image.new_from_list((mask * 4096).tolist(), scale=4096)
    return [lambda image, one=one: image.conv(weights, precision=one).cast(image.format) for one in _precisions(array)]


def blur(array: Array, sigma: float, weights: Array) -> list[Filter]:
    def blurred(precision: str, cut: float) -> Filter:
        return lambda image: image.gaussblur(sigma, min_ampl=cut, precision=precision).cast(image.format)

    # Beyond this, only its 8-bit vector path comes near OpenCV; the others take ten times as long.
    precisions = _precisions(array) if sigma <= 2 else ("integer",) * (array.dtype == "uint8")
    return [blurred(one, cut) for one in precisions for cut in ((0.2, 0.01) if sigma <= 10 else (0.2,))]


def by_alpha(array: Array, run: Filter) -> Filter:
    white = white_of(array)
    return lambda image: run(image.premultiply(max_alpha=white)).unpremultiply(max_alpha=white).cast(image.format)


def resize(array: Array, size: tuple[int, int], filter: str) -> list[Filter] | None:
    across, down = size[0] / array.shape[1], size[1] / array.shape[0]
    if filter == "box":
        return [lambda image: image.shrink(1 / across, 1 / down)]
    return [lambda image, gap=gap: image.resize(across, vscale=down, gap=gap) for gap in (2, 0)]


def over(array: Array, other: Array) -> Filter | None:
    if array.dtype != "uint8":
        return None
    top = load(other, interpretation="srgb")
    return lambda image: image.copy(interpretation="srgb").composite2(top, "over")[: array.shape[2]]
