"""How a result's pixels map to its source's."""

from typing import NamedTuple


class View(NamedTuple):
    """The part of the source that a result shows, in the source's pixels."""

    x: float = 0
    y: float = 0
    across: float = 1  # the size of one of the result's pixels
    down: float = 1
    cropped: bool = False
