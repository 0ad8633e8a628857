"""ImageMagick's virtual pixels: what a filter reads outside the image."""

from __future__ import annotations

from typing import Literal, get_args

from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.methods import spaces

_RULES = {"edge": "repeat", "mirror": "mirror", "tile": "tile"}
_LEVELS = {"black": 0.0, "white": 1.0, "gray": 0.5}
EdgeName = Literal["edge", "mirror", "tile", "black", "white", "gray", "transparent"]
EDGES: tuple[str, ...] = get_args(EdgeName)
#: These read only the image's own pixels.
UNFILLED_EDGES = tuple(_RULES)


def with_edge(image: Picture, name: str) -> tuple[Picture, Edge]:
    """The picture, with an alpha channel if the edge needs one, and the rule for its present scale."""
    if name in _RULES:
        return image, Edge(_RULES[name])
    if name == "transparent":
        return image.with_alpha(), Edge("fill")
    # Black is zero even where there is no agreed white.
    white = image.white if name != "black" else image.spec.white or 1.0
    return image, Edge("fill", (*(white * value for value in spaces.neutral(image, _LEVELS[name])), white))


def as_pixel(image: Picture, edge: Edge) -> Edge:
    """For a filter that picks among pixels: on integers, a grey edge is a whole level like any of them."""
    if image.spec.dtype.kind == "f":
        return edge
    level = image.white / image.home.white if image.home.white else 1
    return edge._replace(fill=tuple(round(value / level) * level for value in edge.fill))
