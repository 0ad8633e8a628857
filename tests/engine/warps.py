"""The engine's gather and padding as operations, and the same in float64."""

import math
from dataclasses import dataclass

import numpy as np

from magickcl import Operation
from magickcl.engine.gather import affine, gather
from magickcl.engine.padding import padded
from magickcl.engine.stages import Edge

FILL = (0.2, 0.4, 0.8, 0.0, 0.6)
_MODES = {"repeat": "edge", "fill": "edge", "tile": "wrap", "mirror": "symmetric", "reflect": "reflect"}


def _edge(image, rule):
    return Edge(rule, tuple(image.white * value for value in FILL))


@dataclass(frozen=True)
class Warp(Operation):
    matrix: tuple
    size: tuple
    interpolator: str
    rule: str

    def lower(self, image):
        return gather(image, affine(self.matrix, *self.size), self.interpolator, _edge(image, self.rule))

    def reference(self, image):
        y, x = np.mgrid[: self.size[1], : self.size[0]]
        a, b, c, d, e, f = self.matrix
        across, down = (taps_of(one, self.interpolator) for one in (a * x + b * y + c, d * x + e * y + f))
        return sum((u * v)[..., None] * _read(image, x, y, self.rule) for x, u in across for y, v in down)


@dataclass(frozen=True)
class Pad(Operation):
    margins: tuple
    rule: str

    def lower(self, image):
        return padded(image, *self.margins, _edge(image, self.rule))

    def reference(self, image):
        left, top, right, bottom = self.margins
        y, x = np.mgrid[-top : image.shape[0] + bottom, -left : image.shape[1] + right]
        return _read(image, x, y, self.rule)


def turned(degrees, scale, x=-2.3137, y=1.7291):
    cos, sin = scale * math.cos(math.radians(degrees)), scale * math.sin(math.radians(degrees))
    return cos, -sin, x, sin, cos, y


def taps_of(position, interpolator):
    """(index, weight) for each tap."""
    if interpolator == "nearest":
        return [(np.floor(position + 0.5).astype(int), np.ones_like(position))]
    indices = [np.floor(position).astype(int) + step for step in (-1, 0, 1, 2)]
    return [(index, _weight(np.abs(position - index), interpolator)) for index in indices]


def _weight(d, interpolator):
    if interpolator == "bilinear":
        return np.maximum(1 - d, 0)
    return np.where(d < 1, 1.5 * d**3 - 2.5 * d**2 + 1, -0.5 * d**3 + 2.5 * d**2 - 4 * d + 2)


def _read(image, x, y, rule):
    def folded(index, size):
        margin = np.abs(index).max() + 1
        return np.pad(np.arange(size), margin, _MODES[rule])[index + margin]

    height, width, channels = image.shape
    rows, columns = folded(y, height), folded(x, width)
    fill = [FILL[i] for i in ([0], [0, 4], [0, 1, 2], [0, 1, 2, 4])[channels - 1]]
    return np.where((((rows != y) | (columns != x)) & (rule == "fill"))[..., None], fill, image[rows, columns])
