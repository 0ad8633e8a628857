"""The settings of a Wand image that change what a filter does."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from typing import cast

from numpy.ctypeslib import as_ctypes_type
from wand.api import library
from wand.color import Color
from wand.image import CHANNELS, BaseImage, Image

from magickcl.bridges.wand import api
from magickcl.bridges.wand.cache import blank, layout_verified, locate, new_frame
from magickcl.bridges.wand.format import describe, stored_samples
from magickcl.methods.edges import EDGES, EdgeName

_CHANNELS = {"r": "red", "g": "green", "b": "blue", "k": "black", "a": "alpha"}
_PLAIN_BACKGROUNDS: dict[tuple[float, ...], str] = {
    (0, 0, 0, 0): "transparent",
    (0, 0, 0, 1): "black",
    (1, 1, 1, 1): "white",
}


class NotAccelerated(ValueError):
    """A valid request that only ImageMagick itself can carry out."""


def levels_of(colour: Color) -> tuple[float, ...]:
    """Red, green, blue and alpha, from 0 to 1."""
    with colour:
        return colour.red, colour.green, colour.blue, colour.alpha


def edge_of(image: BaseImage) -> EdgeName:
    """The edge rule that `image.virtual_pixel` selects."""
    api.current(image)
    method = image.virtual_pixel
    if method == "undefined":
        return "edge"
    if method == "background" and describe(image).space == "sRGB":  # as `rotate` leaves it
        method = _PLAIN_BACKGROUNDS.get(levels_of(image.background_color), method)
    if method not in EDGES:
        raise NotAccelerated(f"virtual_pixel={method!r} is not accelerated; these are: {', '.join(EDGES)}")
    return cast(EdgeName, method)


def orientation_of(image: BaseImage) -> int:
    """EXIF's code. ImageMagick has the same numbers, and 0 for none."""
    api.current(image)
    code = library.MagickGetImageOrientation(image.wand)
    return int(code) if code in range(1, 9) else 1


def marked_upright(image: BaseImage) -> BaseImage:
    """ImageMagick brings the EXIF profile into line when it writes."""
    image.orientation = "top_left"
    return image


def channel_mask(image: BaseImage, channel: str | int | None) -> int:
    """ImageMagick's bits for Wand's `channel=`."""
    api.current(image)
    if channel is not None:
        return ctypes.c_int(image._channel_to_mask(channel)).value  # Wand passes it on as an int
    if api.MAJOR < 7:
        return api.DEFAULT_CHANNELS
    # The only way to learn an image's mask is to replace it, so do that on a clone.
    frame = api.Frame(image)
    mask: int = api.SetImageChannelMask(api.current(frame), 0)
    # A build with 32-bit masks leaves the register's upper half undefined.
    return mask if api.DEFAULT_CHANNELS >> 32 else ctypes.c_int(mask).value


def channels_in(mask: int) -> str:
    """The letters of "rgbka" that a mask selects."""
    return "".join(letter for letter, name in _CHANNELS.items() if mask & CHANNELS[name])


def channels_of(image: BaseImage, channel: str | int | None = None) -> str:
    """The letters of "rgbka" that Wand's `channel=` selects, whether or not the image has them.

    As in Wand, None means the image's own channel mask on version 7, and all but alpha on version 6.
    """
    return channels_in(channel_mask(image, channel))


def synced(image: BaseImage, channel: str | int | None = None) -> bool:
    """Whether ImageMagick's convolution weights colour by alpha under this `channel=`.

    Version 7 always does. Version 6 needs the sync flag, and then also filters every channel.
    """
    return bool(channel_mask(image, channel) & CHANNELS["sync_channels"]) or api.MAJOR >= 7


def artifact(image: BaseImage, name: str) -> str | None:
    """An artifact as ImageMagick's filters see it. Unlike `image.artifacts`, it ignores properties."""
    value: bytes | None = api.GetImageArtifact(api.current(image), name.encode())
    return None if value is None else value.decode(errors="replace")


def profile(image: BaseImage, name: str) -> bytes:
    """Empty if there is none. Unlike `image.profiles`, it serves the frames of a sequence too."""
    size = ctypes.c_size_t()
    if not (found := library.MagickGetImageProfile(image.wand, name.encode(), size)):
        return b""
    try:
        return ctypes.string_at(found, size.value)
    finally:
        library.MagickRelinquishMemory(found)


def _masked(image: BaseImage) -> bool:
    if api.MAJOR < 7:
        with api.exception_info() as info:
            masks = [get(api.current(image), info) for get in (api.GetImageClipMask, api.GetImageMask)]
        for mask in filter(None, masks):
            api.DestroyImage(mask)
        return any(masks)
    spec = describe(image)
    if locate(image, spec)[1] == stored_samples(image, spec) and layout_verified(spec.colours, spec.alpha):
        return False
    # The cache may only be out of date, so see how a new one compares with a plain image's.
    frame = api.Frame(image)
    api.call(api.MagickSetImageExtent, frame, 1, 1)
    api.core(api.SetImageStorageClass, api.current(frame), api.DIRECT_CLASS)
    pixel = spec._replace(width=1, height=1)
    return locate(frame, pixel)[1] != locate(blank(new_frame(), pixel), pixel)[1]


def _alpha_inactive(image: BaseImage) -> bool:
    """Whether version 7 keeps the alpha channel but was told not to blend by it."""
    if api.MAJOR < 7 or not api.MagickGetImageAlphaChannel(image.wand):
        return False
    frame = api.Frame(image)  # asking leaves an artifact behind
    trait = api.core(api.InterpretImageProperties, None, api.current(frame), b"%A")
    try:
        return ctypes.string_at(trait) in (b"Copy", b"Update")
    finally:
        api.DestroyString(trait)


def encodes_intensity(image: BaseImage) -> bool:
    """Whether a linear image's intensity is taken from encoded values. Reading a PNG can turn that off, unseen."""
    grey = (as_ctypes_type(api.QUANTUM) * 64)(*[int(api.WHITE / 4)] * 64)
    return bool(api.GetPixelIntensity(api.GetImageFromMagickWand(image.wand), grey) > api.WHITE / 3)


def require_plain(image: BaseImage) -> None:
    """Raise NotAccelerated if ImageMagick would treat some of the frame's samples specially."""
    if _masked(image):
        raise NotAccelerated("images with a read, write or clip mask or meta channels are not accelerated")
    if _alpha_inactive(image):
        raise NotAccelerated("images whose alpha_channel is 'deactivate' or 'discrete' are not accelerated")


def frames(image: BaseImage) -> Iterator[BaseImage]:
    """Yield an image positioned at each frame that Wand's crop and resize would change.

    That is the current frame, or every coalesced frame of an animation. An animation is edited as
    a copy, which replaces the image only if the loop runs to its end.
    """
    api.current(image)
    if not image.animation:
        yield image
        return
    with Image() as work:
        work.wand = api.call(api.MagickCoalesceImages, image)
        for index in range(work.iterator_length()):
            work.iterator_set(index)
            yield work
        image.reset_sequence()
        image.dirty = True
        # Assigning to `image.wand` would close the image first, and Ctrl-C could leave it closed.
        image.c_resource, work.c_resource = work.c_resource, image.c_resource
