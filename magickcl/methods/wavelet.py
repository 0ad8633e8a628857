"""Denoising by soft thresholds on an à trous wavelet transform."""

from __future__ import annotations

from magickcl.engine.functions import call
from magickcl.engine.padding import padded
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge, Schedule
from magickcl.engine.stencil import CPU_LANES, Footprint, stencil

#: How much of white noise's deviation each level of the wavelet transform holds.
_NOISE_SHARES = (0.8002, 0.2735, 0.1202, 0.0585, 0.0291)
#: More than the reach of all levels together, in whole vectors.
_MARGIN = 1 << len(_NOISE_SHARES)
_STRIP = 256


def wavelet_denoised(image: Picture, threshold: float, share: float, edge: Edge) -> Picture:
    """Without `share` of the noise, whose amplitude is `threshold` times white."""
    # A level's taps must lie closer together than the image's sides.
    levels = (min(image.spec.width, image.spec.height) - 1).bit_length()
    noises = [threshold * image.white * part for part in _NOISE_SHARES[:levels]]
    return (_in_strips if image.on_cpu else _by_levels)(image, noises, share, edge) if levels else image


def _in_strips(image: Picture, noises: list[float], share: float, edge: Edge) -> Picture:
    pitch = _STRIP + 2 * _MARGIN + CPU_LANES
    # Room for a line, the unfinished results, each level's ring and the last level's row.
    rows = 2 + _MARGIN + sum((2 << level) + 1 for level in range(len(noises))) + 1
    schedule = Schedule(
        call("wavelet/strips.wavelet_denoise", levels=len(noises), noises=noises, share=share),
        Footprint.centred(2 * _MARGIN + 1, 2 * _MARGIN + 1).needs(),
        block=(_STRIP, 8 * _MARGIN),
        scratch=rows * pitch * image.spec.channels * image.real.itemsize,
        cost=80 * image.spec.channels,
        defines={"MARGIN": _MARGIN, "PITCH": pitch, "ROWS": 1, "ROWS_AHEAD": 2},
    )
    return image.neighbourhood(schedule, edge=edge)


def _by_levels(image: Picture, noises: list[float], share: float, edge: Edge) -> Picture:
    result = fine = padded(image, _MARGIN, _MARGIN, _MARGIN, _MARGIN, edge)
    for level, noise in enumerate(noises):
        # Two sizes of footprint serve all five levels, which saves builds.
        step, side = 1 << level, 9 if level < 3 else 33
        smooth = call("wavelet/tiles.wavelet_level", step=step)
        coarse = stencil(fine, smooth, Footprint.centred(side, side), cost=20 * image.spec.channels)
        result = result.point(call("points/detail.shrink_detail", noise=noise, share=share), fine, coarse)
        fine = coarse
    return result.shifted(image.spec.bounds.moved(_MARGIN, _MARGIN))
