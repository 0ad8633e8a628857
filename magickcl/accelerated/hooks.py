"""Stands in for one of Pillow's C functions. It takes a call only if we are quicker, and have been seen to agree."""

from __future__ import annotations

import math
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from magickcl.accelerated.cores import MOVABLE
from magickcl.bridges.pillow import Core
from magickcl.errors import DeviceError, OutOfDeviceMemory

# What we raise for arguments that we don't take, or for lack of memory. Pillow then runs, and raises what it will.
_REFUSALS = (ValueError, TypeError, ArithmeticError, LookupError, AttributeError, MemoryError, OutOfDeviceMemory)
_DISAGREES = object()

Examples = Iterator[tuple[Any, ...]]

# By Pillow's function and a kind of call: the variant that agrees with it.
_variants: dict[Hashable, Any] = {}
#: How many calls our kernels have served.
served: Counter[Hashable] = Counter()


class Work(NamedTuple):
    """A call that we can make."""

    kind: tuple[Hashable, ...]  # calls of one kind share a check
    pixels: int
    min_pixels: float  # below this Pillow is quicker
    run: Callable[[Any], Core | None]  # takes a variant


class Hook(NamedTuple):
    #: Takes the arguments of Pillow's function. It returns None, or raises, if they are not for us.
    work: Callable[..., Work | None]
    #: For a kind of call, lists of arguments on which to compare.
    examples: Callable[..., Iterable[tuple[Any, ...]]]
    #: A call on a smaller first image goes to Pillow without being looked at.
    smallest: int
    #: Where Pillow's releases differ. The first one that agrees is used.
    variants: tuple[Any, ...] = (None,)
    #: Its second argument is the result's size, which counts too.
    enlarges: bool = False


def noise(mode: str, width: int = 67, height: int = 45, seed: int = 0) -> Core:
    """For examples. A third of the samples are 0 or 255, and the top rows are flat."""
    samples = np.random.default_rng(seed).integers(-64, 320, (height, width, 4)).clip(0, 255).astype(np.uint8)
    samples[:5] = samples[0, 0] // 2 + 50
    if mode == "1":
        return Image.fromarray(samples[..., 0] > 127).im
    bands = 4 if mode in ("I", "F") else Image.getmodebands(mode) if mode in MOVABLE else 0
    return Image.frombytes(mode, (width, height), samples[..., :bands].tobytes()).im


def _contents(result: Core | None, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    core = arguments[0] if result is None else result
    return core.mode, core.size, Image.Image()._new(core).tobytes()


class Replacement:
    """`function` stands in for `original`, and passes every call on until `take_from` is called."""

    def __init__(self, hook: Hook, original: Callable[..., Any]) -> None:
        self._hook, self.original, enlarges = hook, original, hook.enlarges
        self.take_from(math.inf)

        def function(*arguments: Any) -> Any:
            try:
                width, height = arguments[0].size
                small = self.smallest
                is_small = width * height < small and not (enlarges and arguments[1][0] * arguments[1][1] >= small)
            except _REFUSALS:
                is_small = True
            if is_small or (result := self._attempt(arguments)) is NotImplemented:
                return original(*arguments)
            return result

        self.function = function

    def take_from(self, min_pixels: float | None) -> None:
        """None leaves the size to each call."""
        self._min_pixels = min_pixels
        self.smallest = self._hook.smallest if min_pixels is None else min_pixels if min_pixels == math.inf else 0

    def _attempt(self, arguments: tuple[Any, ...]) -> Any:
        try:
            work = self._hook.work(*arguments)
            if work is None or work.pixels < (work.min_pixels if self._min_pixels is None else self._min_pixels):
                return NotImplemented
            if (key := (self.original, work.kind)) not in _variants:
                _variants[key] = self._checked(work.kind)
            if _variants[key] is _DISAGREES:
                return NotImplemented
            result = work.run(_variants[key])
        except _REFUSALS:
            return NotImplemented
        except DeviceError as error:
            self.take_from(math.inf)
            warnings.warn(f"Pillow's own code runs instead of magickcl's. {error}", RuntimeWarning, stacklevel=4)
            return NotImplemented
        served[self.original] += 1
        return result

    def _checked(self, kind: tuple[Hashable, ...]) -> Any:
        hook = self._hook
        expected = [_contents(self.original(*arguments), arguments) for arguments in hook.examples(*kind)]

        def agrees(variant: Any) -> bool:
            for arguments, theirs in zip(hook.examples(*kind), expected, strict=True):
                work = hook.work(*arguments)
                if work is None or _contents(work.run(variant), arguments) != theirs:
                    return False
            return True

        return next(filter(agrees, hook.variants), _DISAGREES)
