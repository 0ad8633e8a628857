"""Steps that depend on the image they meet. They look at it when lowered, so a command stays one fused chain."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import magickcl
from magickcl import geometry
from magickcl.engine.picture import Picture
from magickcl.files.view import View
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
        return magickcl.CLCrop(self.box(image.spec.width, image.spec.height)).added_to(image)

    def box(self, width: int, height: int) -> tuple[int, int, int, int]:
        size = width, height
        box = geometry.region(self.text, *size, self.gravity)
        if geometry.parse(self.text).x is None and self.gravity is None and box[2:] != size:
            raise ValueError(
                f"-crop {self.text} would cut tiles, which is not supported; "
                f"for one region, write {self.text}+0+0 or give -gravity"
            )
        return box


def view_after(steps: Iterable[Operation], width: int, height: int) -> View:
    """The part of an image of this size that the steps' result shows."""
    x, y, across, down, cropped = View()
    for step in steps:
        if isinstance(step, Resize):
            new_width, new_height = geometry.resized(step.text, width, height)
            across, down, width, height = across * width / new_width, down * height / new_height, new_width, new_height
        elif isinstance(step, Crop) and (box := step.box(width, height)) != (0, 0, width, height):
            x, y, cropped = x + box[0] * across, y + box[1] * down, True
            width, height = box[2] - box[0], box[3] - box[1]
    return View(x, y, across, down, cropped)
