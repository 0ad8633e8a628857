"""Convolution through the frequency domain: the choice of transform size, and the mask's spectrum."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from magickcl.engine.calls import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Schedule
from magickcl.engine.stencil import CPU_LANES, GPU_LANES, Footprint
from magickcl.spec import DOUBLE, UINT, Array, Rect, round_up

_LENGTHS = [32 << doublings for doublings in range(8)]
# The error of a transform in double, as a share of the block's Euclidean length times Σ|k|, with a margin.
_ERROR = 4 * 2.0**-53
# Lanes that a core or a work-group transforms together: PART_LANES in cl_programs/fourier.cl.
_CPU_PART, _GPU_PART = CPU_LANES, 8 * GPU_LANES


class Transform(NamedTuple):
    across: int
    down: int
    block: tuple[int, int]
    cost: float  # for each sample of the image, in taps of a direct sum


def best_transform(image: Picture, footprint: Footprint, double: bool) -> Transform:
    """The cheapest size for this image. It depends on no budget, so that tiling changes nothing."""
    _, _, width, height = footprint
    lanes = CPU_LANES if image.on_cpu else GPU_LANES
    options = []
    for across in [length for length in _LENGTHS if length >= width - 1 + lanes][:4]:
        for down in [length for length in _LENGTHS if length > height][:4]:
            block = ((across - width + 1) // lanes * lanes, 2 * (down - height + 1))
            blocks = -(-image.spec.width // block[0]) * -(-image.spec.height // block[1])
            points = across * down
            each = (2 if double else 1) * (30 + 4 * math.log2(points))
            if image.on_cpu:
                # Larger transforms fall out of the cache, and few of them leave cores idle.
                each *= 1 + 0.15 * max(0, math.log2(points * (16 if double else 8) * image.spec.channels) - 19)
                blocks = round_up(blocks, 2)
            else:
                each *= 4  # a GPU's transforms wait on memory, and its direct sums don't
            # Making the spectrum, on the host, costs about as much as a few blocks.
            total = each * 2 * points * (blocks + 2)
            options.append(Transform(across, down, block, total / (image.spec.width * image.spec.height)))
    return min(options, key=lambda option: option.cost, default=Transform(0, 0, (0, 0), math.inf))


def _frequencies(length: int) -> Array:
    """The frequency at each position of the forward transform's result."""
    bits = length.bit_length() - 1
    fours = (0, 2, 1)[bits % 3]
    radices = [8] * ((bits - 2 * fours) // 3) + [4] * fours
    return np.arange(length).reshape(radices[::-1]).transpose().ravel()


def _spectrum(grid: Array, across: int, down: int, part: int) -> Array:
    """As `filter_rows` reads it: by part, horizontal frequency, real or imaginary, and vertical frequency."""
    # The inverse transform is the conjugate one, which lays the mask as written, and divides by the size.
    rows = np.fft.ifft(np.nan_to_num(grid), across, axis=1)[:, _frequencies(across)]
    spectrum = np.fft.ifft(np.ascontiguousarray(rows.T), down, axis=1)[:, _frequencies(down)]
    return spectrum[..., None].view(np.float64).reshape(across, down // part, part, 2).transpose(1, 0, 3, 2)


def fourier_schedule(
    image: Picture, grid: Array, footprint: Footprint, size: Transform, double: bool, checked: bool
) -> Schedule:
    across, down, (block_width, block_height), cost = size
    planes, part = image.spec.channels, _CPU_PART if image.on_cpu else _GPU_PART
    angles = -2 * np.pi * np.arange(max(across, down)) / max(across, down)
    tolerance = 5e-11 if image.spec.dtype == UINT else 5e-6
    entry = call(
        "convolve_fourier.convolve_by_fourier",
        across=across,
        down=down,
        turn_table=np.column_stack([np.cos(angles), np.sin(angles)]),
        spectrum=_spectrum(grid, across, down, part),
        least_trusted=_ERROR * np.nansum(abs(grid)) / tolerance,
        heaviest=int(np.nanargmax(abs(grid))),
        weights=grid if checked else (),
        **footprint._asdict(),
    )

    def needs(area: Rect) -> tuple[Rect]:
        """All of every block that the area touches, since each pixel of a block rounds into all others."""
        x, y = area.x // block_width * block_width, area.y // block_height * block_height
        last_x = round_up(area.right, block_width) - block_width
        height = round_up(area.bottom, block_height) - y + footprint.height - 1
        return (Rect(x - footprint.left, y - footprint.top, last_x - x + across, height),)

    sheets = 2 * planes * (2 if checked else 1) * (down + 1) * (across + part)
    turned = 2 * across * (part if image.on_cpu else planes * down)
    return Schedule(
        entry,
        needs,
        size.block,
        group=(128, 1),
        cost=cost * planes,
        defines={"CHECKED": 1} if checked else {},
        anchored=True,
        doubles=double,
        workspace=(sheets + turned) * (DOUBLE if double else image.real).itemsize,
        phases=(across // part, planes * down // part, planes * across // part, -(-block_height // part)),
    )
