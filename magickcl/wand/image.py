"""A `wand.image.Image` whose methods are accelerated where they can be."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any

import wand.exceptions
import wand.image
import wand.sequence

import magickcl.wand
from magickcl.errors import DeviceError

# What our functions raise for arguments that they refuse, or for lack of memory. Wand's own method then runs.
_REFUSALS = (ValueError, TypeError, ArithmeticError, MemoryError, wand.exceptions.WandException)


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
        except _REFUSALS:
            pass  # so that an error of Wand's isn't chained to this one
        except DeviceError as error:
            warnings.warn(f"{original.__name__} runs in ImageMagick instead. {error}", RuntimeWarning, stacklevel=2)
        return original(image, *arguments, **options)

    return method


def _returning_ours(original: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a method that returns a new wand.image.Image, alone or first in a tuple, so that it returns ours."""

    @wraps(original)
    def method(*arguments: Any, **options: Any) -> Any:
        result = original(*arguments, **options)
        made = result[0] if isinstance(result, tuple) else result
        if type(made) is wand.image.Image:
            made.__class__ = Image
            made.sequence = _Sequence(made)
        return result

    return method


for _name in ("compare", "complex", "evaluate_images", "fx", "region"):
    setattr(_Accelerated, _name, _returning_ours(getattr(wand.image.BaseImage, _name)))
for _name in ("channel_fx", "compare_layers", "image_get"):
    setattr(Image, _name, _returning_ours(getattr(wand.image.Image, _name)))
_METHODS = {name: _method(getattr(magickcl.wand, name)) for name in dir(magickcl.wand) if name.islower()}
for _name, _function in _METHODS.items():
    setattr(_Accelerated, _name, _function)


def accelerated_methods() -> dict[tuple[type, str], Callable[..., Any]]:
    """What `accelerate()` puts into Wand's own class."""
    return {(wand.image.BaseImage, name): one for name, one in _METHODS.items() if name in vars(wand.image.BaseImage)}
