"""Direct access to ImageMagick's pixel cache, and a check that this build lays it out as expected."""

from __future__ import annotations

import ctypes
import mmap
from functools import cache

import numpy as np
from wand.image import BaseImage, Image

from magickcl.addresses import array_at
from magickcl.bridges.wand import api, portable
from magickcl.bridges.wand.format import (
    cache_layout,
    colorspace_for,
    declared,
    describe,
    separate_black,
    stored_samples,
)
from magickcl.spec import Array, Rect, Spec

_STRUCT_SIGNATURE = 0xABACADAB
_HUGE_PAGE = 2 << 20


def view(address: int, rect: Rect, samples: int, owner: object = None, *, writable: bool = False) -> Array:
    """The quanta at an address as an (H, W, samples) array."""
    return array_at(address, (rect.height, rect.width, samples), api.QUANTUM.str, owner, writable)


def locate(image: BaseImage, spec: Spec) -> tuple[int | None, float]:
    """The address of the frame's pixels (None if on disk) and the samples that the cache has for each."""
    length = ctypes.c_uint64()
    with api.exception_info() as info:
        address = api.GetPixelCachePixels(api.current(image), length, info)
    return address, length.value / max(1, spec.width * spec.height * api.QUANTUM.itemsize)


def fetch(image: BaseImage, spec: Spec, rect: Rect, out: Array) -> None:
    """Copy a rectangle out of any kind of cache. Each call has its own staging buffer."""
    samples = out.shape[2] - separate_black(spec)
    cache_view = api.core(api.AcquireVirtualCacheView, api.current(image))
    try:
        for strip, rows in portable.strips(rect):
            address = api.core(api.GetCacheViewVirtualPixels, cache_view, *strip)
            out[rows, :, :samples] = view(address, strip, samples)
            if separate_black(spec):
                out[rows, :, samples:] = view(api.GetCacheViewVirtualIndexQueue(cache_view), strip, 1)
    finally:
        api.DestroyCacheView(cache_view)


def fill(frame: api.Frame, array: Array, spec: Spec) -> None:
    """Copy an array in the cache's layout into a frame from `blank`."""
    image = api.current(frame)
    address, _ = locate(frame, spec)
    if address:
        _prefer_huge_pages(address, array.nbytes)
    samples = array.shape[2] - separate_black(spec)
    for strip, rows in [(spec.bounds, slice(None))] if address else portable.strips(spec.bounds):
        target = api.core(api.QueueAuthenticPixels, image, *strip)
        np.copyto(view(target, strip, samples, writable=True), array[rows, :, :samples])
        if separate_black(spec):
            black = view(api.GetAuthenticIndexQueue(image), strip, 1, writable=True)
            np.copyto(black, array[rows, :, samples:])
        api.core(api.SyncAuthenticPixels, image)


def _prefer_huge_pages(address: int, size: int) -> None:
    """Faulting fresh memory in by small pages costs several times more than filling it."""
    if size >= 2 * _HUGE_PAGE and hasattr(mmap, "MADV_HUGEPAGE"):
        skip = -address % mmap.PAGESIZE
        length = (size - skip) // mmap.PAGESIZE * mmap.PAGESIZE
        ctypes.CDLL(None).madvise(ctypes.c_void_p(address + skip), ctypes.c_size_t(length), mmap.MADV_HUGEPAGE)


def blank(image: BaseImage, spec: Spec) -> api.Frame:
    """A copy of the current frame with a declared spec and unset pixels."""
    frame = api.Frame(image)
    old = describe(frame)
    # Each change of format copies the pixels, so make the changes while there is only one.
    api.call(api.MagickSetImageExtent, frame, 1, 1)
    if (old.space, old.colours) != (spec.space, spec.colours):
        api.call(api.MagickSetImageColorspace, frame, colorspace_for(spec))
    if old.alpha != spec.alpha:
        api.call(api.MagickSetImageMatte, frame, spec.alpha)
    api.core(api.SetImageStorageClass, api.current(frame), api.DIRECT_CLASS)
    api.call(api.MagickSetImageExtent, frame, spec.width, spec.height)
    return frame


def new_frame() -> api.Frame:
    """A new frame of one pixel. Making it needs no coder, so no security policy forbids it."""
    with Image(width=1, height=1) as image:
        return api.Frame(image)


@cache
def layout_verified(colours: int, alpha: bool) -> bool:
    """Whether a tiny image of this kind lies in the cache exactly as `cache_layout` says."""
    spec = declared(Spec(3, 2, colours, alpha, api.QUANTUM, api.WHITE))
    frame = blank(new_frame(), spec)
    distinct = np.arange(1, 6 * spec.channels + 1).reshape(2, 3, -1) * (api.WHITE // 37)
    portable.fill(frame, distinct.astype(api.QUANTUM), spec)
    layout = cache_layout(spec)
    if not locate(frame, spec)[1] == stored_samples(frame, spec) == len(layout):
        return False
    samples = np.empty((2, 3, len(layout)), api.QUANTUM)
    fetch(frame, spec, spec.bounds, samples)
    return not np.isnan(samples).any() and portable.agrees(frame, spec, spec.bounds, samples, layout)


def _cache_words(image: BaseImage) -> ctypes._Pointer[ctypes.c_size_t]:
    """The CacheInfo struct as machine words, from its file name on: the one field whose address is public."""
    address = api.GetPixelCacheFilename(api.current(image))
    return ctypes.cast(address - address % ctypes.sizeof(ctypes.c_size_t), ctypes.POINTER(ctypes.c_size_t))


@cache
def _reference_count_word() -> int | None:
    """Find CacheInfo's reference count: the one word before its closing signature that rises with each clone."""
    frames = [new_frame()]
    words = _cache_words(frames[0])
    limit = (2 * 4096 + 256) // ctypes.sizeof(ctypes.c_size_t)  # two file names and a few fields
    candidates = list(range(next((i for i in range(limit) if words[i] == _STRUCT_SIGNATURE), 0)))
    for count in (1, 2, 3):
        candidates = [i for i in candidates if words[i] == count]
        frames.append(api.Frame(frames[0]))
    return candidates[0] if len(candidates) == 1 else None


def unshared(image: BaseImage) -> bool:
    """Whether no clone uses the frame's pixels. A wrong answer costs time but never changes a clone."""
    word = _reference_count_word()
    return word is not None and _cache_words(image)[word] == 1
