"""Cuts a plan's work into tiles that fit a memory budget, and tiles into launches that end soon."""

from __future__ import annotations

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from magickcl.engine.plan import Kernel, Plan
from magickcl.engine.source import Code
from magickcl.engine.stages import Histogram, Schedule, Stage, is_swollen
from magickcl.engine.windows import pieces, windows_for
from magickcl.errors import DeviceError
from magickcl.spec import Rect, round_up

# Tiles of about this many bytes stay in a CPU's cache.
_STRIP_BYTES = 4 << 20
# A GPU's tiles overlap each other's transfers, but each costs as much, in handing the GIL around, as moving this.
_GPU_TILE_COST = 2 << 20
# How much work may be repeated in tiles' margins for the sake of that size.
_MARGIN_SHARE = 1.25
# Where intermediates dwarf both the image and the result, a tile should take no more than this.
_SWOLLEN_TILE_BYTES = 32 << 20
# Pools round sizes up, so part of a budget is kept back.
_USABLE = 0.85
# A CPU's quick methods read far around a tile. A budget too small for that is raised, so results don't depend on it.
_MAX_OVERDRAWN = 64 << 20
# Operations in one launch, for each compute unit: a tenth of a second on a slow GPU, far from any watchdog.
_LAUNCH_COST = {"strips": 2e10, "tiles": 2e9}
# Less work than this isn't worth waking another core.
_CORE_COST = 3e6
# Work for one core that takes milliseconds as a rule, and well under a second on the slowest.
_LONG_COST = 1e9
# 32-bit counters must not overflow within a tile.
_MAX_COUNTED = 1 << 30
# A GPU's workspace takes at most this, and this share of the budget, but always has room for one block.
_MAX_WORKSPACE, _WORKSPACE_SHARE = 1 << 30, 0.25
#: The slot of that workspace.
WORKSPACE = -1
_HEAD = struct.Struct("12iq")  # the start of `launch` in cl_programs/engine/context.cl


class Launch(NamedTuple):
    number: int  # of its kernel, among the plan's `attempts`
    buffers: Sequence[int]  # its output and its inputs, by their places in the plan's `formats`
    code: Code
    head: bytes
    corner: tuple[int, int] | None  # for a piece of a wrapped window: where its buffer seems to start
    global_size: tuple[int, int]
    group: tuple[int, int]
    scratch: int  # bytes for all cores of a CPU
    workspace: int  # bytes for all blocks of a GPU
    long: bool  # a signal can't wait for it on a CPU; on a GPU, it is waited for before more are queued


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
    largest: dict[Stage, int]  # for the inputs and the result: bytes in any tile


def pitch_of(width: int, pixel_bytes: int) -> int:
    """The bytes from row to row in our own buffers, aligned for a GPU's widest loads."""
    return round_up(width * pixel_bytes, 16)


