"""The hooks for `resize`, `reduce`, `transpose` and `transform`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import index

import numpy as np
from PIL import Image

from magickcl.accelerated.cores import LAYOUTS, MOVABLE, computed, first_pixel, floats_agree, in_one_block, read
from magickcl.accelerated.hooks import Examples, Hook, Work, noise
from magickcl.bridges.pillow import Core
from magickcl.limits import MAX_RESIZE_SIDE
from magickcl.methods.orientation import oriented
from magickcl.methods.pillow import neighbours, sizing
from magickcl.spec import Rect

_NEAREST = Image.Resampling.NEAREST
_PATCHES = {_NEAREST: 1, Image.Resampling.BILINEAR: 2, Image.Resampling.BICUBIC: 4}
_MATRIX_SIZES = {Image.Transform.AFFINE: 6, Image.Transform.PERSPECTIVE: 8}
# The blocks for which Pillow has loops of their own, and whose size is no power of two.
_OWN_LOOPS = ((1, 3), (3, 1), (3, 3), (5, 5))
# The arguments of `oriented`.
_TRANSPOSES = {
    Image.Transpose.FLIP_LEFT_RIGHT: (True, False, False),
    Image.Transpose.FLIP_TOP_BOTTOM: (False, True, False),
    Image.Transpose.ROTATE_180: (True, True, False),
    Image.Transpose.TRANSPOSE: (False, False, True),
    Image.Transpose.ROTATE_270: (True, False, True),
    Image.Transpose.ROTATE_90: (False, True, True),
    Image.Transpose.TRANSVERSE: (True, True, True),
}


def _lies_within(core: Core, left: float, top: float, right: float, bottom: float) -> bool:
    return bool(0 <= left < right <= core.size[0] and 0 <= top < bottom <= core.size[1])


def _resize(core: Core, size: Sequence[int], filter: int, box: Sequence[float]) -> Work | None:
    (width, height), filter = map(index, size), index(filter)
    left, top, right, bottom = box = tuple(
        np.array([max(-1.0, min(one + 0.0, 1e18)) for one in box], np.float32).tolist()
    )
    if core.mode not in (MOVABLE if filter == _NEAREST else LAYOUTS) or not _lies_within(core, *box):
        return None
    is_crop = left % 1 == top % 1 == 0 and np.float32(right - left) == width and np.float32(bottom - top) == height
    if is_crop or min(width, height) < 1 or max(width, height, *core.size) > MAX_RESIZE_SIDE:
        return None
    pixels, min_pixels = width * height, 1 << 22
    if filter != _NEAREST:
        pixels += int((right - left) * (bottom - top))
        # Finding the weights takes as long as resizing some rows and columns.
        taps = max(sizing.taps_of(right - left, width, filter), sizing.taps_of(bottom - top, height, filter))
        min_pixels = 12 * taps * sum(core.size) + int((1 << 20) / core.bands / (sizing.SUPPORTS[filter] + 0.5))
        if taps * max(core.size) > 1 << 24:
            return None

    def run(may_start_down: bool) -> Core:
        return computed(core.mode, [read(core)], sizing.resized, (width, height), filter, box, may_start_down)

    return Work((core.mode, filter), pixels, min_pixels, run)


def _resize_examples(mode: str, filter: int) -> Examples:
    for size, box in (((23, 31), (0, 0, 67, 45)), ((61, 13), (1.25, 0.5, 66, 44.7))):
        yield noise(mode), size, filter, box


def _reduce(core: Core, factors: Sequence[int], box: Sequence[int]) -> Work | None:
    (across, down), (left, top, right, bottom) = map(index, factors), map(index, box)
    if core.mode not in LAYOUTS or not _lies_within(core, left, top, right, bottom):
        return None
    if min(across, down) < 1 or not 1 < across * down <= sizing.MAX_BLOCK:
        return None
    area = Rect(left, top, right - left, bottom - top)

    def run(multiplied: sizing.Multiplied) -> Core:
        return computed(core.mode, [read(core)], sizing.reduced, (across, down), area, multiplied)

    return Work((core.mode, (across, down) in _OWN_LOOPS), area.width * area.height, (1 << 21) // core.bands, run)


def _reduce_examples(mode: str, has_own_loop: bool) -> Examples:
    for factors in _OWN_LOOPS if has_own_loop else ((3, 2), (7, 6)):
        yield noise(mode, 199, 161), factors, (1, 0, 198, 161)


def _transpose(core: Core, method: int) -> Work | None:
    turn = _TRANSPOSES[Image.Transpose(index(method))]
    if core.mode not in MOVABLE:
        return None
    # Pillow copies whole rows as fast as we do, until its result needs fresh pages of memory.
    min_bytes = 24 << 20 if method == Image.Transpose.FLIP_TOP_BOTTOM else 3 << 20
    min_pixels = min_bytes // len(MOVABLE[core.mode])

    def run(_: None) -> Core:
        return computed(core.mode, [read(core)], oriented, *turn)

    return Work((core.mode, method), math.prod(core.size), min_pixels, run)


def _transform(
    canvas: Core, box: Sequence[int], core: Core, method: int, data: Sequence[float], filter: int, clears: int
) -> Work | None:
    """`canvas` is flat, and is replaced by the result. It shows outside the image, unless Pillow `clears` it."""
    matrix, patch = tuple([one + 0.0 for one in data]), _PATCHES[Image.Resampling(index(filter))]
    if core.mode not in (MOVABLE if patch == 1 else LAYOUTS) or core.mode != canvas.mode or box != (0, 0, *canvas.size):
        return None
    if len(matrix) != _MATRIX_SIZES[Image.Transform(method)] or 0 in canvas.size or not floats_agree():
        return None
    if not max(map(abs, matrix)) < 1e9 or math.isnan(sum(matrix)):
        return None
    # On a horizon Pillow divides 0 by 0, and releases differ in whether it then leaves the canvas.
    if not clears and len(matrix) == 8 and min(0, matrix[6]) * box[2] + min(0, matrix[7]) * box[3] <= -1:
        return None

    def run(_: None) -> Core:
        fill = (0, 0, 0, 0) if clears else first_pixel(canvas)
        return computed(core.mode, [in_one_block(core)], neighbours.transformed, canvas.size, matrix, patch, fill)

    # A large source is copied first, which a small result of few taps would not repay.
    min_pixels = max(1 << 20 if patch == 1 else 1 << 16, math.prod(core.size) // (patch**2 + 1))
    return Work((core.mode, method, filter), math.prod(canvas.size), min_pixels, run)


def _transform_examples(mode: str, method: int, filter: int) -> Examples:
    size = _MATRIX_SIZES[Image.Transform(method)]
    for data, clears in (((0.9, 0.31, -9, -0.27, 1.1, 8, 1e-3, -2e-3), 1), ((0.5, 0.1, 0, 0.2, 0.3, 0, 0, 0), 0)):
        canvas = noise(mode, 75, 5).resize((75, 53))
        yield canvas, (0, 0, 75, 53), noise(mode, seed=1), method, data[:size], filter, clears


HOOKS = {
    "resize": Hook(_resize, _resize_examples, 1 << 16, (True, False), enlarges=True),
    "reduce": Hook(_reduce, _reduce_examples, 1 << 19, ("none", "whole", "all")),
    "transpose": Hook(_transpose, lambda mode, method: [(noise(mode), method)], 1 << 19),
}
TRANSFORM = Hook(_transform, _transform_examples, 1 << 16)
