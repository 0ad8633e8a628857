"""`PIL.ImageFilter` on OpenCL: the same names, signatures and pixels."""

from PIL.ImageFilter import Filter, MultibandFilter

from magickcl.ops.pillow.blurs import BoxBlur, GaussianBlur, UnsharpMask
from magickcl.ops.pillow.kernels import (
    BLUR,
    CONTOUR,
    DETAIL,
    EDGE_ENHANCE,
    EDGE_ENHANCE_MORE,
    EMBOSS,
    FIND_EDGES,
    SHARPEN,
    SMOOTH,
    SMOOTH_MORE,
    BuiltinFilter,
    Kernel,
)
from magickcl.ops.pillow.lut import Color3DLUT
from magickcl.ops.pillow.rank import MaxFilter, MedianFilter, MinFilter, ModeFilter, RankFilter

__all__ = [
    "BLUR",
    "CONTOUR",
    "DETAIL",
    "EDGE_ENHANCE",
    "EDGE_ENHANCE_MORE",
    "EMBOSS",
    "FIND_EDGES",
    "SHARPEN",
    "SMOOTH",
    "SMOOTH_MORE",
    "BoxBlur",
    "BuiltinFilter",
    "Color3DLUT",
    "Filter",
    "GaussianBlur",
    "Kernel",
    "MaxFilter",
    "MedianFilter",
    "MinFilter",
    "ModeFilter",
    "MultibandFilter",
    "RankFilter",
    "UnsharpMask",
]
