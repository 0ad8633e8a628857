"""The options that the neighbourhood filters share."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any

from magickcl.engine.picture import Picture
from magickcl.methods.convolve.taps import Taps
from magickcl.methods.edges import EDGES, EdgeName
from magickcl.methods.matte import Sum, convolved
from magickcl.ops.channels import ChannelOperation
from magickcl.ops.fields import choice, flag


def edge_field() -> Any:
    return choice("edge", "what lies outside the image", EDGES)


def matte_field() -> Any:
    return flag(True, "weight colour by alpha; otherwise filter all channels independently")


@dataclass(frozen=True)
class LinearFilter(ChannelOperation):
    """A weighted sum of neighbours, under an edge rule and the matte rule."""

    _: KW_ONLY
    edge: EdgeName = edge_field()
    matte: bool = matte_field()

    def filtered(self, image: Picture, weights: Taps | Sum, bias: float = 0.0) -> Picture:
        return convolved(image, weights, edge=self.edge, bias=bias, matte=self.matte)
