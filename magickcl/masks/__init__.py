"""Convolution masks and morphology kernels."""

from numpy.typing import ArrayLike

from magickcl.masks.mask import Mask

__all__ = ["Mask", "as_mask"]


def as_mask(value: Mask | ArrayLike) -> Mask:
    """The mask that `value` describes: rows, an array or a flat square list."""
    return value if isinstance(value, Mask) else Mask(value)
