"""Filters that strengthen or weaken detail of some sizes: local contrast and wavelet denoising."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import numpy as np

from magickcl.engine.calls import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge, Schedule
from magickcl.engine.stencil import CPU_LANES, Footprint, stencil
from magickcl.limits import MAX_RADIUS
from magickcl.ops.channels import ChannelOperation
from magickcl.ops.edges import EDGES, with_edge
from magickcl.ops.fields import choice, number
from magickcl.ops.spaces import LUMA_709
from magickcl.ops.sums import Taps, weighted_sum
from magickcl.ops.weighting import with_alpha_of
from magickcl.spec import Rect, round_up

#: How much of white noise's deviation each level of the wavelet transform holds.
_NOISE_SHARES = (0.8002, 0.2735, 0.1202, 0.0585, 0.0291)
#: More than the reach of all levels together, in whole lanes.
_WAVELET_MARGIN = 1 << len(_NOISE_SHARES)
_WAVELET_STRIP = 256


def _reflection(image: Picture, edge: Edge | None) -> tuple[dict[str, int], Edge]:
    """The arguments and the edge for reflection.cl: it reflects unless there is another `edge`."""
    if edge:
        return {"across": 0, "down": 0}, edge
    return {"across": image.spec.width, "down": image.spec.height}, Edge("mirror")


def _surroundings(left: int, top: int, right: int, bottom: int) -> Callable[[Rect], tuple[Rect]]:
    """For `Schedule`. A reflection reads one pixel further in than the mirror rule that stands for it."""
    across, down = left + right + 2, top + bottom + 2
    return lambda area: (Rect(area.x - left - 1, area.y - top - 1, area.width + across, area.height + down),)


def _with_margin(image: Picture, left: int, top: int, edge: Edge | None = None) -> Picture:
    """With `left` more pixels on either side, and `top` more above and below."""
    sizes, edge = _reflection(image, edge)
    schedule = Schedule(
        call("reflection.add_margin", left=left, top=top, **sizes),
        _surroundings(left, top, -left, -top),
        block=(1 << 16, 1) if image.on_cpu else (128, 4),
        group=(32, 4),
    )
    return image.core(schedule, edge=edge, width=image.spec.width + 2 * left, height=image.spec.height + 2 * top)


@dataclass(frozen=True)
class CLLocalContrast(ChannelOperation):
    """Push each pixel's luma away from that of a wide area around it, keeping its hue."""

    radius: float = number(10.0, "the area's reach, in five-hundredths of the image's longer side", 0, 1e6)
    strength: float = number(12.5, "how much of the difference to add, in percent", -1e6, 1e6)
    _: KW_ONLY
    edge: str = choice("edge", "what lies above and below the image; its sides are reflected", EDGES)

    def lower(self, image: Picture) -> Picture:
        reach = int(max(image.spec.width, image.spec.height) * 0.002 * self.radius)
        if reach > MAX_RADIUS:
            raise ValueError(f"radius {self.radius:g} is {reach} pixels here, which is past the limit of {MAX_RADIUS}")
        image, outside = with_edge(image, self.edge)
        if not self.strength:
            return image
        luma = image.point(call("detail.luma_plane", shares=LUMA_709), colours=1, alpha=False)
        fill = outside.fill[0] if image.spec.colours == 1 else float(np.dot(LUMA_709, outside.fill[:3]))
        around = _tent_blur(luma, reach, outside._replace(fill=(fill,) * 5))
        return image.point(call("detail.local_contrast", shares=LUMA_709, strength=self.strength / 100), around)


def _tent_blur(plane: Picture, reach: int, edge: Edge) -> Picture:
    """ImageMagick's tent stops two taps short of its far end, and is still divided by the whole one's sum."""
    if not reach:
        return plane.point(call("pixels.rescale", gain=0.0))
    tent = np.r_[1 : reach + 1, reach + 1 : 2 : -1] / (reach + 1) ** 2
    if reach == 1:
        tent = np.r_[tent, 0.0]  # so that the mask covers its own origin
    margin = round_up(reach, CPU_LANES)
    blurred = weighted_sum(_with_margin(plane, margin, 0), Taps(tent[None], reach, reach, tent), edge)
    return blurred.shifted(plane.spec.bounds.moved(margin, 0))


@dataclass(frozen=True)
class CLWaveletDenoise(ChannelOperation):
    """Remove noise by shrinking faint detail at five scales."""

    default_channels = "rgb"

    threshold: float = number(0.0, "the noise's amplitude, as a fraction of white", 0, 1e6)
    softness: float = number(0.0, "the share of the noise to keep: 0 removes it all, 1 changes nothing", -1e6, 1e10)
    _: KW_ONLY
    edge: str | None = choice(None, "what lies outside the image; by default its reflection", EDGES)

    def lower(self, image: Picture) -> Picture:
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
    sizes, edge = _reflection(image, edge)
    margin, pitch = _WAVELET_MARGIN, _WAVELET_STRIP + 2 * _WAVELET_MARGIN + CPU_LANES
    # Room for a line, the unfinished results, each level's ring and the last level's row.
    rows = 2 + margin + sum((2 << level) + 1 for level in range(len(noises))) + 1
    schedule = Schedule(
        call("wavelet_strips.wavelet_denoise", levels=len(noises), noises=noises, share=share, **sizes),
        _surroundings(margin, margin, margin, margin),
        block=(_WAVELET_STRIP, 8 * margin),
        scratch=rows * pitch * image.spec.channels * image.real.itemsize,
        cost=80 * image.spec.channels,
        defines={"MARGIN": margin, "PITCH": pitch, "ROWS": 1, "ROWS_AHEAD": 2},
    )
    return image.core(schedule, edge=edge)


def _denoised_by_levels(image: Picture, noises: list[float], share: float, edge: Edge | None) -> Picture:
    result = fine = _with_margin(image, _WAVELET_MARGIN, _WAVELET_MARGIN, edge)
    for level, noise in enumerate(noises):
        # Two sizes of footprint serve all five levels, which saves builds.
        step, side = 1 << level, 9 if level < 3 else 33
        smooth = call("wavelet_tiles.wavelet_level", step=step)
        coarse = stencil(fine, smooth, Footprint.centred(side, side), cost=20 * image.spec.channels)
        result = result.point(call("detail.shrink_detail", noise=noise, share=share), fine, coarse)
        fine = coarse
    return result.shifted(image.spec.bounds.moved(_WAVELET_MARGIN, _WAVELET_MARGIN))._replace(origin=image.origin)
