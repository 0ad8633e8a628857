"""Lays out a sweep program's memory on each kind of device, and makes a core of it."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import EDGE_RULES, Edge, Format, Schedule, Stored
from magickcl.engine.stencil import GPU_LANES, Footprint
from magickcl.errors import DeviceError
from magickcl.methods.extremes.sweeps import Op, Program, Reach, Tap
from magickcl.spec import BOOL, HALF, LIMITS, UCHAR, Array, round_up

_LINE = 64  # bytes in a CPU's packet, and in a row of the table of patterns
_CACHE = 384 << 10  # what a core's rings should fit
_MAX_RINGS = 1 << 30
_TILE_BYTES = 32 << 10
# Below this share of a tile that is output, smaller programs do the work faster.
_MIN_SHARE = 0.15


class _Layout(NamedTuple):
    entry: str
    values: Mapping[str, Any]
    block: tuple[int, int]
    scratch: int
    roomy: bool


def sweepable(image: Picture, *, exact: bool = True) -> Picture:
    """The picture in a buffer that sweeps can read: its own if it has one, else one that needs no rounding.

    `exact` is False if the work needs fractions, or signed arithmetic that could overflow.
    """
    held, spec = image.stage.format, image.spec
    dtype = held.dtype if held else spec.dtype if image.stage.is_exact_in(spec.dtype) else image.real
    if dtype == HALF or not (exact or dtype.kind == "f"):
        dtype = image.real
    if held and held.dtype == dtype and image.stage.spec[:4] == spec[:4]:
        letters = held.layout.replace("x", "")
        # Padding and opacity are put right by bit masks, which must repeat with every packet.
        masked = _LINE % held.pixel_bytes == 0 and not ("o" in letters and dtype.kind != "u")
        if sorted(held.layout) == sorted(spec.packed) or (masked and len(set(letters)) == len(letters)):
            return image
    format = Format.of(spec._replace(dtype=dtype), spec.packed)
    return image._replace(stage=Stored(spec, format, image.stage))


def swept(image: Picture, program: Program, edge: Edge, *, only_if_roomy: bool = False) -> Picture | None:
    """The program's result, or None if it does not fit the device's scratch memory, or fits it only badly."""
    signed = image.spec.dtype.kind == "i" and any(sweep.op > Op.MAXIMUM for sweep in program.sweeps)
    image = sweepable(image, exact=not signed and program.amount % 1 == 0)
    held = image.stage.format
    assert held
    reaches = program.reaches()
    left, top, right, bottom = reaches[0]
    margins = Reach(max(0, -left), max(0, -top), max(0, right), max(0, bottom))
    if image.on_cpu:
        layout = _rings(program, reaches, margins, held)
    else:
        layout = _tiles(program, reaches, margins, held, min(image.target.local_memory, _TILE_BYTES) - 1024)
    if layout is None or (only_if_roomy and not layout.roomy):
        return None
    dx, dy = program.offset
    entry = call(
        layout.entry,
        count=len(program.sweeps),
        patterns=_patterns(held, image.spec.alpha, edge),
        rule=EDGE_RULES.index(edge.rule),
        amount=program.amount,
        slack=program.slack,
        dx=dx,
        dy=dy,
        **layout.values,
    )
    around = Footprint(margins.left, margins.top, margins.left + 1 + margins.right, margins.top + 1 + margins.bottom)
    schedule = Schedule(
        entry,
        around.needs(dx, dy),
        layout.block,
        group=(256, 1),
        scratch=layout.scratch,
        cost=(2 + len(program.sweeps)) * held.pixel_bytes * (1 if image.on_cpu else 8),
        defines={"SAMPLE_SIZE": held.dtype.itemsize},
    )
    result = image.relabelled(dtype=held.dtype).neighbourhood(schedule, edge=edge, native=True)
    return result.relabelled(dtype=image.spec.dtype)


def too_little_memory(image: Picture) -> DeviceError:
    return DeviceError(f"this operation needs more than the device's {image.target.local_memory} bytes of local memory")


def _patterns(held: Format, alpha: bool, edge: Edge) -> Array:
    """The edge's colour, and the bit masks that turn opacity into alpha and back, and set unused samples."""
    dtype = UCHAR if held.dtype == BOOL else held.dtype
    fill, flip_in, keep, flip_out = table = np.zeros((4, len(held.layout)), dtype)
    ones = np.frombuffer(b"\xff" * dtype.itemsize, dtype)[0]
    for sample, letter in enumerate(held.layout):
        if letter == "x" or (letter in "ao" and not alpha):
            flip_out[sample] = 0 if letter == "o" else held.range
            continue
        value = edge.fill["rgbka".index(letter.replace("o", "a"))]
        if held.dtype.kind != "f":
            value = min(max(round(value), LIMITS[held.dtype][0]), LIMITS[held.dtype][1])
        fill[sample], keep[sample] = held.range - value if letter == "o" else value, ones
        flip_in[sample] = flip_out[sample] = ones if letter == "o" else 0
    return np.stack([np.resize(row.view(np.uint8), _LINE) for row in table])


