"""Weighted sums of 8-bit pixels under integer weights, two or four products to an instruction."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Schedule
from magickcl.engine.stencil import CPU_LANES, Footprint
from magickcl.methods.convolve.fixed_point import in_fixed_point
from magickcl.methods.convolve.integer_weights import ONE_BYTE, TWO_BYTES, IntegerMask, in_integers, worst_error
from magickcl.methods.convolve.opaque import where_opaque
from magickcl.methods.convolve.taps import Estimate, Request, Taps
from magickcl.methods.stored_bytes import stored_bytes
from magickcl.spec import Array, round_up

_ROWS = 8
# Each row of a piece keeps its weights in a register.
_LONGEST_RUN, _LONGEST_NARROW_RUN = 16, 9
# Past these, a transform or a coarse grid is cheaper.
_WIDEST_DENSE, _WIDEST_SEPARABLE = 32, 96
# Up to this size, a mask of small integers is never approximated.
_SMALL = 5
# The least that a mask costs here if it is wide enough for a coarse grid.
_MIN_WIDE_COST = 35
# In reals: an odd number of cache lines, which spread over the cache.
_PITCH = 528
# The share of the allowed error for which a row or a column may lose its tails.
_TAILS = 0.14


class _Pieces(NamedTuple):
    """Weights as cl_programs/convolve/byte_pieces.cl takes them."""

    number: int
    values: dict[str, object]
    defines: dict[str, int]


class _Words(NamedTuple):
    """How a processor multiplies integers, and for how many planes."""

    taps: int  # weights in a word, if any
    planes: int
    is_wide: bool  # it has AVX-512's byte instructions
    has_fixed_point: bool


def _pieces(weights: Array, run: int, words: _Words) -> _Pieces:
    (height, width), (taps, planes, is_wide, _) = weights.shape, words

    def cut(digits: Array) -> Array:
        """Pieces of only zeros are left out."""
        padded = np.zeros((round_up(height, run), round_up(width, taps)), f"u{4 // taps}")
        padded[:height, :width] = digits  # wraps round
        packed = padded.view(np.int32).reshape(-1, run, padded.shape[1] // taps).transpose(0, 2, 1)
        down, across = np.nonzero(packed.any(axis=2))
        return np.column_stack([4 * down * run * planes * _PITCH + taps * across, packed[down, across]])

    unsigned = taps == 4 and weights.min() >= 0 and 127 < weights.max() <= ONE_BYTE
    high, low = cut((weights + 128 >> 8) * (taps == 4 and not unsigned)), cut(weights)
    values = {"pieces": np.concatenate([high, low]), "high": len(high), "low": len(low), "total": int(weights.sum())}
    defines = {"TAPS": taps, "RUN": run, "PITCH": _PITCH, "UNSIGNED": int(unsigned)}
    defines |= {"LANES": CPU_LANES} if is_wide else {}
    return _Pieces(len(high) + len(low), values, defines)


def _trimmed(line: Array, origin: int, allowed: float) -> tuple[Array, int, float]:
    """A line of one sign without its faintest ends, but with the same sum; its origin; and the error."""
    outer = 255 * np.cumsum(line + line[::-1]) / line.sum()
    cut = min(int(np.searchsorted(outer, allowed)), origin, len(line) - 1 - origin)
    kept = line[cut : len(line) - cut]
    kept = kept * (line.sum() / kept.sum())
    return kept, origin - cut, float(worst_error(np.pad(kept, cut) - line))


def _dense(taps: Taps, mask: IntegerMask, words: _Words) -> Schedule:
    _, _, width, height = reads = taps.footprint
    run = -(-height // -(-height // (_LONGEST_RUN if words.is_wide else _LONGEST_NARROW_RUN)))
    pieces = _pieces(mask.weights, run, words)
    capacity = _ROWS + round_up(height, run) - 1 + (round_up(height, _ROWS) if height > 9 else 0)
    values = {"capacity": capacity, "unit": mask.unit, "opaque_sum": 255 * taps.total()}
    return Schedule(
        call("convolve/bytes.convolve_bytes", **values, **pieces.values, **reads._asdict()),
        reads.needs(),
        # The check for translucent pixels writes 64 bytes past a row's end.
        block=(4 * _PITCH - round_up(width - 1, CPU_LANES) - 64, round_up(4 * height, _ROWS)),
        # Padding in the last pieces reads further down.
        scratch=(capacity + _LONGEST_RUN + 1) * 4 * words.planes * _PITCH,
        cost=pieces.number * (run + 1) - 3,
        defines=pieces.defines | {"ROWS": _ROWS, "ROWS_AHEAD": _ROWS},
    )


def _schedules(taps: Taps, allowed: float, words: _Words) -> Iterator[tuple[Schedule, Footprint]]:
    """Each with its cost for one sample, and with the neighbourhood that is left after trimming."""
    lost, side = 0.0, max(taps.footprint[2:])
    if taps.column is not None and side <= _WIDEST_SEPARABLE:
        row, column = taps.grid[0], taps.column
        if allowed and all(line.min() >= 0 or line.max() <= 0 for line in (row, column)):
            each = _TAILS * allowed / abs(taps.total())
            (row, x, across), (column, y, down) = _trimmed(row, taps.x, each), _trimmed(column, taps.y, each)
            taps, lost = Taps(row[None], x, y, column), across * abs(column.sum()) + down * abs(row.sum())
        stays_exact = side <= _SMALL and in_integers(taps.dense().grid, (), 0)
        schedule = in_fixed_point(taps, words.planes) if words.has_fixed_point and not stays_exact else None
        if schedule and lost + schedule.error <= allowed:
            yield schedule._replace(error=lost + schedule.error), taps.footprint
    # A separable mask gains from the dense form only while it is small.
    if words.taps and max(taps.footprint[2:]) <= (_WIDEST_DENSE if taps.column is None else 12):
        grid = np.nan_to_num(taps.dense().grid)
        # Small weights save work only where each byte of them takes a product.
        tops = (ONE_BYTE if grid.min() >= 0 else 127, TWO_BYTES) if words.taps == 4 else (TWO_BYTES,)
        if mask := in_integers(grid, tops, allowed - lost):
            yield _dense(taps, mask, words)._replace(error=lost + mask.inexact), taps.footprint


def by_bytes(request: Request) -> Estimate | None:
    image, taps, edge, _, offers = request
    has_grid = any(not one.serves_alpha and one.cost < _MIN_WIDE_COST for one in offers)
    target, is_wide = image.target, image.target.has_byte_instructions
    source = stored_bytes(image) if (is_wide or target.has_fixed_point) and not has_grid else None
    if source is None or any(value not in range(256) for value in edge.fill) or not taps.total(absolute=True):
        return None
    weighted = source is not image
    planes = image.spec.colours + 1 if weighted else image.spec.channels
    words = _Words(target.word_products, planes, is_wide, target.has_fixed_point)
    options = list(_schedules(taps, image.error_budget, words))
    if not options:
        return None
    best, reads = min(options, key=lambda option: option[0].cost)

    def build() -> Picture:
        schedule = best._replace(cost=best.cost * planes)
        if not weighted:
            return image.neighbourhood(schedule, edge=edge)
        schedule = schedule._replace(defines={**schedule.defines, "SELF_CHECKED": 1})
        return where_opaque(request, source, schedule, reads, (1, 1), 255)

    return Estimate(best.cost, build, best.error, serves_alpha=False)
