"""A frame's resampling filter, which Wand can set but not read."""

from __future__ import annotations

import ctypes
from functools import cache

from wand.api import libmagick
from wand.image import FILTER_TYPES, BaseImage, Image

from magickcl.bridges.wand import api
from magickcl.bridges.wand.settings import NotAccelerated

_SEARCHED = 256  # words of the Image structure, which has thousands


def _set(image: BaseImage, name: str) -> None:
    options = libmagick.AcquireImageInfo()
    try:
        libmagick.SetImageOption(options, b"filter", name.encode())
        with api.exception_info() as info:
            libmagick.SyncImageSettings(options, api.current(image), info)
    finally:
        libmagick.DestroyImageInfo(options)


def _words(image: BaseImage) -> ctypes.Array[ctypes.c_int]:
    return (ctypes.c_int * _SEARCHED).from_address(api.current(image))


@cache
def _place() -> int:
    """The structure's layout depends on the build, so this looks for the word that follows the setting."""
    places = set(range(_SEARCHED))
    with Image(width=1, height=1, pseudo="xc:black") as probe:
        for name in ("mitchell", "catrom", "point"):
            _set(probe, name)
            places &= {place for place, word in enumerate(_words(probe)[:]) if word == FILTER_TYPES.index(name)}
    if len(places) != 1:
        raise NotAccelerated("this build of ImageMagick doesn't show an image's filter")
    return places.pop()


def filter_of(image: BaseImage) -> str:
    number = _words(image)[_place()]
    return str(FILTER_TYPES[number] if 0 <= number < len(FILTER_TYPES) else number)


def set_filter(image: BaseImage, name: str) -> None:
    _words(image)[_place()] = FILTER_TYPES.index(name)
