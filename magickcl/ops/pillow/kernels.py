"""Pillow's convolution kernels."""

from __future__ import annotations

import reprlib
from abc import ABCMeta
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from magickcl.calls.recipe import MAX_SHARED_WEIGHTS
from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.limits import check_mask_size
from magickcl.methods import spaces
from magickcl.methods.convolve.choice import weighted_sum
from magickcl.methods.convolve.taps import Taps
from magickcl.ops.base import Operation
from magickcl.ops.fields import REQUIRED, check_integer, number, number_list
from magickcl.ops.pillow.base import Editable, PillowOperation, refuse_palette, shared
from magickcl.spec import INT, UCHAR, USHORT

# Leaves float room for a sum of weights times 32-bit pixels.
_LARGEST = 1e20


@cache
def _clamps_mode_i() -> bool:
    """Whether this Pillow's kernels make negative integers zero, as those before 13.1 do."""
    return Image.new("I", (3, 3), -9).filter(ImageFilter.SMOOTH).getpixel((1, 1)) == 0


@dataclass(frozen=True)
class FixedKernel(PillowOperation):
    """Pillow's `filterargs`, checked."""

    size: tuple[int, int] = number_list(REQUIRED, "width and height", (2,), 1, each=check_integer)
    scale: float = number(REQUIRED, "what the sum is divided by")
    offset: float = number(REQUIRED, "what is added to the result", -_LARGEST, _LARGEST)
    kernel: tuple[float, ...] = number_list(REQUIRED, "the weights, bottom row first")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_mask_size(*self.size)
        if self.size[0] * self.size[1] != len(self.kernel):
            raise ValueError("bad kernel size")
        if not self.scale:
            raise ValueError("the kernel's scale is zero; weights that sum to zero need one given, such as scale=1")
        if max(map(abs, self.kernel)) > _LARGEST * abs(self.scale):
            raise ValueError("the kernel's weights, divided by its scale, are too large to compute with")

    @property
    def shares_plans(self) -> bool:
        return len(self.kernel) <= MAX_SHARED_WEIGHTS

    def lower(self, image: Picture) -> Picture:
        (width, height), spec = self.size, image.spec
        grid = np.reshape(self.kernel, (height, width))[::-1] / self.scale
        taps = Taps(grid, (width - 1) // 2, (height - 1) // 2)
        never_negative = spec.dtype == INT and _clamps_mode_i()
        if spec.width < width or spec.height < height or (taps.is_identity() and not (self.offset or never_negative)):
            return image
        # Pillow's own deep modes take the offset in stored levels.
        as_i16 = spec.dtype == USHORT and spec.channels == 1 and not (spaces.is_magicks(image) or image.home.rescaled)
        offset = self.offset if as_i16 or spec.dtype == INT or not spec.white else self.offset * spec.white / 255
        border = call(
            "points/pillow.inside_border",
            # Pillow rounds halves up, and they are common.
            offset=offset + 2**-12 * (spec.dtype == UCHAR),
            never_negative=never_negative,
            left=taps.x,
            top=taps.y,
            width=spec.width - width + 1,
            height=spec.height - height + 1,
        )
        return weighted_sum(image._replace(error_budget=0.0), taps, Edge()).point(border, image)


class _ChainsBare(ABCMeta):
    """Lets a class such as BLUR stand for its instance, as Pillow does in `image.filter`."""

    def __getattribute__(cls, name: str) -> Any:
        bare = name in ("apply", "map", "explain") and hasattr(cls, "filterargs")
        return getattr(cls(), name) if bare else super().__getattribute__(name)

    def __or__(cls, other: Any) -> Any:
        return cls() | other if isinstance(other, Operation | _ChainsBare) else super().__or__(other)

    def __ror__(cls, other: Any) -> Any:
        return other | cls() if isinstance(other, Operation) else super().__ror__(other)


class BuiltinFilter(Editable, ImageFilter.BuiltinFilter, metaclass=_ChainsBare):
    """A kernel given by the attribute `filterargs`: size, scale, offset and weights."""

    def snapshot(self) -> Operation:
        size, scale, offset, kernel = self.filterargs
        values: tuple[Any, ...] = tuple(size), scale, offset, tuple(kernel)
        return shared(FixedKernel, *values) if len(kernel) <= MAX_SHARED_WEIGHTS else FixedKernel(*values)

    def filter(self, image: Any) -> Any:
        refuse_palette(image)
        return self.snapshot().filter(image)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class Kernel(BuiltinFilter, ImageFilter.Kernel):
    """Convolve with weights of any size, bottom row first. Pixels where they don't fit are copied."""

    def __init__(
        self, size: tuple[int, int], kernel: Sequence[float], scale: float | None = None, offset: float = 0
    ) -> None:
        check_mask_size(*size)
        ImageFilter.Kernel.__init__(self, size, kernel, scale, offset)
        self.snapshot()

    def __repr__(self) -> str:
        size, scale, offset, kernel = self.filterargs
        return f"{type(self).__name__}({size}, {reprlib.repr(kernel)}, {scale}, {offset})"


class BLUR(BuiltinFilter, ImageFilter.BLUR):
    """Average a ring of 5×5 pixels."""


class CONTOUR(BuiltinFilter, ImageFilter.CONTOUR):
    """Draw outlines, dark on white."""


class DETAIL(BuiltinFilter, ImageFilter.DETAIL):
    """Sharpen gently."""


class EDGE_ENHANCE(BuiltinFilter, ImageFilter.EDGE_ENHANCE):
    """Strengthen edges."""


class EDGE_ENHANCE_MORE(BuiltinFilter, ImageFilter.EDGE_ENHANCE_MORE):
    """Strengthen edges further."""


class EMBOSS(BuiltinFilter, ImageFilter.EMBOSS):
    """Show the picture as a grey relief."""


class FIND_EDGES(BuiltinFilter, ImageFilter.FIND_EDGES):
    """Draw outlines, light on black."""


class SHARPEN(BuiltinFilter, ImageFilter.SHARPEN):
    """Sharpen."""


class SMOOTH(BuiltinFilter, ImageFilter.SMOOTH):
    """Smooth over 3×3 pixels."""


class SMOOTH_MORE(BuiltinFilter, ImageFilter.SMOOTH_MORE):
    """Smooth over 5×5 pixels."""
