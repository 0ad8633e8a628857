"""Margins filled by an edge rule."""

from __future__ import annotations

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge, Schedule


def padded(picture: Picture, left: int, top: int, right: int, bottom: int, edge: Edge) -> Picture:
    schedule = Schedule(
        call("engine/pad.pad", left=left, top=top),
        lambda area: (area.moved(-left, -top),),
        block=(1 << 16, 1) if picture.on_cpu else (128, 4),
        group=(32, 4),
    )
    width, height, (x, y) = picture.spec.width + left + right, picture.spec.height + top + bottom, picture.origin
    return picture.neighbourhood(schedule, edge=edge, width=width, height=height)._replace(origin=(x - left, y - top))
