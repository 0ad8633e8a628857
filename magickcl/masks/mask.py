"""The mask itself: a grid of weights and the position that lies over the output pixel."""

from __future__ import annotations

import math
import numbers
import operator
import reprlib
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from magickcl import geometry
from magickcl.limits import check_mask_size

Weights = NDArray[np.float64]

# ImageMagick treats anything smaller as zero.
EPSILON = 1e-12

_ROW_TYPES = (list, tuple, np.ndarray)


class Mask:
    """An immutable grid of weights, in which NaN is a hole. Masks compare and hash by value.

    `weights` is a list of rows, a 2-D array, or a flat list of a square's values; it is copied.
    The origin (`x`, `y`) defaults to the centre, or to just before it on an even side.
    """

    __slots__ = ("_key", "_weights")

    def __init__(self, weights: ArrayLike, x: int | None = None, y: int | None = None) -> None:
        grid = _checked_values(_as_grid(weights))
        height, width = grid.shape
        x = (width - 1) // 2 if x is None else operator.index(x)
        y = (height - 1) // 2 if y is None else operator.index(y)
        if not (0 <= x < width and 0 <= y < height):
            raise ValueError(f"the origin {x:+}{y:+} lies outside the {width}x{height} mask")
        data = grid.tobytes()
        self._key: tuple[int, int, int, int, bytes] = (width, height, x, y, data)
        # An array over bytes can never be made writable again.
        self._weights: Weights = np.ndarray(grid.shape, np.float64, data)

    @property
    def weights(self) -> Weights:
        """The read-only float64 weights, shaped (height, width)."""
        return self._weights.view()

    @property
    def width(self) -> int:
        return self._key[0]

    @property
    def height(self) -> int:
        return self._key[1]

    @property
    def x(self) -> int:
        """The origin's column."""
        return self._key[2]

    @property
    def y(self) -> int:
        """The origin's row."""
        return self._key[3]

    def reflected(self) -> Mask:
        """The mask turned by 180°, with its origin."""
        return Mask(self._weights[::-1, ::-1], self.width - 1 - self.x, self.height - 1 - self.y)

    def scaled(self, text: str) -> Mask:
        """The mask under ImageMagick's `convolve:scale` setting, `factor[,origin addition][!^%]`.

        `!` first normalises the sum, `^` normalises each sign by itself, `%` makes both percentages.
        """
        arguments = geometry.numbers(text)
        if len(arguments.values) > 2:
            raise ValueError(f"a mask's scale has at most two numbers, not {text!r}")
        unit = 0.01 if "%" in arguments.flags else 1.0
        factor = arguments.get(0, None)
        weights = self.weights
        try:
            with np.errstate(over="raise"):
                if "^" in arguments.flags:
                    weights = balanced(weights)
                elif "!" in arguments.flags:
                    total = abs(np.nansum(weights))
                    weights = weights / (total if total >= EPSILON else weights[weights > 0].sum() or 1.0)
                weights = weights * (1.0 if factor is None else factor * unit)
                weights[self.y, self.x] += arguments.get(1, 0.0) * unit
        except FloatingPointError:
            raise ValueError(f"the scale {text!r} makes the mask's weights infinite") from None
        return Mask(weights, self.x, self.y)

    def __eq__(self, other: object) -> bool:
        return self._key == other._key if isinstance(other, Mask) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key)

    def __reduce__(self) -> tuple[type[Mask], tuple[Weights, int, int]]:
        return Mask, (self._weights, self.x, self.y)

    def __str__(self) -> str:
        """The mask as an ImageMagick kernel string, which `as_mask` reads back exactly."""
        rows = (",".join(repr(value).removesuffix(".0") for value in row) for row in self._weights.tolist())
        return f"{self.width}x{self.height}+{self.x}+{self.y}: {' '.join(rows)}"

    def __repr__(self) -> str:
        if self._weights.size > 81:
            return f"<Mask {self.width}x{self.height}+{self.x}+{self.y}>"
        return f"<Mask {self}>"


