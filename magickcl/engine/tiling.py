"""Cuts a plan's work into tiles that fit a memory budget, and tiles into launches that end soon."""

from __future__ import annotations

import struct
from collections.abc import Collection, Iterator
from typing import NamedTuple

from magickcl.engine.plan import Kernel, Plan
from magickcl.engine.stages import Stage, Tally
from magickcl.engine.windows import pieces, windows_for
from magickcl.errors import DeviceError
from magickcl.spec import Rect, round_up
from magickcl.target import Target

# Tiles of about this many bytes stay in a CPU's cache, and let a GPU's transfers overlap its kernels.
_STRIP_BYTES = {"strips": 4 << 20, "tiles": 8 << 20}
# How much work may be repeated in tiles' margins for the sake of that size.
_MARGIN_SHARE = 1.25
# Pools round sizes up, so part of a budget is kept back.
_USABLE = 0.85
# Operations in one launch, for each compute unit: a tenth of a second on a slow GPU, far from any watchdog.
_LAUNCH_COST = {"strips": 2e10, "tiles": 2e9}
# Less work than this isn't worth waking another core.
_CORE_COST = 3e6
# 32-bit counters must not overflow within a tile.
_MOST_COUNTED = 1 << 30
_HEAD = struct.Struct("10iq")  # the start of `launch` in cl_programs/engine/context.cl


class Launch(NamedTuple):
    kernel: Kernel
    head: bytes
    corner: tuple[int, int] | None  # for a piece of a wrapped window: where its buffer seems to start
    global_size: tuple[int, int]
    scratch: int  # bytes for all cores of a CPU
    partial: bool  # one of several that share a long piece of work


class Tile(NamedTuple):
    area: Rect
    windows: dict[Stage, Rect]
    slot_bytes: dict[int, int]
    launches: list[Launch]


class Tiling(NamedTuple):
    tiles: list[Tile]
    workers: int  # tiles in flight at once
    memory: int  # bytes that they need together, at most
    in_place: Collection[Stage]


def pitch_of(width: int, pixel_bytes: int) -> int:
    """The bytes from row to row in our own buffers, aligned for a GPU's widest loads."""
    return round_up(width * pixel_bytes, 16)


