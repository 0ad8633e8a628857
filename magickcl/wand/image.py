"""A `wand.image.Image` whose methods are accelerated where they can be."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

import wand.image

import magickcl.wand
from magickcl.bridges.wand import NotAccelerated


class Image(wand.image.Image):  # type: ignore[misc]
    """Each method that has a function in `magickcl.wand` uses it. All else runs in ImageMagick."""

    def clone(self) -> Image:
        return type(self)(image=self)


def _method(function: Callable[..., Any]) -> Callable[..., Any]:
    original = getattr(wand.image.Image, function.__name__, None)

    @wraps(function)
    def method(image: Image, /, *arguments: Any, **options: Any) -> Any:
        try:
            return function(image, *arguments, **options)
        except NotAccelerated:
            if original is None:
                raise
        return original(image, *arguments, **options)

    return method


for _name in dir(magickcl.wand):
    if _name.islower():
        setattr(Image, _name, _method(getattr(magickcl.wand, _name)))
