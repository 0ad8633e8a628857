"""Kernel strings, scales and widths against the ImageMagick library that Wand has loaded."""

import ctypes
import itertools
import re

import numpy as np
import pytest

from magickcl.masks import KERNEL_NAMES, as_masks

pytestmark = pytest.mark.wand

ANGLES = [0, 22.5, 23, 45, 67.5, 68, 90, 135, 180, 225, 270, 315, 338, -45, -90, 405]
SIGMAS = [0, 0.1, 0.3, 0.5, 1, 1.4, 2, 5, 10, 33.3]
RADII = [0, 0.3, 0.5, 1, 1.5, 2, 2.9, 3, 4.3, 7]
THINNING_TYPES = [*range(41, 50), *range(81, 90), 423, 823, 481, 482]


def spelled(template, *choices):
    return [template.format(*values) for values in itertools.product(*choices)]


KERNELS = {
    "defaults": list(KERNEL_NAMES),
    "gaussians": [
        *spelled("{}:{}x{}", ["Gaussian", "LoG", "Blur", "Comet"], [0, 0.5, 1, 2.7, 12], SIGMAS),
        *spelled("DoG:{},{},{}", [0, 3], [0, 1, 2.5], [0, 0.8, 4]),
        *spelled("{}:0x2{:+}", ["Blur", "Comet"], [10, 90, 180, 270, -90]),
        *spelled("{}:0x1{}", ["Blur", "Comet", "Gaussian"], "><"),
        *["Unity:0", "Unity:2.5", "Gaussian:x2", "Gaussian:0x-2", "gaussian 0,2"],
    ],
    "binomials": spelled("Binomial:{}", RADII),
    "edge detectors": [
        *spelled("Laplacian:{}{}", [0, 1, 2, 3, 5, 7, 15, 19], ["", "@", "<"]),
        *spelled("{}:{}", ["Sobel", "Roberts", "Prewitt", "Compass", "Kirsch"], [*ANGLES, *"@><", "45>"]),
        *spelled("FreiChen:{},{}", [0, 1, 2, *range(10, 20)], [0, 45, 270]),
        *["FreiChen:45", "FreiChen:-90", "FreiChen:@"],
    ],
    "shapes": [
        *spelled("{}:{}{}", ["Diamond", "Square", "Octagon", "Disk", "Plus", "Cross"], RADII, ["", ",0.5"]),
        *spelled("Rectangle:{}", ["4", "x4", "5x2", "4x3+0+2", "3x1+2+0>", "2x2<", "3x3+0+0@", "4x4+1"]),
        *spelled("{}:{},{}", ["Ring", "Peaks"], [0, 1, 1.5], [2.5, 4]),
        *["Ring:3", "Ring:4,2,3", "Ring:1,2,2.5", "Peaks:1.9", "Plus:1@", "Octagon:1@", "Disk:2<"],
    ],
    "distances": spelled(
        "{}:{}{}", ["Chebyshev", "Manhattan", "Octagonal", "Euclidean"], [0, 1, 4], ["", ",7", ",5%", ",20!"]
    ),
    "hit and miss": [
        *spelled("ThinSE:{}{}", THINNING_TYPES, ["", "x90", ",45", ">"]),
        *spelled("Diagonals:{},{}", [0, 1, 2], [0, 45, 180]),
        *spelled("LineEnds:{}{}", range(5), ["", ",90", "@"]),
        *spelled("LineJunctions:{}{}", range(6), ["", ",135", "<"]),
        *["Ridges:1", "Ridges:2", "Skeleton:1", "Skeleton:2", "Skeleton:3", "ThinSE:0,90"],
    ],
    "written out": [
        *["1,2,1,2,4,2,1,2,1", "1 2 3 4", "'1,2,3,4'", "5", "2: 1,2 3,4", "3x2+0+1: 1,nan,3 -,5e-1,-.6"],
        *spelled("3x3{}{}: 1,2,3 4,5,- 7,8,9", ["", "+0+0", "+1+0", "+2+1", "+0+2"], "@><"),
        *spelled("{}{}: 1,2,3,4", ["4x1", "1x4", "2x2", "2x2+1+0", "4x1+3+0"], "><"),
        *["Sobel;Sobel:90", " ; Disk:1 ;; 3x1: 1,2,3 ; ", "Corners;LineEnds:1>"],
    ],
}


class KernelInfo(ctypes.Structure):
    """The leading fields, which are the same in versions 6 and 7."""

    _fields_ = (
        ("type", ctypes.c_int),
        ("width", ctypes.c_size_t),
        ("height", ctypes.c_size_t),
        ("x", ctypes.c_ssize_t),
        ("y", ctypes.c_ssize_t),
        ("values", ctypes.POINTER(ctypes.c_double)),
        ("statistics", ctypes.c_double * 5),
        ("next", ctypes.c_void_p),
    )


def library_kernels(text, scale=None):
    from wand.api import libmagick

    def call(name, result, *arguments):
        prototype = ctypes.CFUNCTYPE(result, *[ctypes.c_void_p] * len(arguments))
        return prototype((name, libmagick))(*arguments)

    exception = call("AcquireExceptionInfo", ctypes.c_void_p)
    first = address = call("AcquireKernelInfo", ctypes.c_void_p, text.encode(), exception)
    call("DestroyExceptionInfo", None, exception)
    assert first, f"ImageMagick refuses {text}"
    if scale is not None:
        call("ScaleGeometryKernelInfo", None, first, scale.encode())
    kernels = []
    while address:
        info = KernelInfo.from_address(address)
        kernels.append((np.ctypeslib.as_array(info.values, (info.height, info.width)).copy(), info.x, info.y))
        address = info.next
    call("DestroyKernelInfo", None, first)
    return kernels


def agree(masks, kernels):
    return len(masks) == len(kernels) and all(
        (mask.weights.shape, mask.x, mask.y) == (weights.shape, x, y)
        and np.allclose(mask.weights, weights, rtol=1e-9, atol=1e-11, equal_nan=True)
        for mask, (weights, x, y) in zip(masks, kernels, strict=True)
    )


@pytest.mark.parametrize("family", KERNELS)
def test_kernels_are_imagemagicks(family):
    from wand.version import MAGICK_VERSION_INFO

    texts = KERNELS[family]
    if MAGICK_VERSION_INFO[0] == 6:  # It gives a radius of n.5 to n.9 an even width.
        texts = [text for text in texts if not re.search(r":\d\.[5-9]|(Ring|Peaks):.*,2\.5$", text)]
    assert [text for text in texts if not agree(as_masks(text), library_kernels(text))] == []


@pytest.mark.parametrize("scale", ["!", "^", "2", "-1,2", "0.5!", "50%", "50%!", "50,100%", "3^", ",1", "0", "x50%"])
def test_scales_are_imagemagicks(scale):
    for text in ["Sobel", "Binomial", "Disk:2", "3x1+0+0: -1,-4,2", "3x1: 1,-,2", "LoG:0x1"]:
        assert agree([mask.scaled(scale) for mask in as_masks(text)], library_kernels(text, scale)), text


def test_automatic_widths_are_imagemagicks():
    texts = [*spelled("{}:0x{:.3f}", ["Blur", "Gaussian"], np.geomspace(0.05, 40, 120)), "Blur:0x1000"]
    assert [text for text in texts if not agree(as_masks(text), library_kernels(text))] == []
