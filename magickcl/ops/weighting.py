"""The matte rule around sums that are not a plain mask, and the options of the filters that use it."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Protocol

from magickcl.engine.calls import Call, call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.ops.channels import ChannelOperation
from magickcl.ops.convolution import convolved
from magickcl.ops.edges import edge_field, with_edge
from magickcl.ops.fields import flag
from magickcl.ops.sums import Taps
from magickcl.spec import DOUBLE


class Sum(Protocol):
    """Weights that bring their own way of summing every plane."""

    def total(self, absolute: bool = False) -> float: ...

    def is_identity(self) -> bool: ...

    def summed(self, image: Picture, edge: Edge) -> Picture: ...


@dataclass(frozen=True)
class LinearFilter(ChannelOperation):
    """A weighted sum of neighbours, under an edge rule and the matte rule."""

    _: KW_ONLY
    edge: str = edge_field()
    matte: bool = flag(True, "weight colour by alpha; otherwise filter all channels independently")

    def filtered(self, image: Picture, weights: Taps | Sum, bias: float = 0.0) -> Picture:
        total, absolute = weights.total(), weights.total(absolute=True)
        # These weights are computed, not typed, so only rounding separates their sum from zero.
        zero_sum = abs(total) <= 1e-12 * absolute
        if isinstance(weights, Taps):
            return convolved(image, weights, edge=self.edge, bias=bias, matte=self.matte, zero_sum=zero_sum)
        image, outside = with_edge(image, self.edge)
        if weights.is_identity() and not bias:
            return image
        bias = bias and bias * image.white
        weighted = self.matte and image.spec.alpha
        if weighted and not zero_sum:
            unweight = _unweight(image, total, absolute / abs(total), bias)
            return weights.summed(image.premultiplied(), outside).point(unweight, premultiplied=False)
        planes = image.premultiplied().relabelled(alpha=False) if weighted else image
        result = weights.summed(planes, outside).point(call("matte.add_bias", bias=bias))
        return with_alpha_of(result, image)


def with_alpha_of(result: Picture, original: Picture) -> Picture:
    """Puts back the alpha channel, if it was set aside."""
    if result.spec.alpha or not original.spec.alpha:
        return result
    return result.point(call("pixels.merge_channels", changed=15), original, alpha=True, premultiplied=False)


def _unweight(image: Picture, total: float, spread: float, bias: float) -> Call:
    rounding = min(1e-3, spread * (2e-14 if image.real == DOUBLE else 3e-6))
    limits = {"faintest": 1e-6 * spread, "rounding": rounding}
    return call("matte.unweight", white=image.white, per_opaque=1 / (total * image.white), bias=bias, **limits)
