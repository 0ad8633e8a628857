"""Canny's edges in a grey picture: smoothing, thinning, and then hysteresis between two shares of the strongest."""

from __future__ import annotations

from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge, Schedule
from magickcl.engine.stencil import CPU_LANES, Footprint, stencil
from magickcl.methods.convolve.direct import direct_schedule, summed_terms
from magickcl.methods.convolve.taps import Taps
from magickcl.spec import UCHAR, Rect, round_up

_MAX_GROUPS = 4096
_RUN = 4096
# With its margin of three rows, a CPU's band is smoothed eight rows at a time.
_MIN_BAND, _MAX_BAND = 13, 125


def edges(image: Picture, smoothing: Taps, lower: float, upper: float, edge: Edge) -> Picture:
    """White on black. The smoothing is summed tap by tap, so that a flat area stays exactly flat."""
    shares = {"lower": lower**2, "upper": upper**2}  # Strengths are squared.
    marks = (_flooded if image.on_cpu else _joined)(image, smoothing, shares, edge)
    return marks.relabelled(dtype=image.spec.dtype).point(call("canny/marks.marked_edges", white=image.white))


def _flooded(image: Picture, smoothing: Taps, shares: dict[str, float], edge: Edge) -> Picture:
    width, height = image.spec[:2]
    band = min(max(_MIN_BAND, -(-height // (4 * image.target.units))), _MAX_BAND)
    bands, blur = -(-height // band), direct_schedule(image, [smoothing])
    strip, sizes = blur.block[0], {"image_width": width, "band": band}
    size = round_up(width, 64) // 32 + width, height + 1  # see canny/peak_rows.cl
    thinning = blur._replace(
        entry=call("canny/peaks.find_peaks", lower=shares["lower"], **sizes, **blur.entry.values),
        block=size,
        scratch=blur.scratch + 2 * (_MAX_BAND + 4) * (strip + CPU_LANES) * image.real.itemsize,
        cost=blur.cost + 30,
        defines={**blur.defines, "STRIP": strip, "BAND": _MAX_BAND},
        phases=(1, bands),
    )
    peaks = image.all_at_once(thinning, edge, width=size[0], height=size[1], dtype=image.real)
    size = round_up(width, 64) + 64, height + 2
    follow = call("canny/flood.follow_edges", width=width, height=height, band=band, **shares)
    flood = Schedule(follow, lambda _: (), size, cost=30, phases=(bands, 1))
    framed = peaks.all_at_once(flood, width=size[0], height=size[1], dtype=UCHAR)
    return framed.shifted(Rect(1, 1, width, height))._replace(origin=image.origin)


def _joined(image: Picture, smoothing: Taps, shares: dict[str, float], edge: Edge) -> Picture:
    width, height = image.spec[:2]
    thin = call("canny/thin.thin_edges", width=width, height=height)
    peaks = stencil(summed_terms(image, [smoothing], edge), thin, Footprint(1, 1, 4, 4), edge, cost=40)
    parts = min(height, _MAX_GROUPS)
    schedule = Schedule(
        call("canny/join.join_edges", width=width, height=height, parts=parts, **shares),
        lambda _: (),
        block=(width, height),
        group=(128, 1),
        scratch=129 * image.real.itemsize + 2 * _RUN,
        cost=100,
        defines={"RUN": _RUN},
        workspace=8 * parts + 4 * (width * height + 2),
        phases=(parts,) * 3,
    )
    return peaks.all_at_once(schedule, dtype=UCHAR)
