"""PyTorch on CUDA, given its favourite input: float planes."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch.nn import functional

from benchmarks.inputs import white_of
from benchmarks.peers import Filter
from magickcl.spec import Array

if not torch.cuda.is_available():
    raise ImportError("PyTorch has no GPU here")


def load(array: Array) -> Any:
    return (
        torch.from_numpy((array / np.float32(white_of(array))).astype(np.float32))
        .cuda()
        .permute(2, 0, 1)[None]
        .contiguous()
    )


def unload(planes: Any) -> Array:
    return planes[0].permute(1, 2, 0).cpu().numpy()


def wait(_: Any) -> None:
    torch.cuda.synchronize()


def convolve(array: Array, mask: Array) -> Filter:
    (height, width, channels), half = array.shape, len(mask) // 2
    weights = torch.tensor(mask.copy(), dtype=torch.float32).cuda()
    if len(mask) < 9:
        return lambda planes: functional.conv2d(
            planes, weights.expand(channels, 1, -1, -1), padding=half, groups=channels
        )
    size = [-(-(side + half) // 256) * 256 for side in (height, width)]
    spectrum = torch.fft.rfft2(weights.flip(0, 1), size)
    return lambda planes: torch.fft.irfft2(torch.fft.rfft2(planes, size) * spectrum, size)[
        ..., half : half + height, half : half + width
    ]


def by_alpha(array: Array, run: Filter) -> Filter:
    def weighted(planes: Any) -> Any:
        premultiplied = planes * planes[:, 3:]
        premultiplied[:, 3] = planes[:, 3]
        sums = run(premultiplied)
        sums[:, :3] /= sums[:, 3:]
        return sums

    return weighted


def maximum(array: Array, side: int) -> Filter:
    half = side // 2
    return lambda planes: functional.max_pool2d(
        functional.max_pool2d(planes, (1, side), 1, (0, half)), (side, 1), 1, (half, 0)
    )


def resize(array: Array, size: tuple[int, int], filter: str) -> Filter:
    if filter == "box":
        return lambda planes: functional.interpolate(planes, size[::-1], mode="area")
    return lambda planes: functional.interpolate(planes, size[::-1], mode="bicubic", antialias=True)
