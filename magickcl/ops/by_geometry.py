"""Steps whose arguments are ImageMagick geometries, which mean nothing until the size of the image is known."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from magickcl import geometry
from magickcl.engine.picture import Picture
from magickcl.ops.base import Operation, Step
from magickcl.spec import View

if TYPE_CHECKING:
    from magickcl.ops.overlay import CLOverlay


@dataclass(frozen=True)
class ForSize(Step):
    """The operation that `make(width, height, *arguments)` gives for the image."""

    make: Callable[..., Operation]
    arguments: tuple[Hashable, ...]

    def operation(self, width: int, height: int) -> Operation:
        return self.make(width, height, *self.arguments)

    def lower(self, image: Picture) -> Picture:
        return self.operation(*image.spec[:2]).added_to(image)

    def view(self, before: Picture, after: Picture) -> View | None:
        return self.operation(*before.spec[:2]).view(before, after)


@dataclass(frozen=True)
class Composite(Step):
    """An overlay whose offset is measured from a gravity."""

    shares_plans = False
    mixes_channels = True

    overlay: CLOverlay
    gravity: str | None

    def lower(self, image: Picture) -> Picture:
        overlay = self.overlay
        x, y = geometry.place(self.gravity, image.spec[:2], overlay.other.spec[:2], overlay.x, overlay.y)
        return replace(overlay, x=x, y=y).added_to(image)
