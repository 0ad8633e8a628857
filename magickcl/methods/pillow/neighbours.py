"""Kernels, and affine and perspective transforms."""

from __future__ import annotations

import math

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.gather import affine, fetching, gather
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge, Schedule
from magickcl.engine.stencil import Footprint, stencil
from magickcl.errors import DeviceError


def filtered(image: Picture, side: int, divisor: float, offset: float, weights: tuple[float, ...]) -> Picture:
    """Pixels where the kernel doesn't fit are copied."""
    scaled, start = np.array(weights, np.float32) / np.float32(divisor), float(np.float32(offset) + np.float32(0.5))
    in_order = call("pillow/kernel.kernel_in_order", side=side, weights=scaled, offset=start)
    sums, (width, height) = stencil(image, in_order, Footprint.centred(side, side)), image.spec[:2]
    inside = {"left": side // 2, "top": side // 2, "width": width - side + 1, "height": height - side + 1}
    return sums.point(call("points/pillow.inside_border", offset=0.0, never_negative=False, **inside), image)


def transformed(
    image: Picture, size: tuple[int, int], matrix: tuple[float, ...], patch: int, fill: tuple[int, ...]
) -> Picture:
    """`matrix` has 6 numbers, or 8 for a perspective. `patch` is 1, 2 or 4, for nearest, bilinear or bicubic."""
    (width, height), whole = size, image.spec.bounds
    if patch == 1 and len(matrix) == 6:
        return gather(image, affine(_in_fixed_point(matrix, size), *size), "nearest", Edge("fill", (*fill, 0)))
    if not image.target.doubles:
        raise DeviceError("Pillow's transforms need double arithmetic, and this device has none.")
    # What a row reads eight rows later is prefetched.
    ahead_x, ahead_y = (round(8 * max(-99, min(step, 99))) for step in (matrix[1], matrix[4]))
    entry = call(
        "pillow/transform.transform_bytes",
        m=matrix,
        perspective=len(matrix) == 8,
        width=whole.width,
        height=whole.height,
        ahead_x=ahead_x,
        ahead_y=ahead_y,
        fill=fill,
    )
    block, cost = (256, 16) if image.on_cpu else (32, 16), 40 + 10 * patch**2 * image.spec.channels
    schedule = Schedule(entry, lambda area: (whole,), block, (8, 16), cost=cost, doubles=True)
    return fetching(image, schedule, Edge(), patch, width=width, height=height)


def _in_fixed_point(matrix: tuple[float, ...], size: tuple[int, int]) -> list[float]:
    """As Pillow rounds it for nearest neighbours, to 16 bits of fraction, but with pixel centres at integers."""
    rows = matrix[:3], matrix[3:]
    reach = max(abs(a * x + b * y + c) for a, b, c in rows for x in (0, size[0]) for y in (0, size[1]))
    if not (matrix[1] or matrix[3]) or reach + max(map(abs, matrix)) >= 32767:
        raise ValueError("Pillow adds up doubles for this transform")
    fixed = [math.floor(one * 65536 + 0.5) / 65536 for a, b, c in rows for one in (a, b, c + a * 0.5 + b * 0.5)]
    return [one - 0.5 * (place % 3 == 2) for place, one in enumerate(fixed)]
