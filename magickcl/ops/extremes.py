"""The minimum or maximum over a neighbourhood."""

from __future__ import annotations

from magickcl.engine.calls import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.engine.stencil import Footprint, stencil


def rectangle_extreme(image: Picture, footprint: Footprint, edge: Edge, *, maximum: bool) -> Picture:
    """Each channel's minimum or maximum over a rectangle, unweighted."""
    left, top, width, height = footprint
    for line in (Footprint(left, 0, width, 1), Footprint(0, top, 1, height)):
        if line.width * line.height > 1:
            image = stencil(image, call("extremes.extreme", maximum=maximum, **line._asdict()), line, edge)
    return image
