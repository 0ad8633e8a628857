"""The named hit-and-miss kernels.

They are drawn row by row: `#` is foreground, `o` is background and `.` is either.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TypeVar

from magickcl.geometry import Numbers
from magickcl.masks.mask import Mask, Masks
from magickcl.masks.rotation import cycled, mirrored, rotated

_Choice = TypeVar("_Choice")

_CELLS = {"#": 1.0, "o": 0.0, ".": math.nan}

_DIAGONALS = {1: "ooo o.# ##.", 2: "oo# o.# o#."}
_LINE_ENDS = {1: "oo. o## oo.", 2: "ooo o#o oo#", 3: "ooo o## ooo", 4: "ooo o#. oo."}
_LINE_JUNCTIONS = {1: "#.# .#. .#.", 2: "#.. .#. #.#", 3: "... ### .#.", 4: "#.# .#. #.#", 5: ".#. ### .#."}
# Bloomberg's elements: 4x preserve 4-connected shapes, 8x 8-connected ones, and 48x both.
_THINNING = {
    41: "..# o.# ..#",
    42: "..# o.# .o.",
    43: ".o. o.# ..#",
    44: ".o. o.# .o.",
    45: ".o# o.# .o.",
    46: ".o. o.# .o#",
    47: ".## o.# .o.",
    48: "..# o.# o.#",
    49: "o.# o.# ..#",
    81: ".#. o.# .#.",
    82: ".#. o.# o..",
    83: "o.. o.# .#.",
    84: "o.. o.# o..",
    85: "o.# o.# o..",
    86: "o.. o.# o.#",
    87: ".#. o.# oo.",
    88: ".#. o.# o#.",
    89: "o#. o.# .#.",
    423: "..# o.. .o.",
    481: ".## o.# oo.",
    482: "o.# o.# o.#",
    823: ".#. ..# o..",
}


def chosen(types: Mapping[int, _Choice], number: float) -> _Choice:
    """The entry for a kernel's type number."""
    if number not in types:
        raise ValueError(f"there is no type {number:g}; choose from {', '.join(map(str, sorted(types)))}")
    return types[int(number)]


def _drawn(picture: str, x: int | None = None, y: int | None = None) -> Mask:
    return Mask([[_CELLS[cell] for cell in row] for row in picture.split()], x, y)


def _all_drawn(pictures: Mapping[int, str], *types: int) -> Masks:
    return tuple(_drawn(pictures[number]) for number in types)


def _typed(pictures: Mapping[int, str], whole_set: Callable[[], Masks]) -> Callable[[Numbers], Masks]:
    """A kernel that takes `type,angle`, and gives `whole_set` when it has no type."""

    def build(arguments: Numbers) -> Masks:
        number = arguments.get(0, 0)
        if not number:
            return whole_set()
        return (rotated(_drawn(chosen(pictures, number)), arguments.get(1, 0)),)

    return build


def _thinning_element(arguments: Numbers) -> Masks:
    return (rotated(_drawn(chosen(_THINNING, arguments.get(0, 0) or 482)), arguments.get(1, 0)),)


def _rotations(*pictures: str) -> Masks:
    return tuple(mask for picture in pictures for mask in cycled((_drawn(picture),), 90))


def _thick_ridges() -> Masks:
    across = [_drawn(step, x, 1) for step in ("o##. .##. .##o", ".##o .##. o##.") for x in (1, 2)]
    down = [Mask(mask.weights.T, mask.y, mask.x) for mask in across]
    return (*_rotations("o##o"), *across, *down)


def _ridges(arguments: Numbers) -> Masks:
    return chosen({1: lambda: _rotations("o#o"), 2: _thick_ridges}, arguments.get(0, 0) or 1)()


def _skeleton(arguments: Numbers) -> Masks:
    edge, corner = _all_drawn(_THINNING, 482, 87)
    types = {
        1: lambda: cycled((edge,), 45),
        2: lambda: cycled((edge, rotated(corner, 90)), 90),
        3: lambda: mirrored(_all_drawn(_THINNING, 41, 42, 43)),
    }
    return chosen(types, arguments.get(0, 0) or 1)()


PATTERNS: dict[str, Callable[[Numbers], Masks]] = {
    "Edges": lambda _: mirrored(_all_drawn(_THINNING, 482)),
    "Corners": lambda _: _rotations(_THINNING[87]),
    "Diagonals": _typed(_DIAGONALS, lambda: mirrored(_all_drawn(_DIAGONALS, 1, 2))),
    "LineEnds": _typed(_LINE_ENDS, lambda: _rotations(_LINE_ENDS[1], _LINE_ENDS[2])),
    "LineJunctions": _typed(
        _LINE_JUNCTIONS, lambda: cycled(_all_drawn(_LINE_JUNCTIONS, 1), 45) + _rotations(_LINE_JUNCTIONS[2])
    ),
    "Ridges": _ridges,
    "ConvexHull": lambda _: _rotations("##. #o. #.o", "### #o. ..o"),
    "Skeleton": _skeleton,
    "ThinSE": _thinning_element,
}
