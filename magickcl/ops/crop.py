"""Cropping."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

from magickcl.engine.picture import Picture
from magickcl.limits import MAX_SIDE, check_image_size
from magickcl.methods import spaces
from magickcl.ops.base import Step
from magickcl.ops.fields import REQUIRED, check_number, number_list
from magickcl.spec import Rect, View


def _coordinate(name: str, value: float, low: float, high: float) -> int:
    return math.floor(check_number(name, value, low, high) + 0.5)


class Reframing(Step):
    """Its result is a rectangle of the image, which may reach outside it."""

    def view(self, before: Picture, after: Picture) -> View:
        x, y = after.origin[0] - before.origin[0], after.origin[1] - before.origin[1]
        return View(x, y, cropped=bool(x or y) or before.spec[:2] != after.spec[:2])


@dataclass(frozen=True)
class CLCrop(Reframing):
    """Cut out a box. Outside the image lies black, which is transparent under alpha; in CMYK, no ink."""

    box: tuple[int, int, int, int] = number_list(
        REQUIRED, "left, top, right and bottom", (4,), -MAX_SIDE, MAX_SIDE, _coordinate
    )

    _rect: ClassVar[Rect]

    def __post_init__(self) -> None:
        super().__post_init__()
        left, top, right, bottom = self.box
        if right <= left or bottom <= top:
            raise ValueError(f"the crop box {self.box} is empty: right must exceed left, and bottom top")
        check_image_size(right - left, bottom - top)
        self.__dict__["_rect"] = Rect(left, top, right - left, bottom - top)

    def prepare(self, image: Picture) -> Picture:
        # Only padding depends on the colour space.
        return image if image.spec.bounds.contains(self._rect) else spaces.settle(image)

    def lower(self, image: Picture) -> Picture:
        spec = image.spec
        if spec.bounds.contains(self._rect) or spec.space == "CMYK" or spec.premultiplied:
            return image.shifted(self._rect)
        black = spaces.neutral(image, 0.0)
        return image.shifted(self._rect, (*(one * image.white for one in black), 0.0) if any(black) else None)
