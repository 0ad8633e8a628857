"""The steps that deal in layers: overlays, alpha and the background."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import magickcl
from magickcl import geometry
from magickcl.cli.steps import Step
from magickcl.engine.picture import Picture
from magickcl.ops import spaces
from magickcl.ops.base import Operation

if TYPE_CHECKING:
    from magickcl.ops.overlay import CLOverlay


@dataclass(frozen=True)
class Composite(Step):
    """An overlay whose offset is measured from a gravity."""

    shares_plans = False

    overlay: CLOverlay
    gravity: str | None

    def lower(self, image: Picture) -> Picture:
        overlay = self.overlay
        x, y = geometry.place(self.gravity, image.spec[:2], overlay.other.spec[:2], overlay.x, overlay.y)
        return replace(overlay, x=x, y=y).added_to(image)


@dataclass(frozen=True)
class Alpha(Operation):
    """Adds an opaque alpha channel, or discards the one that is there."""

    wanted: bool

    def lower(self, image: Picture) -> Picture:
        return image.with_alpha() if self.wanted else image.relabelled(alpha=False)


@dataclass(frozen=True)
class Flatten(Operation):
    """Lays the image on a colour, which leaves it without alpha."""

    background: tuple[float, ...]

    def lower(self, image: Picture) -> Picture:
        if not image.spec.alpha:
            return image
        if image.spec.space != "linear":
            image = spaces.moved_to(image, "sRGB")
        # colour × alpha + background × (1 − alpha) is a colour matrix on the premultiplied pixel.
        rows = [[*(row == column for column in range(4)), -level, level] for row, level in enumerate(self.background)]
        weighted = image.premultiplied().relabelled(premultiplied=False)
        matrix = [[float(weight) for weight in row] for row in rows]
        return magickcl.CLColorMatrix(matrix).lower(weighted).relabelled(alpha=False)