class Tiler:
    """Buffers in `in_place` are used where they lie, in host memory; those in `resident` are on the device."""

    def __init__(self, plan: Plan, in_place: Collection[Stage] = (), resident: Collection[Stage] = ()) -> None:
        self._plan, self._in_place, self._resident = plan, in_place, resident
        self._measured: dict[Rect, tuple[int, int, int, dict[Stage, Rect]]] = {}
        self._step, self._rows = (16, 1), 16  # tiles are multiples of the first, and strips of the second
        for kernel in plan.kernels:
            if kernel.schedule.anchored:  # Tiles that cut through such a block would each compute all of it.
                self._step, self._rows = kernel.schedule.block, kernel.schedule.block[1]

    def tiling(self, area: Rect, budget: int, max_workers: int, seams: Sequence[int] = ()) -> Tiling:
        """With `max_workers` 0 there is nothing to overlap, and only the budget cuts the area.

        The first input can be used where it lies, except across the rows `seams`.
        """
        target = self._plan.target
        budget = int(budget * _USABLE)
        spare = int(min(_MAX_WORKSPACE, target.max_allocation * _USABLE, budget * _WORKSPACE_SHARE))
        if target.schedule == "tiles" and any(kernel.schedule.workspace for kernel in self._plan.kernels):
            budget -= spare
        speck = Rect(area.x + area.width // 2, area.y + area.height // 2, 1, 1)
        if budget < _MAX_OVERDRAWN and target.schedule == "strips" and self._reads_widely():
            budget = max(budget, min(_MAX_OVERDRAWN, 2 * self._measure(speck)[0]))
        if self._plan.is_whole:
            grid = [area]
        elif grid := self._bands(area, seams):
            max_workers = 1  # they are few and uneven, so all cores share each
        else:
            grid = self._strips(area, max_workers) if max_workers else [area]
        if self._swells(area):
            grid = [tile for strip in grid for tile in self._slimmed(strip)]
        workers = max(1, min(max_workers, len(grid)))
        # Tiles that run side by side share the budget, unless that would leave them mostly margin.
        if workers > 1:
            workers = max(1, min(workers, budget // (8 * max(1, self._measure(speck)[0]))))
        fitted = [tile for strip in grid for tile in self._fit(strip, budget // workers)]
        cores = -(-target.units // workers)
        tiles = [
            self._tile(rect, windows, list(self._launches(windows, cores, spare // workers)))
            for rect, windows, _ in fitted
        ]
        ends = (*self._plan.inputs, self._plan.root)
        largest = {stage: max(self._bytes(stage, tile.windows[stage]) for tile in tiles) for stage in ends}
        return Tiling(tiles, workers, workers * max(size for _, _, size in fitted), self._in_place, largest)

    def whole(self, max_bytes: float) -> Tiling | None:
        """One tile whose windows are whole images, unless that would allocate too much or compute much in vain."""
        plan, area = self._plan, self._plan.root.spec.bounds
        windows = {stage: stage.spec.bounds for stage in plan.formats}
        sizes = {stage: self._bytes(stage, window) for stage, window in windows.items()}
        allocated = sum(size for stage, size in sizes.items() if stage not in self._in_place)
        pixels = max((stage.spec.width * stage.spec.height for stage in plan.slots), default=0)
        is_wasteful = plan.template.crops and pixels > 2 * area.width * area.height
        if allocated > max_bytes or is_wasteful or self._overflows(area):
            return None
        tile = self._tile(area, windows, list(self._launches(windows, plan.target.units, _MAX_WORKSPACE)))
        return None if WORKSPACE in tile.slot_bytes else Tiling([tile], 1, allocated, self._in_place, sizes)

    def _overflows(self, area: Rect) -> bool:
        return isinstance(self._plan.root, Histogram) and area.width * area.height > _MAX_COUNTED

    def _reads_widely(self) -> bool:
        return any(kernel.schedule.error or kernel.retry for kernel in self._plan.kernels)

    def _tile(self, area: Rect, windows: dict[Stage, Rect], launches: list[Launch]) -> Tile:
        sizes = self._slot_bytes(windows)
        for launch in launches:
            if launch.workspace:
                sizes[WORKSPACE] = max(sizes.get(WORKSPACE, 0), launch.workspace)
        return Tile(area, windows, sizes, launches)

    def _bytes(self, stage: Stage, window: Rect) -> int:
        if isinstance(stage, Histogram):
            return 4 * stage.copies * stage.shape[0] * stage.shape[1]
        return pitch_of(window.width, self._plan.formats[stage].pixel_bytes) * window.height

    def _slot_bytes(self, windows: dict[Stage, Rect]) -> dict[int, int]:
        sizes: dict[int, int] = {}
        for stage, slot in self._plan.slots.items():
            sizes[slot] = max(sizes.get(slot, 0), self._bytes(stage, windows[stage]))
        return sizes

    def _measure(self, area: Rect) -> tuple[int, int, int, dict[Stage, Rect]]:
        """The bytes that a tile takes: in all, those that we allocate, and its largest buffer. Then its windows."""
        if area in self._measured:
            return self._measured[area]
        windows = windows_for(self._plan, area)
        ends = [stage for stage in (*self._plan.inputs, self._plan.root) if stage not in self._resident]
        sizes = [*(self._bytes(stage, windows[stage]) for stage in ends), *self._slot_bytes(windows).values()]
        borrowed = sum(self._bytes(stage, windows[stage]) for stage in self._in_place)
        return self._measured.setdefault(area, (sum(sizes), sum(sizes) - borrowed, max(sizes, default=0), windows))

    def _bands(self, area: Rect, seams: Sequence[int]) -> list[Rect]:
        """Thick ones that read no seam, and thin ones between them. Empty if the thin ones would be too large."""
        (source, *others), kernel, step = self._plan.inputs, self._plan.kernels[0], self._rows
        # Intermediates and copies would leave the cache, and windows that wrap around don't move steadily down.
        wraps = kernel.neighbourhood and kernel.neighbourhood.edge.rule == "tile"
        if not seams or self._plan.slots or wraps or any(one not in self._in_place for one in others):
            return []

        def band(start: int, end: int, is_upright: bool) -> Rect:
            return area.overlap(
                Rect(start, area.y, end - start, area.height)
                if is_upright
                else Rect(area.x, start, area.width, end - start)
            )

        def reads(number: int) -> Rect:
            return self._measure(band(edges[number], edges[number + 1], is_upright))[3][source]

        # The source's rows run down or up the result or, after a transposition, across it.
        for is_upright, start, end in ((False, area.y, area.bottom), (True, area.x, area.right)):  # noqa: B007
            edges = [start, *range(round_up(start + 1, step), end, step), end]
            count = len(edges) - 1
            if rise := reads(count - 1).y - reads(0).y:
                break
        order = range(count) if rise >= 0 else range(count)[::-1]
        cuts = {0, count}
        for seam in seams:
            first = bisect_right(order, seam, key=lambda number: reads(number).bottom)
            clear = bisect_left(order, seam, first, key=lambda number: reads(number).y)
            if self._bytes(source, source.spec.bounds) * (clear - first) > 2 * _STRIP_BYTES * count:
                return []
            cuts.update((first, clear) if rise >= 0 else (count - first, count - clear))
        return [band(edges[first], edges[last], is_upright) for first, last in pairwise(sorted(cuts))]

    def _strips(self, area: Rect, workers: int) -> list[Rect]:
        total, allocated, _, _ = self._measure(area)
        count = -(-allocated // _STRIP_BYTES)
        if self._plan.target.schedule == "tiles":
            count = round((allocated / _GPU_TILE_COST) ** 0.5)
            count = count if count < workers else round(count / workers) * workers
        while count > 1:
            height = min(area.height, round_up(-(-area.height // count), self._rows))
            columns = max(1, round(count * height / area.height))
            width = min(area.width, round_up(-(-area.width // columns), max(256, self._step[0])))
            middle = Rect(
                area.x + area.width // width // 2 * width, area.y + area.height // height // 2 * height, width, height
            )
            share = width * height / (area.width * area.height)
            if self._measure(middle)[0] <= _MARGIN_SHARE * total * share:
                return list(_split(area, width, height))
            count = count * 2 // 3
        return [area]

    def _swells(self, area: Rect) -> bool:
        if not self._plan.slots or self._plan.is_whole:
            return False
        *_, windows = self._measure(area)
        pixels = max(windows[stage].width * windows[stage].height for stage in self._plan.slots)
        kept = 0 if isinstance(self._plan.root, Histogram) else area.width * area.height
        return pixels > 4 * kept and is_swollen(pixels, self._plan.inputs)

    def _slimmed(self, area: Rect) -> Iterator[Rect]:
        """Halved until it is small, for as long as that adds little work in the margins."""
        size = self._measure(area)[1]
        if size > _SWOLLEN_TILE_BYTES:
            ways = [halves for across in (False, True) if len(halves := self._halves(area, across)) > 1]
            totals = [sum(self._measure(half)[1] for half in halves) for halves in ways]
            if ways and min(totals) <= _MARGIN_SHARE * size:
                for half in ways[totals.index(min(totals))]:
                    yield from self._slimmed(half)
                return
        yield area

    def _halves(self, area: Rect, halve_width: bool) -> list[Rect]:
        across, down = self._step
        width = round_up(-(-area.width // 2), across if area.width > across else 16) if halve_width else area.width
        height = area.height if halve_width else round_up(-(-area.height // 2), down if area.height > down else 1)
        return list(_split(area, width, height))

    def _fit(self, area: Rect, budget: int) -> Iterator[tuple[Rect, dict[Stage, Rect], int]]:
        size, _, largest, windows = self._measure(area)
        max_buffer = self._plan.target.max_allocation * _USABLE
        if size <= budget and largest <= max_buffer and not self._overflows(area):
            yield area, windows, size
        elif self._plan.is_whole or (area.width <= 16 and area.height <= 4):
            cause = "needs the whole image at once" if self._plan.is_whole else "reads much or all of the image"
            raise DeviceError(
                f"Even a few pixels of this result need at least {size:,} bytes on the device ({largest:,} in one "
                f"buffer), because a step {cause}. The usable budget is {budget:,} bytes "
                f"({int(max_buffer):,} in one buffer). MAGICKCL_MEMORY sets the budget."
            )
        else:
            # Wide tiles are copied fastest.
            halve_width = area.width > 16 and (area.width > 4 * area.height or area.height <= 4)
            across, down = self._step
            if (area.width > across) != (area.height > down):
                halve_width = area.width > across
            for half in self._halves(area, halve_width):
                yield from self._fit(half, budget)

    def _launches(self, windows: dict[Stage, Rect], cores: int, workspace: int) -> Iterator[Launch]:
        target, queued = self._plan.target, 0.0
        max_cost = _LAUNCH_COST[target.schedule] * target.units
        for kernel, area, corner in _areas(self._plan, windows):
            block_width, block_height = kernel.schedule.block
            pixels = int(max_cost / (max(kernel.cost, kernel.retry.cost) if kernel.retry else kernel.cost))
            if kernel.schedule.workspace and target.schedule == "tiles":
                pixels = min(pixels, workspace // kernel.own_bytes * block_width * block_height)
            is_driven_cpu = target.schedule == "strips" and target.device is not None
            if is_driven_cpu and pixels < block_width * block_height and not kernel.schedule.anchored:
                block_width, block_height = 16, 1  # a signal can't stop a driver's launch, even within a block
            for part in _parts(area, kernel.schedule, pixels, block_width, block_height):
                if target.schedule == "strips":
                    yield from _cpu_launches(self._plan, kernel, part, corner, cores)
                else:
                    *launches, last = _gpu_launches(self._plan, kernel, part, corner)
                    waits, queued = divmod(queued + part.width * part.height * kernel.cost, max_cost)
                    yield from (*launches, last._replace(long=waits > 0))


def _areas(plan: Plan, windows: dict[Stage, Rect]) -> Iterator[tuple[Kernel, Rect, tuple[int, int] | None]]:
    """What each kernel computes for a tile, with the `corner` of its launches."""
    for kernel in plan.kernels:
        for piece, held in pieces(windows[kernel.root], kernel.root.spec):
            corner = (piece.x - held.x, piece.y - held.y) if held.x or held.y else None
            area = kernel.offset.of(piece)
            if not kernel.margins:
                yield kernel, area, corner
            elif min((inside := area.overlap(kernel.bounds))[2:]) <= 0:
                yield kernel.margins, area, corner
            else:
                yield kernel, inside, corner
                yield from ((kernel.margins, one, corner) for one in _around(inside, area) if one.width and one.height)


def _around(inside: Rect, area: Rect) -> tuple[Rect, ...]:
    return (
        Rect(area.x, area.y, area.width, inside.y - area.y),
        Rect(area.x, inside.y, inside.x - area.x, inside.height),
        Rect(inside.right, inside.y, area.right - inside.right, inside.height),
        Rect(area.x, inside.bottom, area.width, area.bottom - inside.bottom),
    )


def _parts(area: Rect, schedule: Schedule, pixels: int, block_width: int, block_height: int) -> list[Rect]:
    """Each has at most so many pixels, or one block, and no more rows of blocks than a GPU allows."""
    grid = _on_grid(area, schedule)
    height = block_height * min(max(1, pixels // (grid.width * block_height)), 65535)
    width = block_width * max(1, pixels // (min(height, grid.height) * block_width))
    if grid.width <= width and grid.height <= height:
        return [area]
    return [part.overlap(area) for part in _split(grid, width, height)]


def _on_grid(area: Rect, schedule: Schedule) -> Rect:
    return area.on_grid(*schedule.block) if schedule.anchored else area


def _cpu_launches(
    plan: Plan, kernel: Kernel, area: Rect, corner: tuple[int, int] | None, cores: int
) -> Iterator[Launch]:
    schedule = kernel.schedule
    grid, (width, height) = _on_grid(area, schedule), schedule.block
    across = -(-grid.width // width)
    pixels = grid.width * grid.height
    cores = max(1, min(cores, int(pixels * kernel.cost / _CORE_COST)))
    if not schedule.anchored:
        # Several blocks a core even out the load; no more, because each starts by loading its margin.
        # A call that is interrupted ends between two blocks.
        rows_of_blocks = 1 if cores == 1 and pixels * kernel.cost <= _LONG_COST else -(-8 * cores // across)
        height = round_up(-(-area.height // rows_of_blocks), height)
    down = -(-grid.height // height)
    scratch = kernel.own_bytes
    for number, attempt in enumerate(kernel.attempts, plan.attempts.index(kernel)):
        for phase, parts in enumerate(schedule.phases or (1,)):
            threads = min(cores, across * down * parts)
            head = _HEAD.pack(*area, grid.x, grid.y, width, height, across, down, parts, phase, scratch)
            shared = 4096 + threads * scratch + (4 * across * down if kernel.retry else 0)
            long = attempt.loops or pixels * attempt.cost > _LONG_COST * threads
            yield Launch(
                number, plan.template.buffers[number], attempt.code, head, corner, (threads, 1), (1, 1), shared, 0, long
            )


def _gpu_launches(plan: Plan, kernel: Kernel, area: Rect, corner: tuple[int, int] | None) -> Iterator[Launch]:
    grid, (width, height) = _on_grid(area, kernel.schedule), kernel.schedule.block
    across, down, each = -(-grid.width // width), -(-grid.height // height), kernel.own_bytes
    for number, attempt in enumerate(kernel.attempts, plan.attempts.index(kernel)):
        group = attempt.schedule.group
        for code, parts in zip(attempt.codes, attempt.schedule.phases or (1,), strict=True):
            head = _HEAD.pack(*area, grid.x, grid.y, width, height, across, down, parts, 0, each)
            size = (across * parts * group[0], down * group[1])
            yield Launch(
                number, plan.template.buffers[number], code, head, corner, size, group, 0, across * down * each, False
            )


def _split(area: Rect, width: int, height: int) -> Iterator[Rect]:
    for y in range(area.y, area.bottom, height):
        for x in range(area.x, area.right, width):
            yield Rect(x, y, min(width, area.right - x), min(height, area.bottom - y))
