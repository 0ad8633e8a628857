"""Runs a warp: by which filter, with colour weighted by alpha, and with the sky painted in."""

from __future__ import annotations

from typing import NamedTuple

from magickcl.engine.functions import call
from magickcl.engine.gather import Interpolator, Warp, buffered, gather
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.methods.matte import unpremultiplied_means
from magickcl.methods.warp.byte_squares import by_squares
from magickcl.methods.warp.elliptical import elliptical


class Sky(NamedTuple):
    ground: tuple[float, float, float]  # see Distortion
    fill: tuple[float, ...]  # as an Edge's


def warped(
    image: Picture,
    warp: Warp,
    edge: Edge,
    interpolator: Interpolator | None = None,
    filter: str = "robidoux",
    sky: Sky | None = None,
) -> Picture:
    """By the interpolator, or else by the elliptical filter. The picture and the fills have straight alpha."""
    weighted = image.spec.alpha and (interpolator != "nearest" or sky is not None)

    def as_summed(fill: tuple[float, ...]) -> tuple[float, ...]:
        return (*(one * fill[4] / image.white for one in fill[:4]), fill[4]) if weighted else fill

    # Each pixel is read many times, so earlier steps are computed only once.
    source = image if interpolator in ("nearest", "bilinear") else buffered(image)
    source, edge = source.premultiplied(weighted), edge._replace(fill=as_summed(edge.fill))
    if not interpolator:
        result = elliptical(source, warp, filter, edge)
    else:
        quick = by_squares(source, warp, edge) if interpolator == "bilinear" else None
        result = quick or gather(source, warp, interpolator, edge)
    if sky:
        ground = dict(zip(("per_column", "per_row", "at_corner"), sky.ground, strict=True))
        result = result.point(call("warp/sky.with_sky", sky=as_summed(sky.fill), **ground))
    return unpremultiplied_means(result) if weighted else result
