"""Wavelet denoising."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge, Schedule
from magickcl.engine.stencil import CPU_LANES, Footprint, stencil
from magickcl.methods.reflection import reflection, surroundings, with_margin
from magickcl.ops.channels import ChannelOperation
from magickcl.ops.edges import EDGES, with_edge
from magickcl.ops.fields import choice, number
from magickcl.ops.weighting import with_alpha_of, without_hidden_colour

#: How much of white noise's deviation each level of the wavelet transform holds.
_NOISE_SHARES = (0.8002, 0.2735, 0.1202, 0.0585, 0.0291)
#: More than the reach of all levels together, in whole vectors.
_WAVELET_MARGIN = 1 << len(_NOISE_SHARES)
_WAVELET_STRIP = 256


@dataclass(frozen=True)
class CLWaveletDenoise(ChannelOperation):
    """Remove noise by shrinking faint detail at five scales."""

    default_channels = "rgb"

    threshold: float = number(0.0, "the noise's amplitude, as a fraction of white", 0, 1e6)
    softness: float = number(0.0, "the share of the noise to keep: 0 removes it all, 1 changes nothing", -1e6, 1e10)
    _: KW_ONLY
    edge: str | None = choice(None, "what lies outside the image; by default its reflection", EDGES)

    def lower(self, image: Picture) -> Picture:
        return without_hidden_colour(image, self._denoised)

    def _denoised(self, image: Picture) -> Picture:
        image, outside = with_edge(image, self.edge) if self.edge else (image, None)
        # A level's taps must lie closer together than the image's sides.
        shares = _NOISE_SHARES[: (min(image.spec.width, image.spec.height) - 1).bit_length()]
        if not (self.threshold and shares) or self.softness == 1:
            return image
        planes = image if "a" in self.channels else image.relabelled(alpha=False)
        noises = [self.threshold * image.white * share for share in shares]
        denoise = _denoised_in_strips if image.on_cpu else _denoised_by_levels
        return with_alpha_of(denoise(planes, noises, 1 - self.softness, outside), image)


def _denoised_in_strips(image: Picture, noises: list[float], share: float, edge: Edge | None) -> Picture:
    sizes, edge = reflection(image, edge)
    margin, pitch = _WAVELET_MARGIN, _WAVELET_STRIP + 2 * _WAVELET_MARGIN + CPU_LANES
    # Room for a line, the unfinished results, each level's ring and the last level's row.
    rows = 2 + margin + sum((2 << level) + 1 for level in range(len(noises))) + 1
    schedule = Schedule(
        call("wavelet/strips.wavelet_denoise", levels=len(noises), noises=noises, share=share, **sizes),
        surroundings(margin, margin, margin, margin),
        block=(_WAVELET_STRIP, 8 * margin),
        scratch=rows * pitch * image.spec.channels * image.real.itemsize,
        cost=80 * image.spec.channels,
        defines={"MARGIN": margin, "PITCH": pitch, "ROWS": 1, "ROWS_AHEAD": 2},
    )
    return image.neighbourhood(schedule, edge=edge)


def _denoised_by_levels(image: Picture, noises: list[float], share: float, edge: Edge | None) -> Picture:
    result = fine = with_margin(image, _WAVELET_MARGIN, _WAVELET_MARGIN, edge)
    for level, noise in enumerate(noises):
        # Two sizes of footprint serve all five levels, which saves builds.
        step, side = 1 << level, 9 if level < 3 else 33
        smooth = call("wavelet/tiles.wavelet_level", step=step)
        coarse = stencil(fine, smooth, Footprint.centred(side, side), cost=20 * image.spec.channels)
        result = result.point(call("points/detail.shrink_detail", noise=noise, share=share), fine, coarse)
        fine = coarse
    return result.shifted(image.spec.bounds.moved(_WAVELET_MARGIN, _WAVELET_MARGIN))._replace(origin=image.origin)