class Tiler:
    """Buffers in `in_place` are used where they lie, in host memory; those in `resident` are on the device."""

    def __init__(self, plan: Plan, in_place: Collection[Stage] = (), resident: Collection[Stage] = ()) -> None:
        self._plan, self._in_place, self._resident = plan, in_place, resident

    def tiling(self, area: Rect, budget: int, most_workers: int) -> Tiling:
        """With `most_workers` 0 there is nothing to overlap, and only the budget cuts the area."""
        target = self._plan.target
        budget = int(budget * _USABLE)
        grid = self._strips(area) if most_workers else [area]
        workers = max(1, min(most_workers, len(grid)))
        # Tiles that run side by side share the budget, unless that would leave them mostly margin.
        speck = Rect(area.x + area.width // 2, area.y + area.height // 2, 1, 1)
        workers = max(1, min(workers, budget // (8 * max(1, self._measure(speck)[0]))))
        fitted = [tile for strip in grid for tile in self._fit(strip, budget // workers)]
        cores = -(-target.units // workers)
        tiles = [
            Tile(rect, windows, self._slot_bytes(windows), list(self._launches(windows, cores)))
            for rect, windows, _ in fitted
        ]
        return Tiling(tiles, workers, workers * max(size for _, _, size in fitted), self._in_place)

    def _bytes(self, stage: Stage, window: Rect) -> int:
        if isinstance(stage, Tally):
            return 4 * stage.copies * stage.shape[0] * stage.shape[1]
        return pitch_of(window.width, self._plan.formats[stage].pixel_bytes) * window.height

    def _slot_bytes(self, windows: dict[Stage, Rect]) -> dict[int, int]:
        sizes: dict[int, int] = {}
        for stage, slot in self._plan.slots.items():
            sizes[slot] = max(sizes.get(slot, 0), self._bytes(stage, windows[stage]))
        return sizes

    def _measure(self, area: Rect) -> tuple[int, int, int, dict[Stage, Rect]]:
        """The bytes that a tile takes: in all, those that we allocate, and its largest buffer. Then its windows."""
        windows = windows_for(self._plan, area)
        ends = [stage for stage in (*self._plan.inputs, self._plan.root) if stage not in self._resident]
        sizes = [*(self._bytes(stage, windows[stage]) for stage in ends), *self._slot_bytes(windows).values()]
        borrowed = sum(self._bytes(stage, windows[stage]) for stage in self._in_place)
        return sum(sizes), sum(sizes) - borrowed, max(sizes, default=0), windows

    def _strips(self, area: Rect) -> list[Rect]:
        total, allocated, _, _ = self._measure(area)
        count = -(-allocated // _STRIP_BYTES[self._plan.target.schedule])
        while count > 1:
            height = min(area.height, max(16, round_up(-(-area.height // count), 16)))
            width = min(area.width, round_up(-(-area.width * area.height // (count * height)), 256))
            middle = Rect(area.x + (area.width - width) // 2, area.y + (area.height - height) // 2, width, height)
            share = width * height / (area.width * area.height)
            if self._measure(middle)[0] <= _MARGIN_SHARE * total * share:
                return list(_split(area, width, height))
            count = count * 2 // 3
        return [area]

    def _fit(self, area: Rect, budget: int) -> Iterator[tuple[Rect, dict[Stage, Rect], int]]:
        size, _, largest, windows = self._measure(area)
        most = self._plan.target.max_allocation * _USABLE
        overflows = isinstance(self._plan.root, Tally) and area.width * area.height > _MOST_COUNTED
        if size <= budget and largest <= most and not overflows:
            yield area, windows, size
        elif area.width <= 16 and area.height <= 4:
            raise DeviceError(
                f"Even a few pixels of this result need {size:,} bytes on the device ({largest:,} in one buffer), "
                f"because a step reads much or all of the image. The usable budget is {budget:,} bytes "
                f"({int(most):,} in one buffer). MAGICKCL_MEMORY sets the budget."
            )
        else:
            # Wide tiles are copied fastest.
            halve_width = area.width > 16 and (area.width > 4 * area.height or area.height <= 4)
            width = round_up(-(-area.width // 2), 16) if halve_width else area.width
            for half in _split(area, width, area.height if halve_width else -(-area.height // 2)):
                yield from self._fit(half, budget)

    def _launches(self, windows: dict[Stage, Rect], cores: int) -> Iterator[Launch]:
        target = self._plan.target
        for kernel in self._plan.kernels:
            block_width, block_height = kernel.schedule.block
            pixels = int(_LAUNCH_COST[target.schedule] * target.units / kernel.cost)
            for piece, held in pieces(windows[kernel.root], kernel.root.spec):
                corner = (piece.x - held.x, piece.y - held.y) if held.x or held.y else None
                height = block_height * min(max(1, pixels // (piece.width * block_height)), 65535)
                width = block_width * max(1, pixels // (min(height, piece.height) * block_width))
                if target.schedule == "strips" and piece.width * piece.height <= pixels:
                    width, height = piece.width, piece.height
                for part in _split(piece.moved(*kernel.core_offset), width, height):
                    partial = width < piece.width or height < piece.height
                    yield _launch(kernel, part, corner, target, cores, partial)


def _launch(
    kernel: Kernel, area: Rect, corner: tuple[int, int] | None, target: Target, cores: int, partial: bool
) -> Launch:
    schedule = kernel.schedule
    width, height = schedule.block
    x, y = (area.x // width * width, area.y // height * height) if schedule.anchored else area[:2]
    across = -(-(area.right - x) // width)
    cores = max(1, min(cores, int(area.width * area.height * kernel.cost / _CORE_COST)))
    if target.schedule == "strips" and not schedule.anchored:
        # Several blocks a core even out the load; no more, because each starts by loading its margin.
        rows_of_blocks = 1 if cores == 1 else -(-8 * cores // across)
        height = round_up(-(-area.height // rows_of_blocks), height)
    down = -(-(area.bottom - y) // height)
    scratch = round_up(schedule.scratch, 4096)
    head = _HEAD.pack(*area, x, y, width, height, across, down, scratch)
    if target.schedule == "strips":
        cores = min(cores, across * down)
        return Launch(kernel, head, corner, (cores, 1), 4096 + cores * scratch, partial)
    return Launch(kernel, head, corner, (across * schedule.group[0], down * schedule.group[1]), 0, partial)


def _split(area: Rect, width: int, height: int) -> Iterator[Rect]:
    for y in range(area.y, area.bottom, height):
        for x in range(area.x, area.right, width):
            yield Rect(x, y, min(width, area.right - x), min(height, area.bottom - y))
