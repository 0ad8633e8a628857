"""Convolution masks and morphology kernels, from arrays, ImageMagick's kernel strings and files."""

from magickcl.masks.convert import MaskLike, as_mask, as_masks
from magickcl.masks.files import read_mask, read_masks
from magickcl.masks.gaussian import blur_weights, gaussian_weights, optimal_width_1d, optimal_width_2d
from magickcl.masks.mask import Mask
from magickcl.masks.strings import KERNEL_NAMES

__all__ = [
    "KERNEL_NAMES",
    "Mask",
    "MaskLike",
    "as_mask",
    "as_masks",
    "blur_weights",
    "gaussian_weights",
    "optimal_width_1d",
    "optimal_width_2d",
    "read_mask",
    "read_masks",
]
