"""Steps that depend on the image they meet. They look at it when lowered, so a command stays one fused chain."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import magickcl
from magickcl import geometry
from magickcl.engine.picture import Picture
from magickcl.ops import spaces
from magickcl.ops.base import Operation

if TYPE_CHECKING:
    from magickcl.ops.overlay import CLOverlay


@dataclass(frozen=True)
class Step(Operation):
    """Leaves the picture's form to the operations that it calls."""

    def prepare(self, image: Picture) -> Picture:
        return image


@dataclass(frozen=True)
class Resize(Step):
    text: str
    method: str = "undefined"
    blur: float = 1.0

    def __post_init__(self) -> None:
        given = geometry.parse(self.text)
        if not (given.width or given.height):
            raise ValueError("there is no size to resize to")
        self.__dict__["method"] = str(magickcl.CLResize((1, 1), self.method, blur=self.blur).filter)

    def lower(self, image: Picture) -> Picture:
        size = geometry.resized(self.text, image.spec.width, image.spec.height)
        return magickcl.CLResize(size, self.method, blur=self.blur).added_to(image)


@dataclass(frozen=True)
class Crop(Step):
    text: str
    gravity: str | None

    def __post_init__(self) -> None:
        geometry.parse(self.text)

    def lower(self, image: Picture) -> Picture:
        size = image.spec.width, image.spec.height
        box = geometry.region(self.text, *size, self.gravity)
        if geometry.parse(self.text).x is None and self.gravity is None and box[2:] != size:
            raise ValueError(
                f"-crop {self.text} would cut tiles, which is not supported; "
                f"for one region, write {self.text}+0+0 or give -gravity"
            )
        return magickcl.CLCrop(box).added_to(image)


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
