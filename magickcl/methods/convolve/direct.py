"""Weighted sums tap by tap, of a dense mask or of rows and then columns."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.groups import fitted_group
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge, Schedule
from magickcl.engine.stencil import CPU_LANES, GPU_LANES, Footprint, Strip
from magickcl.methods.convolve.taps import Estimate, Request, Taps, is_symmetric
from magickcl.spec import DOUBLE, round_up

# Masks up to this size have their size compiled in.
_SMALL = 9
# The margin of a GPU's tile for a narrow separable mask.
_NARROW = 16
# See cl_programs/convolve/direct_strips.cl. A power of two changes no rounding.
_HEADROOM = 4


def directly(request: Request) -> Estimate:
    """Serves every mask, and keeps even small sums accurate."""
    image, taps, edge, _, _ = request
    return Estimate(direct_cost(image, taps), partial(summed_terms, image, [taps], edge))


def direct_cost(image: Picture, taps: Taps) -> float:
    if taps.column is None:
        return taps.grid.size * image.real.itemsize / 4
    return separable_cost(image, taps) + (pass_overhead(image) if image.on_cpu else 0)


def separable_cost(image: Picture, taps: Taps) -> float:
    """Of a row and a column that span the mask."""
    _, _, width, height = taps.footprint
    return (0.9 if image.on_cpu else 2) * (width + height) * image.real.itemsize / 4


def pass_overhead(image: Picture) -> int:
    """What two passes cost besides their taps."""
    return 12 if image.on_cpu else 40


def fits_one_kernel(image: Picture, taps: Taps) -> bool:
    """Whether the two passes over a mask of this size do."""
    return image.on_cpu or max(taps.footprint[2:]) <= _gpu_part(image) + 1


def summed_terms(image: Picture, terms: Sequence[Taps], edge: Edge, doubles: bool = False) -> Picture:
    """Under one mask, or the sum of several separable ones that fit one kernel. `doubles` demands that arithmetic."""
    taps = terms[0]
    if taps.column is None or fits_one_kernel(image, taps):
        return _direct(image, terms, edge, doubles)
    # The second pass finds the first one's sum of the fill outside.
    across = _direct(image, [_padded(image, Taps(taps.grid, taps.x, 0))], edge, doubles)
    edge = edge._replace(fill=tuple(value * taps.grid.sum() for value in edge.fill))
    return _direct(across, [Taps(taps.column[:, None], 0, taps.y)], edge, doubles)


def _padded(image: Picture, row: Taps) -> Taps:
    """With zeros out to whole vectors on the left and whole eights in all, so that one program serves every width."""
    if not image.stage.finite or row.grid.size <= _SMALL:
        return row
    lead = -row.x % GPU_LANES
    return Taps(np.pad(row.grid, ((0, 0), (lead, -(lead + row.grid.size) % 8))), row.x + lead, 0)


def _direct(image: Picture, terms: Sequence[Taps], edge: Edge, doubles: bool) -> Picture:
    return image.neighbourhood(direct_schedule(image, terms)._replace(doubles=doubles), edge=edge)


def direct_schedule(image: Picture, terms: Sequence[Taps]) -> Schedule:
    taps, footprint = terms[0], terms[0].footprint
    left, top, width, height = footprint
    defines = {}
    grid, pitch = taps.grid, round_up(width, 4)
    if taps.column is None:
        if np.isnan(grid).any():
            # Zero times a NaN or an infinity is not zero.
            if not image.stage.finite:
                defines["HOLES"] = 1
            else:
                grid = np.nan_to_num(grid)
        weights = np.zeros((height, pitch))
        weights[:, :width] = grid
        if max(width, height) <= _SMALL:
            defines |= {"MASK_WIDTH": width, "MASK_HEIGHT": height}
    else:
        defines = {"SEPARABLE": 1} | ({"LOW_RANK": len(terms)} if len(terms) > 1 else {})
        weights = np.zeros((len(terms), pitch + round_up(height, 4)))
        symmetric = image.on_cpu
        for number, (row, _, _, column) in enumerate(terms):
            assert column is not None
            weights[number, :width], weights[number, pitch : pitch + height] = row, column
            symmetric = symmetric and is_symmetric(row[0]) and is_symmetric(column)
        if symmetric:
            defines["SYMMETRIC"] = 1
            if not image.stage.finite:
                defines["HEADROOM"] = _HEADROOM
                weights[:, pitch:] *= _HEADROOM
    arguments = {"weights": weights, "left": left, "top": top, "width": width, "height": height}
    schedule = (_strips if image.on_cpu else _tiles)(image, footprint, defines, arguments)
    cost = image.spec.channels * (width * height if taps.column is None else len(terms) * (width + height))
    return schedule._replace(cost=cost)


def _strips(image: Picture, footprint: Footprint, defines: dict[str, int], arguments: dict[str, object]) -> Schedule:
    _, _, width, height = footprint
    # As many sums as leave registers for the pixels and weights.
    has_room = image.real != DOUBLE and image.target.isa and (image.target.avx512 or "SEPARABLE" not in defines)
    rows = 8 if has_room else 4
    if "SEPARABLE" in defines:
        strip = Strip.around(image, 0, height, rows, min_width=256)
        line = image.spec.channels * (strip.pitch + round_up(width, CPU_LANES) + CPU_LANES) * image.real.itemsize
    else:
        strip, line = Strip.around(image, width - 1, height, rows, 1024 if height <= _SMALL else 512), 0
    return Schedule(
        call("convolve/direct_strips.convolve", capacity=strip.capacity, image_height=image.spec.height, **arguments),
        footprint.needs(),
        block=(strip.width, round_up(4 * height, rows)),
        scratch=strip.bytes * defines.get("LOW_RANK", 1) + line,
        defines=defines | {"ROWS": rows, "PITCH": strip.pitch, "ROWS_AHEAD": rows},
    )


def _gpu_part(image: Picture) -> int:
    """The side of the largest piece of a mask for which a tile has room."""
    return 16 if image.real == DOUBLE else 32


def _tiles(image: Picture, footprint: Footprint, defines: dict[str, int], arguments: dict[str, object]) -> Schedule:
    left, _, width, height = footprint
    planes, part, lead = image.spec.channels, _gpu_part(image), -left % GPU_LANES
    small, is_deep = "MASK_WIDTH" in defines, image.spec.dtype.itemsize > 1 and image.real != DOUBLE
    # Work-items across and down, the rows that each computes, and the planes in the tile: the first that fits.
    shapes = [(part // 2, part // 4, 4, 1)]
    piece, margin = (part, part), (part + GPU_LANES, part)
    if small:
        margin = (lead + width - 1, height - 1)
        if planes > 1:
            preferred = (32, 4) if height <= 3 else (16, 8) if height <= 5 else (16, 16)
            shapes = [(*preferred, 2, planes), (16, 8, 2, planes), *shapes]
    elif height == 1:
        # A line needs a margin only along itself, which can then be longer.
        shapes, piece, margin = [(4 * part, 1, 4, 1)], (4 * part, 1), (4 * part + GPU_LANES, 0)
    elif width == 1:
        shapes, piece, margin = [(8, part // 2, 8, 1)], (1, 4 * part - 8), (0, 4 * part - 8)
    elif is_deep and "SEPARABLE" in defines and max(lead + width, height) <= _NARROW + 1:
        # With so little margin there may be room for all the planes, and then each pixel is read once.
        margin = (_NARROW, _NARROW)
        shapes = [(16, 8, 4, planes), (8, 16, 2, planes)] * ("LOW_RANK" not in defines) + shapes
    for across, down, rows, held in shapes:
        if "SEPARABLE" in defines:  # its block must stay as tall as the margin
            down, across = fitted_group(image.target, down, across)
        else:
            across, down = fitted_group(image.target, across, down)
        group, block = (across, down), (across * GPU_LANES, down * rows)
        pitch, tile_rows = block[0] + round_up(margin[0], GPU_LANES), block[1] + margin[1]
        scratch = held * pitch * tile_rows * image.real.itemsize
        if scratch <= image.target.local_memory - 1024:
            break
    layout = {"ROWS": rows, "PITCH": pitch, "TILE_ROWS": tile_rows, "TILE_PLANES": held}
    layout["BATCH"] = min(6, -(-pitch // GPU_LANES * tile_rows // (across * down))) if small else 3
    mask = {"LEAD": lead, "PART_X": piece[0], "PART_Y": piece[1], "TAIL": (width - 2) % 8 + 2 if width > 1 else 1}
    return Schedule(
        call("convolve/direct_tiles.convolve", **arguments),
        footprint.needs(),
        block,
        group,
        scratch=scratch,
        defines=defines | layout | mask,
    )
