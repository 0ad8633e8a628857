"""From whatever a user gives as a mask to `Mask` objects."""

from __future__ import annotations

from numpy.typing import ArrayLike

from magickcl.limits import MAX_KERNELS
from magickcl.masks.mask import Mask, Masks

MaskLike = Mask | str | ArrayLike


def as_masks(value: MaskLike | Masks | list[Mask]) -> Masks:
    """Like `as_mask`, but takes a list of `Mask`s too and expands `;` lists and `@ > <` rotations."""
    if isinstance(value, str):
        from magickcl.masks.strings import parse_kernels

        return parse_kernels(value)
    if isinstance(value, Mask):
        return (value,)
    if isinstance(value, (list, tuple)) and value and isinstance(value[0], Mask):
        if len(value) > MAX_KERNELS:
            raise ValueError(f"a list of {len(value)} kernels is past the limit of {MAX_KERNELS}")
        return tuple(map(as_mask, value))
    return (Mask(value),)  # type: ignore[arg-type]  # Lists of masks were handled above.


def as_mask(value: MaskLike | Masks | list[Mask]) -> Mask:
    """The one mask in `value`: rows, an array, a flat square list, a kernel string or a `Mask`."""
    return only(as_masks(value))


def only(masks: Masks) -> Mask:
    """The mask in a list of one."""
    if len(masks) > 1:
        raise ValueError(
            f"one mask is needed here, but this is a list of {len(masks)} kernels; "
            f"use morphology for lists and rotations, or chain one convolution for each"
        )
    return masks[0]
