"""The hooks for `convert`, `point`, `blend`, `alpha_composite` and `paste`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import index
from typing import Any

import numpy as np
from PIL import Image

from magickcl.accelerated.cores import (
    C_MODULE,
    CORE,
    LAYOUTS,
    computed,
    first_pixel,
    floats_agree,
    overwrite,
    read,
)
from magickcl.accelerated.hooks import Examples, Hook, Work, noise
from magickcl.bridges.pillow import Core
from magickcl.methods.pillow import points
from magickcl.spec import Rect

_MASKS = ("1", "L", "LA", "RGBA", "RGBa")


def _convert(core: Core, mode: str, dither: int = 0) -> Work | None:
    pair, _ = (core.mode, mode), index(dither)
    is_slow = "HSV" in pair and "L" not in pair  # in Pillow, which computes it in floats
    if pair not in points.CONVERSIONS or (is_slow and not floats_agree()):
        return None
    step = points.CONVERSIONS[pair]
    return Work(
        pair, math.prod(core.size), 1 << 16 if is_slow else 1 << 20, lambda _: computed(mode, [read(core)], step)
    )


def _point(core: Core, table: Sequence[int], mode: str | None) -> Work | None:
    entries = np.array(table)
    if core.mode not in LAYOUTS or mode not in (None, core.mode) or entries.shape != (256 * core.bands,):
        return None
    if entries.dtype.kind != "i" or abs(entries).max() >= 1 << 31:
        return None
    bands = entries.clip(0, 255).astype(np.uint8).reshape(-1, 256)
    tables = bands[np.arange(4) % core.bands].tobytes()

    def run(_: None) -> Core:
        return computed(core.mode, [read(core)], points.looked_up, tables)

    return Work((core.mode,), math.prod(core.size), (3 << 20) // core.bands, run)


def _point_examples(mode: str) -> Examples:
    yield noise(mode), [(37 * place) % 311 - 20 for place in range(256 * Image.getmodebands(mode))], None


def _are_alike(first: Core, second: Core) -> bool:
    return type(first) is type(second) is CORE and (first.mode, first.size) == (second.mode, second.size)


def _blend(first: Core, second: Core, alpha: float) -> Work | None:
    share = float(np.float32(min(max(alpha + 0.0, -1e7), 1e7)))
    if not _are_alike(first, second) or first.mode not in LAYOUTS or not floats_agree():
        return None
    if share in (0, 1) or not abs(share) < 1e6:
        return None

    def run(rounds: bool) -> Core:
        return computed(first.mode, [read(first), read(second)], points.blended, share, rounds)

    return Work((first.mode,), math.prod(first.size), 1 << (22 if first.bands == 1 else 20), run)


def _blend_examples(mode: str) -> Examples:
    for alpha in (0.1, 0.5, 1.7, -0.3):
        yield noise(mode), noise(mode, seed=1), alpha


def _alpha_composite(below: Core, above: Core) -> Work | None:
    if not _are_alike(below, above) or below.mode != "RGBA":
        return None

    def run(_: None) -> Core:
        return computed(below.mode, [read(below), read(above)], points.alpha_composited)

    return Work((below.mode,), math.prod(below.size), 0, run)


def _paste(core: Core, source: Any, box: Sequence[int], mask: Core = None) -> Work | None:
    if type(mask) is not CORE or core.mode not in LAYOUTS or mask.mode not in _MASKS or core is mask or core is source:
        return None
    left, top, right, bottom = map(index, box)
    area = Rect(left, top, right - left, bottom - top)
    part = area.overlap(Rect(0, 0, *core.size))
    if area[2:] != mask.size or min(part[2:]) <= 0:
        return None
    if type(source) is not CORE:
        if mask.mode != "L":
            return None
        ink = first_pixel(C_MODULE.fill(core.mode, (1, 1), source))
        kind, run = (core.mode, None, "L"), lambda clear: overwrite(core, area, [mask], points.inked, ink, clear)
    elif source.size == mask.size and len(LAYOUTS[source.mode]) == len(LAYOUTS[core.mode]):
        kind = core.mode, source.mode, mask.mode
        run = lambda _: overwrite(core, area, [source, mask], points.pasted, mask.mode)  # noqa: E731
    else:
        return None
    return Work(kind, part.width * part.height, 1 << (22 if core.bands == 1 else 20), run)


def _paste_examples(mode: str, source: str | None, mask: str) -> Examples:
    ink = (200, 31, 77, 150)[: Image.getmodebands(mode)]
    yield noise(mode), noise(source, seed=1) if source else ink, (-3, 2, 64, 47), noise(mask, seed=2)


HOOKS = {
    "convert": Hook(_convert, lambda mode, to: [(noise(mode, 211, 97), to)], 1 << 16),
    "point": Hook(_point, _point_examples, 1 << 20),
    "paste": Hook(_paste, _paste_examples, 1 << 20, (False, True)),
}
#: Those that are functions of Pillow's C module, and not methods of its cores.
MODULE_HOOKS = {
    "blend": Hook(_blend, _blend_examples, 1 << 20, (True, False)),
    "alpha_composite": Hook(_alpha_composite, lambda mode: [(noise(mode), noise(mode, seed=1))], 1 << 19),
}