def _four(taps: tuple[Tap, ...]) -> tuple[Tap, ...]:
    return (taps + (taps[-1:] or (Tap(),)) * 4)[:4]


def _rings(program: Program, reaches: list[Reach], margins: Reach, held: Format) -> _Layout | None:
    sweeps, stride = program.sweeps, held.pixel_bytes

    def age(reader: int, tap: Tap) -> int:
        return reaches[tap.sweep].bottom - reaches[reader].bottom - tap.dy

    depths = [1] * len(sweeps)
    for number, sweep in enumerate(sweeps):
        for tap in sweep.taps:
            depths[tap.sweep] = max(depths[tap.sweep], age(number, tap) + 1)
    slots = program.slots(frozenset(number for number, depth in enumerate(depths) if depth > 1))
    rows = [0] * (max(slots) + 1)
    for slot, depth in zip(slots, depths, strict=True):
        rows[slot] = depth
    for sweep in sweeps:
        if sweep.span:
            rows[slots[sweep.taps[0].sweep]] += 1

    # A sweep's rows are whole packets, so they may lie a packet beyond what it is needed for, and read as far.
    lead = round_up(max(0, -min(reach.left for reach in reaches)) * stride, _LINE) + _LINE
    trail = max(0, *(reach.right for reach in reaches)) * stride + _LINE
    wanted = max(min(4096, _CACHE // sum(rows)), 512, min(2 * (lead + trail), (64 << 20) // sum(rows)))
    width = round_up(-(-wanted // stride), _LINE)
    pitch = round_up(lead + width * stride + trail, _LINE) | _LINE  # an odd number of lines spreads over the cache
    bases = list(accumulate((count * pitch for count in rows), initial=round_up(4 * len(sweeps), _LINE)))
    if bases[-1] > _MAX_RINGS:
        return None

    table: list[int] = []
    for number, (sweep, (left, top, right, bottom)) in enumerate(zip(sweeps, reaches, strict=True)):
        table += sweep.op, len(sweep.taps), sweep.span, bottom - top, bottom
        table += (lead + left * stride) // _LINE * _LINE, lead + right * stride
        table += bases[slots[number]], depths[number] * pitch
        for tap in _four(sweep.taps):
            ring = bases[slots[tap.sweep]], depths[tap.sweep] * pitch
            table += tap.sweep, *ring, age(number, tap) * pitch, tap.dx * stride
    values = {"table": table, "left": -reaches[0].left, "right": reaches[0].right, "lead": lead, "pitch": pitch}
    block = width, max(16, 6 * (margins.top + margins.bottom))
    return _Layout("extremes/sweeps_strips.sweep_strip", values, block, bases[-1], bases[-1] <= 3 * _CACHE)


def _tiles(program: Program, reaches: list[Reach], margins: Reach, held: Format, scratch: int) -> _Layout | None:
    stride, packet = held.pixel_bytes, max(4, held.dtype.itemsize)
    slots = program.slots()
    lefts, tops, rights, bottoms = zip(*reaches, strict=True)
    lead, top, right, bottom = round_up(-min(lefts), GPU_LANES), -min(tops), max(rights), max(bottoms)
    # Taps to the side run off the ends of a tile, so tiles lie this many packets apart.
    gap = max(abs(tap.dx) for sweep in program.sweeps for tap in sweep.taps) * stride // packet + 2
    room = (scratch // packet - gap) // (max(slots) + 1) - gap

    def block(shift: int) -> tuple[int, int]:
        width = ((packet << shift) // stride - lead - right) // GPU_LANES * GPU_LANES
        return max(0, width), max(0, (room >> shift) - top - bottom)

    shift = max(range(12, 3, -1), key=lambda one: block(one)[0] * block(one)[1])
    width, height = block(shift)
    share = width * height * stride / (max(1, room) * packet)
    if share < _MIN_SHARE:
        return None
    bases = [gap + slot * (room + gap) for slot in slots]
    table: list[int] = []
    for base, sweep, reach in zip(bases, program.sweeps, reaches, strict=True):
        table += sweep.op, len(sweep.taps), (top + reach.top) << shift, (top + reach.bottom) << shift, base
        table += ((bases[source] + (dy << shift)) * packet + dx * stride for source, dx, dy in _four(sweep.taps))
    values = {"table": table, "lead": lead, "right": right, "top": top, "bottom": bottom, "shift": shift}
    return _Layout("extremes/sweeps_tiles.sweep_tile", values, (width, height), scratch, share >= 0.45)
