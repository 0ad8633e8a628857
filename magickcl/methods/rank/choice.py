"""Ranks and modes of rectangular windows, for every channel alike: picks the method."""

from __future__ import annotations

import math

from magickcl.engine.functions import call
from magickcl.engine.lowering import ERROR_BUDGET
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.engine.stencil import Footprint, stencil
from magickcl.errors import DeviceError
from magickcl.limits import MAX_GPU_WINDOW_READS
from magickcl.methods.extremes.shapes import rectangle_extreme
from magickcl.methods.rank.schedules import Question, natively
from magickcl.spec import HALF, UCHAR

_NOTHING = Edge("fill", (math.nan,) * 5)


def check_reads(image: Picture, footprint: Footprint, reads: int) -> None:
    if reads > MAX_GPU_WINDOW_READS and not image.on_cpu:
        raise DeviceError(
            f"Searching a {footprint.width}x{footprint.height} window takes up to {reads:,} reads for each pixel, "
            f"past the limit of {MAX_GPU_WINDOW_READS:,} that keeps a GPU from being reset. "
            "Use a smaller window, or choose a CPU with MAGICKCL_DEVICE=cpu."
        )


def searched(image: Picture, name: str, footprint: Footprint, edge: Edge, passes: int, **values: float) -> Picture:
    """A function of cl_programs/rank/search.cl, which goes over the window about `passes` times."""
    reads = passes * footprint.width * footprint.height * image.spec.channels
    check_reads(image, footprint, reads)
    return stencil(image, call(f"rank/search.{name}", **footprint._asdict(), **values), footprint, edge, cost=4 * reads)


def _network_finds_extremes(image: Picture, size: int) -> bool:
    """On a GPU, a network over a small window of narrow samples does less work than sweeps do."""
    held = image.stage.format
    narrow = held is not None and held.dtype == image.spec.dtype and held.dtype.itemsize <= 2 and held.dtype != HALF
    return narrow and size <= 25 and not image.on_cpu


def _may_round_first(image: Picture) -> bool:
    """Bytes are ranked far sooner than fractions, and rounding keeps their order.

    So the result is the same, unless a later step computes with it. Claiming the whole error budget rules out any step
    that enlarges the half level, which keeps the result within one. A rounded alpha might be divided by.
    """
    stage, spec = image.stage, image.spec
    has_fractions = spec.dtype == UCHAR and stage.is_bounded_by(UCHAR) and not stage.is_exact_in(UCHAR)
    return has_fractions and image.error_budget >= ERROR_BUDGET and (stage.opaque or not spec.alpha)


def ranked(image: Picture, footprint: Footprint, rank: int, edge: Edge = Edge()) -> Picture:
    """The value that has `rank` others before it in the sorted window. `image` has its stored scale."""
    size = footprint.width * footprint.height
    if size == 1:
        return image
    if _may_round_first(image):
        result = ranked(image.quantized(), footprint, rank, edge)
        result.stage.error += ERROR_BUDGET
        return result
    if rank in (0, size - 1) and not _network_finds_extremes(image, size):
        return rectangle_extreme(image, footprint, edge, maximum=rank > 0)
    found = natively(image, Question(footprint, edge, False, rank))
    return found or searched(image, "rank_of", footprint, edge, size.bit_length() + 6, rank=rank)


def commonest(image: Picture, footprint: Footprint, edge: Edge | None, fewest: int = 1) -> Picture:
    """The lowest of the most frequent values, or the pixel itself unless that occurs `fewest` times.

    Without an `edge`, the window ends at the image's border. `image` has its stored scale, and the pixel
    lies at half of the footprint's width and height.
    """
    size = footprint.width * footprint.height
    if size == 1 or size < fewest:
        return image
    found = natively(image, Question(footprint, edge or Edge("fill"), True, fewest, clipped=edge is None))
    return found or searched(image, "mode_of", footprint, edge or _NOTHING, size, fewest=fewest)


def off_peak(image: Picture, footprint: Footprint, edge: Edge) -> Picture:
    """The median, or the next distinct value where the median is the window's lowest or highest."""
    median = ranked(image, footprint, footprint.width * footprint.height // 2, edge)
    if median is image:
        return image
    low, high = (searched(image, "runner_up", footprint, edge, 2, sign=sign) for sign in (1, -1))
    return median.point(call("points/statistic.statistic_off_peak"), low, high)
