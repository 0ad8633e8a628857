"""The edge rule that reflects about the outermost pixel, without repeating it."""

from __future__ import annotations

from collections.abc import Callable

from magickcl.engine.functions import call
from magickcl.engine.groups import fitted_group
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge, Schedule
from magickcl.spec import Rect


def reflection(image: Picture, edge: Edge | None) -> tuple[dict[str, int], Edge]:
    """The arguments and the edge for engine/reflection.cl: it reflects unless there is another `edge`."""
    if edge:
        return {"across": 0, "down": 0}, edge
    return {"across": image.spec.width, "down": image.spec.height}, Edge("mirror")


def surroundings(left: int, top: int, right: int, bottom: int) -> Callable[[Rect], tuple[Rect]]:
    """For `Schedule`. A reflection reads one pixel further in than the mirror rule that stands for it."""
    across, down = left + right + 2, top + bottom + 2
    return lambda area: (Rect(area.x - left - 1, area.y - top - 1, area.width + across, area.height + down),)


def with_margin(image: Picture, left: int, top: int, edge: Edge | None = None) -> Picture:
    """With `left` more pixels on either side, and `top` more above and below."""
    sizes, edge = reflection(image, edge)
    group = fitted_group(image.target, 32, 4)
    schedule = Schedule(
        call("engine/reflection.add_margin", left=left, top=top, **sizes),
        surroundings(left, top, -left, -top),
        block=(1 << 16, 1) if image.on_cpu else (128, group[1]),
        group=group,
    )
    return image.neighbourhood(
        schedule, edge=edge, width=image.spec.width + 2 * left, height=image.spec.height + 2 * top
    )
