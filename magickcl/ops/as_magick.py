"""ImageMagick's own pixels, for the drop-ins, where the classes correct one of its accidents."""

from __future__ import annotations

from dataclasses import dataclass

from magickcl.engine.picture import Picture
from magickcl.ops.base import Operation


def follows_magick(image: Picture) -> bool:
    return bool(image.notes.get("as_magick"))


@dataclass(frozen=True)
class AsMagick(Operation):
    operation: Operation

    def __post_init__(self) -> None:
        self.__dict__["shares_plans"] = self.operation.shares_plans

    def added_to(self, image: Picture) -> Picture:
        return self.operation.added_to(image.noted(as_magick=True)).noted(as_magick=follows_magick(image))

    lower = added_to
