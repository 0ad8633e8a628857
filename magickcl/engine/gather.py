"""Stages that read their input at computed positions."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from magickcl.engine.functions import Call, call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge, Point, Schedule, Stage
from magickcl.engine.stencil import CPU_LANES
from magickcl.spec import Rect

Interpolator = Literal["nearest", "bilinear", "catrom"]

_PATCHES = {"nearest": 1, "bilinear": 2, "catrom": 4}
_MAX_PIXEL_BYTES = 64  # of whichever buffer fusion leaves the input in


class Warp(NamedTuple):
    """Where in the input each pixel of an output of this size lies. Pixel centres are at integers."""

    width: int
    height: int
    mapping: Call  # see cl_programs/engine/gather_mappings.cl
    #: For an output rectangle, positions whose bounding box holds those of all its pixels.
    hull: Callable[[Rect], Sequence[tuple[float, float]]]


def affine(matrix: Sequence[float], width: int, height: int) -> Warp:
    """The output's (x, y) lies at (ax + by + c, dx + ey + f)."""
    a, b, c, d, e, f = matrix
    # The kernel also maps pixels a little past the output.
    reach = (abs(a) + abs(d)) * (width + 16) + (abs(b) + abs(e)) * (height + 16) + abs(c) + abs(f)
    if not reach < 1 << 30:
        raise ValueError(f"this transform reaches {reach:g} pixels from the image, which is past the limit of 2^30")
    extra_bits = 30 - int(reach).bit_length()
    words = struct.unpack("12i", struct.pack("6q", *(round(math.ldexp(one, 32 + extra_bits)) for one in matrix)))

    def corners(area: Rect) -> list[tuple[float, float]]:
        columns, rows = (area.x, area.right - 1), (area.y, area.bottom - 1)
        return [(a * x + b * y + c, d * x + e * y + f) for x in columns for y in rows]

    return Warp(width, height, call("engine/gather_mappings.affine", matrix=words, extra_bits=extra_bits), corners)


def gather(picture: Picture, warp: Warp, interpolator: Interpolator, edge: Edge) -> Picture:
    """Every channel is interpolated alike. To weight colour by alpha, premultiply the picture and the fill."""
    patch = _PATCHES[interpolator]

    def needs(area: Rect) -> tuple[Rect]:
        # One pixel more on each side allows for the mapping's rounding.
        xs, ys = zip(*warp.hull(area), strict=True)
        left, top = math.floor(min(xs) - patch / 2), math.floor(min(ys) - patch / 2)
        return (Rect(left, top, math.floor(max(xs) + patch / 2) + 2 - left, math.floor(max(ys) + patch / 2) + 2 - top),)

    schedule = Schedule(
        call("engine/gather.gather"),
        needs,
        block=(512, 16) if picture.on_cpu else (32, 16),
        group=(8, 16),
        cost=20 + 5 * patch**2 * picture.spec.channels,
        defines={"ROWS_AHEAD": 2} if picture.on_cpu else {},
        hooks={"mapping": warp.mapping},
    )
    return fetching(picture, schedule, edge, patch, width=warp.width, height=warp.height)


def fetching(picture: Picture, schedule: Schedule, edge: Edge, patch: int = 1, **size: int) -> Picture:
    """A stage whose entry uses cl_programs/engine/gather_fetch.cl, with patches of side 1, 2 or 4.

    Point stages before it run on every pixel fetched. Call `buffered` first if they are costly.
    """
    batch = 16 // patch if picture.on_cpu else 1
    schedule = schedule._replace(
        scratch=batch * patch * (CPU_LANES * patch + 1) * _MAX_PIXEL_BYTES if picture.on_cpu else 0,
        defines={**schedule.defines, "PATCH": patch, "FETCH_BATCH": batch},
    )
    source = picture if _reads_one_buffer(picture.stage) else buffered(picture)
    return source.neighbourhood(schedule, edge=edge, native=False, **size)


def buffered(picture: Picture) -> Picture:
    """Computed once and held, unrounded."""
    if picture.stage.format:
        return picture
    return picture.relabelled(dtype=picture.real).stored().relabelled(dtype=picture.spec.dtype)


def _reads_one_buffer(stage: Stage) -> bool:
    """Whether each of its pixels follows from one stored pixel alone, wherever that has been copied to."""
    while isinstance(stage, Point) and len(stage.inputs) == 1:
        if any(parameter.type == "place" for parameter in stage.call.function.parameters):
            return False
        stage = stage.inputs[0]
    return stage.format is not None