Masks = tuple[Mask, ...]


def balanced(weights: Weights) -> Weights:
    """Scale the positive weights to sum to 1, and the negative ones to sum to -1."""
    sums = weights[weights > 0].sum(), -weights[weights < 0].sum()
    positive, negative = (total if total >= EPSILON else 1.0 for total in sums)
    return weights / np.where(weights < 0, negative, positive)


def _as_grid(value: Any) -> NDArray[Any]:
    if isinstance(value, (list, tuple)):
        _check_rows(value)
    elif not hasattr(value, "__array__") or isinstance(value, np.generic):
        raise TypeError(
            f"a mask is a list of rows, an array, a flat square list or a kernel string, not {type(value).__name__}"
        )
    try:
        grid = np.asarray(value)
    except ValueError:
        raise ValueError("the mask mixes numbers and lists; give rows of numbers, all as long") from None
    if grid.size == 0:
        raise ValueError("the mask is empty")
    if grid.ndim == 1:
        side = math.isqrt(grid.size)
        if side * side != grid.size:
            raise ValueError(
                f"a flat mask must be square, and {grid.size} values are not; "
                f"give rows, as in [[1, 2, 1]] or '3x1: 1,2,1'"
            )
        check_mask_size(side, side)
        grid = grid.reshape(side, side)
    elif grid.ndim != 2:
        raise ValueError(f"a mask has two dimensions, not the shape {grid.shape}")
    check_mask_size(grid.shape[1], grid.shape[0])
    if hasattr(value, "filled"):  # The masked entries of a masked array are holes.
        grid = np.where(np.ma.getmaskarray(value).reshape(grid.shape), np.nan, grid)
    return grid


def _check_rows(rows: list[Any] | tuple[Any, ...]) -> None:
    """Refuse ragged, deep or huge lists before NumPy allocates for them."""
    if not rows or not _is_row(rows[0]):
        return
    width = len(rows[0])
    check_mask_size(width, len(rows))
    if width and _is_row(rows[0][0]):
        raise ValueError("a mask has two dimensions, but this one's rows hold lists")
    for number, row in enumerate(rows, 1):
        if not _is_row(row):
            raise ValueError(f"row {number} of the mask is {reprlib.repr(row)}, not a list of numbers")
        if len(row) != width:
            raise ValueError(f"the mask is ragged: row {number} has {len(row)} values and row 1 has {width}")


def _is_row(value: Any) -> bool:
    return isinstance(value, _ROW_TYPES) and getattr(value, "ndim", 1) > 0


def _checked_values(grid: NDArray[Any]) -> Weights:
    """A float64 copy with one bit pattern for zero and one for NaN, so that equal masks have equal bytes."""
    if grid.dtype.kind == "O":
        grid = _from_objects(grid)
    elif grid.dtype.kind not in "biuf":
        found = {"c": "complex numbers", "U": "text", "S": "text"}.get(grid.dtype.kind, grid.dtype)
        raise TypeError(f"a mask's weights must be real numbers, not {found}")
    weights = grid.astype(np.float64)
    if np.count_nonzero(np.isfinite(weights)) != weights.size:
        if np.isinf(weights).any():
            row, column = np.argwhere(np.isinf(weights))[0] + 1
            raise ValueError(f"the mask's weight at row {row}, column {column} is infinite")
        holes = np.isnan(weights)
        if holes.all():
            raise ValueError("the mask has only holes (NaN); it needs at least one weight")
        weights[holes] = np.nan
    weights += 0.0
    return weights


def _from_objects(grid: NDArray[Any]) -> Weights:
    weights = np.empty(grid.shape)
    for (row, column), value in np.ndenumerate(grid):
        if not isinstance(value, (numbers.Real, Decimal)):
            raise TypeError(
                f"the mask's weight at row {row + 1}, column {column + 1} is {reprlib.repr(value)}, "
                f"not a real number (a hole is NaN)"
            )
        try:
            weights[row, column] = float(value)
        except OverflowError:
            weights[row, column] = np.inf
    return weights
