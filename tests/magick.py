"""Arrays to and from Wand images by ImageMagick's import and export, independent of magickcl's bridge."""

import ctypes

import numpy as np
from wand.api import library
from wand.image import Image
from wand.version import MAGICK_HDRI, MAGICK_VERSION_INFO

MAJOR = MAGICK_VERSION_INFO[0]
HDRI = MAGICK_HDRI

_DOUBLE_STORAGE = 2
_MAPS = {1: "R", 3: "RGB", 4: "CMYK"}
_LINEAR_GRAY = 33 if MAJOR >= 7 else 35  # Wand has no name for it
_TRANSFER = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_void_p, *[ctypes.c_ssize_t] * 4, ctypes.c_char_p, ctypes.c_int, ctypes.c_void_p
)


def _transfer(function, image, channels, values):
    call = _TRANSFER((function, library))
    if not call(image.wand, 0, 0, *image.size, channels.encode(), _DOUBLE_STORAGE, values.ctypes.data):
        image.raise_exception()
        raise RuntimeError(f"{function} failed")


def to_wand(array, colorspace=None):
    """An (H, W) or (H, W, C) array of unsigned integers, or of floats in 0..1, as an image.

    One or two channels are grey, and the last of two or four is alpha. `colorspace` is a Wand name
    that labels the values without converting them; "cmyk" takes four channels, or five with alpha.
    """
    array = np.atleast_3d(array)
    values = array.astype(np.float64) / (np.iinfo(array.dtype).max if array.dtype.kind == "u" else 1)
    height, width, channels = values.shape
    colours = 4 if colorspace == "cmyk" else 1 if channels < 3 else 3
    alpha = channels > colours
    if colours == 1 and MAJOR < 7:  # version 6 stores grey three times
        values = values[..., [0, 0, 0, 1][: 3 + alpha]]
    image = Image(width=width, height=height, pseudo="xc:black")
    image.colorspace = colorspace or ("gray" if colours == 1 else "srgb")
    if alpha:
        image.alpha_channel = "set"
    names = _MAPS[values.shape[2] - alpha] + "A" * alpha
    _transfer("MagickImportImagePixels", image, names, np.ascontiguousarray(values))
    image.type = "undefined"  # or ImageMagick may remember the black canvas as bilevel
    return image


def from_wand(image):
    """The current frame as float64 (H, W, C), with white at 1 and nothing clamped."""
    linear_gray = library.MagickGetImageColorspace(image.wand) == _LINEAR_GRAY
    colours = 1 if linear_gray else {"gray": 1, "cmyk": 4}.get(image.colorspace, 3)
    names = _MAPS[colours] + "A" * image.alpha_channel
    values = np.empty((image.height, image.width, len(names)))
    _transfer("MagickExportImagePixels", image, names, values)
    return values
