"""Puts the replacements in place, and takes them out again.

For Pillow they replace its C functions, not the methods of `Image`. So Pillow's own Python still checks the arguments,
carries `info` and palettes, and serves subclasses and references that were taken earlier.
"""

from __future__ import annotations

import ctypes
import gc
import math
from collections.abc import Mapping
from contextlib import suppress
from functools import wraps
from types import SimpleNamespace
from typing import Any, NamedTuple

from PIL import Image

from magickcl.accelerated import filters, geometry, points
from magickcl.accelerated.cores import C_MODULE, CORE
from magickcl.accelerated.hooks import Replacement
from magickcl.ops.fields import check_flag, check_integer
from magickcl.runtime.workers import no_fork

_TRANSFORMER = "_Image__transformer"
_HOOKS = {
    **{(CORE, name): hook for name, hook in (geometry.HOOKS | points.HOOKS | filters.HOOKS).items()},
    **{(C_MODULE, name): hook for name, hook in points.MODULE_HOOKS.items()},
    (Image.Image, _TRANSFORMER): geometry.TRANSFORM,
}


class _Patch(NamedTuple):
    displaced: Any
    function: Any
    replacement: Replacement | None = None


_active: list[Acceleration] = []
# By a class or module, and a name in it.
_patches: dict[tuple[Any, str], _Patch] = {}


class Acceleration:
    """The result of `accelerate`. Leaving it as a `with` block, or calling `undo`, ends what that call began."""

    def __init__(self, wand_methods: Mapping[tuple[Any, str], Any], min_pixels: int | None) -> None:
        self._wand_methods, self._min_pixels = wand_methods, min_pixels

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
    wand_methods: Mapping[tuple[Any, str], Any] = {}
    with no_fork:
        if check_flag("wand", wand):
            with suppress(ImportError):  # Wand raises this too if ImageMagick is missing.
                from magickcl.wand.image import accelerated_methods

                wand_methods = accelerated_methods()
        _active.append(acceleration := Acceleration(wand_methods, min_pixels))
        _update()
    return acceleration


def _update() -> None:
    """Where several calls are in force, the latest one's size counts."""
    wand_methods = {place: method for one in _active for place, method in one._wand_methods.items()}
    wanted = {*_HOOKS, *wand_methods} if _active else set()
    for place in wanted - _patches.keys():
        displaced = vars(place[0])[place[1]]
        _patches[place] = _Patch(displaced, wand_methods[place]) if place in wand_methods else _hooked(place, displaced)
        _assign(*place, _patches[place].function)
    for place, (displaced, function, replacement) in list(_patches.items()):
        if replacement:
            replacement.take_from(_active[-1]._min_pixels if _active else math.inf)
        # Under a later patch by other code, ours stays, and passes every call on.
        if place not in wanted and vars(place[0])[place[1]] is function:
            _assign(*place, displaced)
            del _patches[place]


def _hooked(place: tuple[Any, str], displaced: Any) -> _Patch:
    if place[1] != _TRANSFORMER:
        return _Patch(displaced, (replacement := Replacement(_HOOKS[place], displaced)).function, replacement)
    # The C function draws on a new canvas. Its one caller is replaced instead, so that our result can take its place.
    transform = Replacement(_HOOKS[place], CORE.transform)

    @wraps(displaced)
    def transformer(canvas: Image.Image, box: Any, *arguments: Any, **options: Any) -> None:
        if box[2] * box[3] < transform.smallest or box != (0, 0, *canvas.size) or canvas.mode in ("P", "PA"):
            displaced(canvas, box, *arguments, **options)
            return

        def draw(*given: Any) -> None:
            if (result := transform.function(canvas.im, *given)) is not None:
                canvas.im = result

        stand_in: Any = Image.Image()
        vars(stand_in).update(vars(canvas), _im=SimpleNamespace(transform=draw, pixel_access=canvas.im.pixel_access))
        displaced(stand_in, box, *arguments, **options)

    return _Patch(displaced, transformer, transform)


def _assign(owner: Any, name: str, value: Any) -> None:
    if owner is not CORE:
        setattr(owner, name, value)
        return
    # A C type refuses `setattr`, so this goes to the dictionary behind its read-only view.
    (attributes,) = gc.get_referents(vars(owner))
    previous, attributes[name] = attributes[name], value
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
    del previous  # Only now, since Python's caches point to it without owning it.
