"""Steps whose arguments are ImageMagick geometries, which mean nothing until the size of the image is known."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from magickcl import geometry
from magickcl.engine.picture import Picture
from magickcl.ops.base import Operation
from magickcl.ops.choices import FilterName
from magickcl.ops.crop import CLCrop
from magickcl.ops.resize import CLResize

if TYPE_CHECKING:
    from magickcl.ops.overlay import CLOverlay


class Step(Operation):
    """Leaves the picture's form to the operations that it calls."""

    def prepare(self, image: Picture) -> Picture:
        return image


@dataclass(frozen=True)
class Resize(Step):
    """To the size that a geometry gives."""

    text: str
    method: FilterName = "undefined"
    blur: float = 1.0

    def __post_init__(self) -> None:
        given = geometry.parse(self.text)
        if not (given.width or given.height):
            raise ValueError("there is no size to resize to")
        self.__dict__["method"] = str(CLResize((1, 1), self.method, blur=self.blur).filter)

    def lower(self, image: Picture) -> Picture:
        size = geometry.resized(self.text, image.spec.width, image.spec.height)
        return CLResize(size, self.method, blur=self.blur).added_to(image)


@dataclass(frozen=True)
class Crop(Step):
    """To the region that a geometry and a gravity give."""

    text: str
    gravity: str | None

    def __post_init__(self) -> None:
        geometry.parse(self.text)

    def lower(self, image: Picture) -> Picture:
        return CLCrop(self.box(image.spec.width, image.spec.height)).added_to(image)

    def box(self, width: int, height: int) -> tuple[int, int, int, int]:
        size = width, height
        box = geometry.region(self.text, *size, self.gravity)
        if geometry.parse(self.text).x is None and self.gravity is None and box[2:] != size:
            raise ValueError(
                f"-crop {self.text} would cut tiles, which is not supported; "
                f"for one region, write {self.text}+0+0 or give -gravity"
            )
        return box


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
