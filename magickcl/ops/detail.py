"""Filters that strengthen or weaken detail: local contrast and wavelet denoising."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.padding import padded
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.engine.stencil import CPU_LANES
from magickcl.limits import MAX_RADIUS
from magickcl.methods.convolve.choice import weighted_sum
from magickcl.methods.convolve.taps import Taps
from magickcl.methods.edges import EDGES, EdgeName, with_edge
from magickcl.methods.magick import follows_magick
from magickcl.methods.matte import unpremultiplied, with_alpha_of, without_hidden_colour
from magickcl.methods.spaces import LUMA_709
from magickcl.methods.wavelet import wavelet_denoised
from magickcl.ops.channels import ChannelOperation
from magickcl.ops.fields import choice, number
from magickcl.spec import round_up


@dataclass(frozen=True)
class CLLocalContrast(ChannelOperation):
    """Push each pixel's luma away from that of a wide area around it, keeping its hue."""

    radius: float = number(10.0, "the area's reach, in five-hundredths of the image's longer side", 0, 1e6)
    strength: float = number(12.5, "how much of the difference to add, in percent", -1e6, 1e6)
    _: KW_ONLY
    edge: EdgeName = choice("edge", "what lies above and below the image; its sides are reflected", EDGES)

    def lower(self, image: Picture) -> Picture:
        reach = int(max(image.spec.width, image.spec.height) * 0.002 * self.radius)
        if reach > MAX_RADIUS:
            raise ValueError(f"radius {self.radius:g} is {reach} pixels here, which is past the limit of {MAX_RADIUS}")
        image, outside = with_edge(image, self.edge)
        if not self.strength or not (reach or follows_magick(image)):
            return image
        weighted = image.spec.alpha and not follows_magick(image)
        luma = image.point(call("points/detail.luma_plane", shares=LUMA_709), colours=1, alpha=weighted)
        fill = outside.fill[0] if image.spec.colours == 1 else float(np.dot(LUMA_709, outside.fill[:3]))
        around = _tent_blur(luma.premultiplied(), reach, outside._replace(fill=(*(fill,) * 4, outside.fill[4])))
        settings = {"shares": LUMA_709, "strength": self.strength / 100, "as_magick": follows_magick(image)}
        return image.point(
            call("points/detail.local_contrast", **settings), unpremultiplied(around) if weighted else around
        )


def _tent_blur(plane: Picture, reach: int, edge: Edge) -> Picture:
    tent = np.r_[1 : reach + 1, reach + 1 : 0 : -1] / (reach + 1) ** 2
    if follows_magick(plane):
        # Its tent stops two taps short, and is still divided by the whole one's sum. That brightens.
        if not reach:
            return plane.point(call("engine/pixels.rescale", gain=0.0))
        tent[-2:] = 0.0
    margin = round_up(reach, CPU_LANES)
    widened = padded(plane, margin, 0, margin, 0, Edge("reflect"))
    blurred = weighted_sum(widened, Taps(tent[None], reach, reach, tent), edge, plane.spec.alpha)
    return blurred.shifted(plane.spec.bounds.moved(margin, 0))


@dataclass(frozen=True)
class CLWaveletDenoise(ChannelOperation):
    """Remove noise by shrinking faint detail at five scales."""

    default_channels = "rgb"

    threshold: float = number(0.0, "the noise's amplitude, as a fraction of white", 0, 1e6)
    softness: float = number(0.0, "the share of the noise to keep: 0 removes it all, 1 changes nothing", -1e6, 1e10)
    _: KW_ONLY
    edge: EdgeName | None = choice(None, "what lies outside the image; by default its reflection", EDGES)

    def lower(self, image: Picture) -> Picture:
        return without_hidden_colour(image, self._denoised)

    def _denoised(self, image: Picture) -> Picture:
        image, outside = with_edge(image, self.edge) if self.edge else (image, Edge("reflect"))
        if not self.threshold or self.softness == 1:
            return image
        planes = image if "a" in self.channels else image.relabelled(alpha=False)
        result = wavelet_denoised(planes, self.threshold, 1 - self.softness, outside)
        return image if result is planes else with_alpha_of(result, image)
