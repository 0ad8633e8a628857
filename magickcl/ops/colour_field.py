"""A parameter that is a colour."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from magickcl import colours
from magickcl.ops.fields import check_numbers, custom

#: Any of ImageMagick's spellings, or red, green, blue and perhaps alpha, in sRGB from 0 to 1.
ColourLike = str | Sequence[float]


def check_colour(name: str, value: Any) -> colours.Colour:
    if isinstance(value, str):
        try:
            return colours.parse(value)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return colours.Colour(*check_numbers(name, value, (3, 4), 0, 1))


def colour_field(default: Any, help: str) -> Any:
    """Kept as a `colours.Colour`, which `methods.fill.with_fill` takes."""
    return custom(default, help, check_colour)
