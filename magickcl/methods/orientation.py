"""Flips, transpositions and rolls: each pixel of the result is one of the source's."""

from __future__ import annotations

from typing import NamedTuple

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge, Schedule

_CPU_BLOCK = (512, 256)

#: The arguments of `oriented` that turn each EXIF orientation upright.
UPRIGHT = {
    1: (False, False, False),
    2: (True, False, False),
    3: (True, True, False),
    4: (False, True, False),
    5: (False, False, True),
    6: (True, False, True),
    7: (True, True, True),
    8: (False, True, True),
}
#: The same for 0 to 3 clockwise quarter turns.
QUARTER_TURNS = tuple(UPRIGHT[code] for code in (1, 6, 3, 8))


class Orientation(NamedTuple):
    """A picture's note of how its metadata says that it lies."""

    code: int | None = None  # EXIF's


class UnknownOrientation(ValueError):
    """The caller may look it up, and try again."""


def upright(picture: Picture) -> Picture:
    code = picture.note(Orientation).code
    if code is None:
        raise UnknownOrientation(
            "CLAutoOrient needs the image's metadata, which arrays and resident images lack and image.filter doesn't "
            "pass on; use operation.apply(image) on the Pillow or Wand image"
        )
    return oriented(picture, *UPRIGHT[code]).noted(Orientation, code=1)


def oriented(picture: Picture, flip_x: bool, flip_y: bool, transposed: bool) -> Picture:
    """Transposed first, and then flipped. `flip_x` exchanges left and right, so with both it is a clockwise turn."""
    return (_transposed(picture) if transposed else picture).flipped(flip_x, flip_y)


def _transposed(picture: Picture) -> Picture:
    band = _CPU_BLOCK[1] * (4 * min(_CPU_BLOCK[0], picture.spec.height) + 256)  # see geometry/transpose_bytes.cl
    schedule = Schedule(
        call("geometry/transpose.transpose_pixels"),
        lambda area: (area.transposed(),),
        block=_CPU_BLOCK if picture.on_cpu else (32, 32),
        group=(8, 8),
        scratch=2 * band if picture.on_cpu else 0,
    )
    result = picture.rearranged(schedule, width=picture.spec.height, height=picture.spec.width)
    return result._replace(origin=picture.origin[::-1], transposed=not picture.transposed)


def rolled(picture: Picture, right: int, down: int) -> Picture:
    """What leaves at one side comes back at the other."""
    width, height = picture.spec.width, picture.spec.height
    dx, dy, (x, y) = right % width, down % height, picture.origin
    if not (dx or dy):
        return picture
    schedule = Schedule(
        call("geometry/roll.roll_pixels", dx=dx, dy=dy, width=width, height=height),
        lambda area: (area.moved(-dx, -dy),),
        block=(1 << 16, 1) if picture.on_cpu else (128, 8),
        group=(32, 4),
    )
    return picture.rearranged(schedule, Edge("tile"))._replace(origin=(x - dx, y - dy))
