"""Puts the replacements in place, and takes them out again.

For Pillow they replace its C functions, not the methods of `Image`. So Pillow's own Python still checks the arguments,
carries `info` and palettes, and serves subclasses and references that were taken earlier.
"""

from __future__ import annotations

import ctypes
import gc
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from types import SimpleNamespace
from typing import Any

from PIL import Image

from magickcl.accelerated import filters, geometry, points
from magickcl.accelerated.cores import C_MODULE, CORE
from magickcl.accelerated.hooks import Replacement
from magickcl.ops.fields import check_flag, check_integer
from magickcl.runtime.workers import no_fork

#: By a class or module, and a name in it.
Attributes = dict[tuple[Any, str], Any]

_TRANSFORMER = "_Image__transformer"

_active: list[Acceleration] = []
_displaced: Attributes = {}


class Acceleration:
    """The result of `accelerate`. Leaving it as a `with` block, or calling `undo`, ends what that call began."""

    def __init__(self, attributes: Attributes) -> None:
        self._attributes = attributes

    def undo(self) -> None:
        """Calls that are running finish as they began. Another `accelerate()` that is still in force stays so."""
        with no_fork:
            with suppress(ValueError):
                _active.remove(self)
            _update()

    def __enter__(self) -> Acceleration:
        return self

    def __exit__(self, *error: object) -> None:
        self.undo()


def accelerate(*, wand: bool = True, min_pixels: int | None = None) -> Acceleration:
    """Make Pillow's images, and Wand's if it is installed, use our kernels in the whole process.

    Each of Pillow's methods has a size below which it stays with Pillow. `min_pixels` replaces them all.
    """
    min_pixels = None if min_pixels is None else check_integer("min_pixels", min_pixels, 0)
    with no_fork:
        attributes = {place: one.function(min_pixels) for place, one in replacements().items()}
        attributes[Image.Image, _TRANSFORMER] = _transformer(attributes.pop((CORE, "transform")), min_pixels)
        if check_flag("wand", wand):
            with suppress(ImportError):  # Wand raises this too if ImageMagick is missing.
                from magickcl.wand.image import accelerated_methods

                attributes |= accelerated_methods()
        _active.append(acceleration := Acceleration(attributes))
        _update()
    return acceleration


@cache
def replacements() -> dict[tuple[Any, str], Replacement]:
    methods = geometry.HOOKS | points.HOOKS | filters.HOOKS | {"transform": geometry.TRANSFORM}
    places = {CORE: methods, C_MODULE: points.MODULE_HOOKS}
    return {
        (owner, name): Replacement(hook, getattr(owner, name))
        for owner, hooks in places.items()
        for name, hook in hooks.items()
    }


def _transformer(transform: Callable[..., Any], min_pixels: int | None) -> Callable[..., None]:
    """Pillow's C function draws on a new canvas. Its one caller is replaced, so that our result can take its place."""
    original = _displaced.get((Image.Image, _TRANSFORMER)) or getattr(Image.Image, _TRANSFORMER)
    smallest = geometry.TRANSFORM.min_pixels if min_pixels is None else 0

    @wraps(original)
    def transformer(canvas: Image.Image, box: Any, *arguments: Any, **options: Any) -> None:
        if box[2] * box[3] < smallest or box != (0, 0, *canvas.size) or canvas.mode in ("P", "PA"):
            return original(canvas, box, *arguments, **options)  # type: ignore[no-any-return]

        def draw(*given: Any) -> None:
            if (result := transform(canvas.im, *given)) is not None:
                canvas.im = result

        original(SimpleNamespace(load=canvas.load, im=SimpleNamespace(transform=draw)), box, *arguments, **options)
        return None

    return transformer


def _update() -> None:
    """Where several calls are in force, the latest counts."""
    wanted: Attributes = {}
    for acceleration in _active:
        wanted |= acceleration._attributes
    for place, value in wanted.items():
        _displaced.setdefault(place, vars(place[0])[place[1]])
        _assign(*place, value)
    for place in _displaced.keys() - wanted.keys():
        _assign(*place, _displaced.pop(place))


def _assign(owner: Any, name: str, value: Any) -> None:
    if owner is not CORE:
        setattr(owner, name, value)
        return
    # A C type refuses `setattr`, so this goes to the dictionary behind its read-only view.
    (attributes,) = gc.get_referents(vars(owner))
    previous, attributes[name] = attributes[name], value
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
    del previous  # Only now, since Python's caches point to it without owning it.
