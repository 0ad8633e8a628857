"""A `wand.image.Image` whose methods are accelerated where they can be."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

import wand.image
import wand.sequence

import magickcl.wand
from magickcl.bridges.wand import NotAccelerated


class _Accelerated(wand.image.BaseImage):  # type: ignore[misc]
    """What an image and its frames share. The end of this file adds the functions of `magickcl.wand`."""

    def clone(self) -> Image:
        return Image(image=self)

    def __eq__(self, other: object) -> bool:
        # Wand's own test wants an instance of this very class, so a plain image would never be equal.
        plain = wand.image.Image if isinstance(self, wand.image.Image) else wand.sequence.SingleImage
        return isinstance(other, plain) and bool(self.signature == other.signature)

    __hash__ = wand.image.BaseImage.__hash__


class SingleImage(_Accelerated, wand.sequence.SingleImage):  # type: ignore[misc]
    """A frame from `Image.sequence`."""


class _Sequence(wand.sequence.Sequence):  # type: ignore[misc]
    def __getitem__(self, index: int | slice) -> Any:
        found = super().__getitem__(index)
        if isinstance(found, wand.sequence.SingleImage):
            found.__class__ = SingleImage  # Wand offers no way to choose the class that it makes
        return found


class Image(_Accelerated, wand.image.Image):  # type: ignore[misc]
    """Each method that has a function in `magickcl.wand` uses it. All else runs in ImageMagick."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.sequence = _Sequence(self)


def _method(function: Callable[..., Any]) -> Callable[..., Any]:
    original = getattr(wand.image.BaseImage, function.__name__, None)
    if original is None:
        return function

    @wraps(original)
    def method(image: _Accelerated, /, *arguments: Any, **options: Any) -> Any:
        try:
            return function(image, *arguments, **options)
        except NotAccelerated:
            pass  # so that an error of ImageMagick's isn't chained to this one
        return original(image, *arguments, **options)

    return method


for _name in dir(magickcl.wand):
    if _name.islower():
        setattr(_Accelerated, _name, _method(getattr(magickcl.wand, _name)))
