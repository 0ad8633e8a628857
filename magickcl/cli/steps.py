"""Steps that depend on the image they meet. They look at it when lowered, so a command stays one fused chain."""

from __future__ import annotations

from dataclasses import dataclass

import magickcl
from magickcl import geometry
from magickcl.engine.picture import Picture
from magickcl.ops.base import Operation


class Step(Operation):
    """Leaves the picture's form to the operations that it calls."""

    def prepare(self, image: Picture) -> Picture:
        return image


@dataclass(frozen=True)
class Resize(Step):
    """To the size that a geometry gives."""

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
    """To the region that a geometry and a gravity give."""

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
