"""A parameter that is a colour."""

from __future__ import annotations

import reprlib
from collections.abc import Collection, Sequence
from typing import Any

from magickcl import colours
from magickcl.ops.fields import check_number, custom

#: Any of ImageMagick's spellings, or red, green, blue and perhaps alpha, in sRGB from 0 to 1.
ColourLike = str | Sequence[float]


def check_colour(name: str, value: Any) -> colours.Colour:
    if isinstance(value, str):
        try:
            return colours.parse(value)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    if isinstance(value, bytes) or not isinstance(value, Collection):
        raise TypeError(f"{name} must be a colour such as 'white' or (1, 0.5, 0), not {reprlib.repr(value)}")
    if len(value) not in (3, 4):
        raise ValueError(f"{name} must have red, green, blue and perhaps alpha, not {len(value)} numbers")
    return colours.Colour(*(check_number(f"{name}[{place}]", one, 0, 1) for place, one in enumerate(value)))


def colour_field(default: Any, help: str) -> Any:
    """Kept as a `colours.Colour`, which `methods.fill.with_fill` takes."""
    return custom(default, help, check_colour)
