"""Pixels through ImageMagick's export and import: slow, but right whatever the cache looks like."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from wand.image import BaseImage

from magickcl.bridges.wand import api
from magickcl.spec import Array, Rect, Spec

STRIP_PIXELS = 1 << 18


def strips(rect: Rect) -> Iterator[tuple[Rect, slice]]:
    """Bands of `rect` that are small enough to stage, each with its rows counted from the top of `rect`."""
    step = max(1, STRIP_PIXELS // rect.width)
    for top in range(0, rect.height, step):
        height = min(step, rect.height - top)
        yield Rect(rect.x, rect.y + top, rect.width, height), slice(top, top + height)


def _channel_map(spec: Spec) -> bytes:
    return {1: b"R", 3: b"RGB", 4: b"CMYK"}[spec.colours] + b"A" * spec.alpha


def export(image: BaseImage, spec: Spec, rect: Rect) -> Array:
    """A rectangle of quanta, packed."""
    values = np.empty((rect.height, rect.width, spec.channels))
    channels = _channel_map(spec)
    api.call(api.MagickExportImagePixels, image, *rect, channels, api.DOUBLE_STORAGE, values.ctypes.data)
    values *= api.WHITE
    return (values if api.QUANTUM.kind == "f" else np.rint(values)).astype(api.QUANTUM)


def fill(image: BaseImage, array: Array, spec: Spec) -> None:
    """Import packed quanta into a frame that already has their spec."""
    # Version 6 stores three colours and an opacity even when it needs fewer, and all must be set.
    padded = spec if api.MAJOR >= 7 else spec._replace(colours=max(spec.colours, 3), alpha=True)
    channels = _channel_map(padded)
    for strip, rows in strips(spec.bounds):
        values = np.ones((strip.height, strip.width, padded.channels))
        values[..., : padded.colours] = array[rows, :, : spec.colours]
        values[..., -1] = array[rows, :, -1] if spec.alpha or not padded.alpha else api.WHITE
        values /= api.WHITE
        api.call(api.MagickImportImagePixels, image, *strip, channels, api.DOUBLE_STORAGE, values.ctypes.data)
    if padded.alpha and not spec.alpha:
        api.call(api.MagickSetImageMatte, image, False)


def agrees(image: BaseImage, spec: Spec, rect: Rect, samples: Array, layout: str) -> bool:
    """Whether `samples`, taken from the cache and read as `layout`, are what ImageMagick exports."""
    exported = export(image, spec, rect).reshape(-1, spec.channels).tolist()
    for ours, theirs in zip(samples.reshape(-1, len(layout)).tolist(), exported, strict=True):
        expected = dict(zip(spec.packed, theirs, strict=True))
        if spec.alpha:
            expected["o"] = api.WHITE - expected["a"]
        for letter, value in zip(layout, ours, strict=True):
            # Floats are rounded on their way out. NaN passes, since it equals nothing.
            if abs(value - expected.get(letter, value)) > 1e-6 * max(abs(value), api.WHITE):
                return False
    return True
