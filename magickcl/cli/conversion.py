"""Takes one file through a command's operations."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

import magickcl
from magickcl import dispatch, geometry
from magickcl.cli import reading, writing
from magickcl.cli.command import Overlay
from magickcl.cli.formats import TIFF, Format, Frame, check_area
from magickcl.cli.paths import Source, Task, source_named
from magickcl.cli.replacing import replacing
from magickcl.cli.settings import Settings
from magickcl.cli.steps import Resize, Step
from magickcl.engine.picture import Picture
from magickcl.ops import spaces
from magickcl.ops.base import Operation
from magickcl.runtime.devices import Device, use
from magickcl.spec import DOUBLE, FLOAT, Pixels, Spec

# All of a file's frames together may have this many times the pixels that one image may.
_FRAMES_FACTOR = 4
# One image's transfers can overlap another's kernels. More would only take the device's memory.
_ON_DEVICE = 2


class FileError(Exception):
    """Trouble with one file, which the message names."""

    def __init__(self, path: str, error: Exception) -> None:
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        reason = reason.replace("CLAssume(white=...) | operation", "-assume white=...")
        super().__init__(f"{path}: {'not enough memory' if isinstance(error, MemoryError) else reason}")


@dataclass(frozen=True)
class _Whole(Step):
    """The command's steps, within the size limit, and then whatever makes the result fit its format."""

    operations: tuple[Operation, ...]
    area: int
    format: Format
    background: tuple[float, ...]
    depth: int | None = None
    floating: bool | None = None

    def __post_init__(self) -> None:
        self.__dict__["shares_plans"] = all(step.shares_plans for step in self.operations)

    def lower(self, image: Picture) -> Picture:
        image = image.noted(as_magick=True)
        for step in self.operations:
            before, image = image, step.chained_to(image)
            check_area(image.spec.width, image.spec.height, self.area)
            if image.home.space != before.home.space and image.spec.declared:
                image = image.noted(recoloured=True)  # The user says that the profile is wrong.
        if image.spec.alpha and not self.format.alpha:
            from magickcl.cli.layers import Flatten

            image = Flatten(self.background).chained_to(image)
        if image.home.space not in ("sRGB", "linear", "CMYK" if self.format.cmyk else "sRGB"):
            image = magickcl.CLColorspace("sRGB").chained_to(image)
        if self.format != TIFF:
            image = image.rehomed(premultiplied=False)
        if not self.format.grey:
            image = spaces.coloured(spaces.settle(image))
        dtype = self._dtype(image.spec.dtype)
        return image if dtype == image.spec.dtype else magickcl.CLDepth(dtype).chained_to(image)

    def _dtype(self, present: np.dtype[Any]) -> np.dtype[Any]:
        bits = min(self.depth or 8 * present.itemsize, self.format.bits)
        if self.format == TIFF:
            if self.depth is None and self.floating is None:
                return present
            if bits == 64 or self.floating or (self.floating is None and bits == 32 and present.kind == "f"):
                return DOUBLE if bits == 64 else FLOAT
        return np.dtype(f"u{bits // 8}")


class Converter:
    """A command made ready for any number of files. Threads may share it."""

    def __init__(self, steps: Sequence[Operation | Overlay], settings: Settings, device: Device | None) -> None:
        self._settings, self._device = settings, device
        self._turn = threading.Semaphore(_ON_DEVICE)
        self._steps = tuple(self._loaded(step) if isinstance(step, Overlay) else step for step in steps)
        self._wholes: dict[Format, _Whole] = {}

    def convert(self, task: Task) -> str | None:
        """Returns what the user should be told, if anything."""
        depth = self._settings.depth
        frames = self._results(task.source, task.format, may_narrow=8 in (depth, task.format.bits))
        unread = frames[0].unread_pictures
        lacks = f"only the first of its {unread + 1} pictures can be read"
        try:
            if unread and task.in_place:
                raise ValueError(f"{lacks}, so it is not replaced")
            if frames[0].deep_avif and task.format.name == "AVIF" and task.in_place and depth != 8:
                raise ValueError("AVIF is written with 8 bits, and this has more; to replace it anyway, add -depth 8")
            with replacing(task) as file:
                writing.write(file, task.format, frames, self._settings)
        except Exception as error:
            raise FileError(task.output, error) from error
        return f"{task.source.path}: {lacks}; the others were left out" if unread else None

    def _loaded(self, overlay: Overlay) -> Operation:
        from magickcl.cli.layers import Composite
        from magickcl.ops.snapshot import Snapshot

        name, steps, settings = overlay
        source = source_named(name)
        plain = Settings(area=self._settings.area, full_size=self._settings.full_size)
        frames = Converter(steps, plain, self._device)._results(source, TIFF, may_narrow=self._settings.depth == 8)
        if len(frames) > 1:
            raise ValueError(f"the overlay has {len(frames)} frames; choose one, as in {name}[0]")
        given = geometry.parse(settings.geometry)
        x, y = int(given.x or 0), int(given.y or 0)
        operation = magickcl.CLOverlay(
            Snapshot(frames[0].pixels), x, y, settings.compose, settings.opacity, channel=settings.channel
        )
        return Composite(operation, settings.gravity)

    def _results(self, source: Source, format: Format, may_narrow: bool) -> list[Frame]:
        try:
            return list(self._filtered(source, format, may_narrow))
        except Exception as error:  # Decoders raise every kind on a damaged file.
            raise FileError(source.path, error) from error

    def _filtered(self, source: Source, format: Format, may_narrow: bool) -> Iterator[Frame]:
        settings, steps = self._settings, self._steps
        made = _Whole(steps, settings.area, format, settings.background, settings.depth, settings.floating)
        whole = self._wholes.setdefault(format, made)  # An operation keeps its plans.

        def reduction(width: int, height: int) -> int:
            """The most that leaves twice the size wanted. Only an exact factor keeps every pixel in its place."""
            nonlocal whole
            first = steps[0] if steps else None
            if settings.full_size or not isinstance(first, Resize) or first.method in ("point", "box"):
                return 1
            across, down = geometry.resized(first.text, width, height)
            for factor in (8, 4, 2):
                if width % factor == height % factor == 0 and min(width / across, height / down) >= 2 * factor:
                    whole = replace(whole, operations=(replace(first, text=f"{across}x{down}!"), *steps[1:]))
                    return factor
            return 1

        total = 0
        with source.open() as file:
            for index, frame in enumerate(reading.read(file, settings.area, source.frame, reduction, may_narrow)):
                if index and not format.frames:
                    raise ValueError(f"{format.name} holds one frame, and this has more; choose one: {source.path}[0]")
                before = frame.pixels.spec
                with self._turn, use(self._device):
                    samples, spec = dispatch.compute(whole, [frame.pixels], partial(_layout, format), self._device)
                total += max(before.width * before.height, spec.width * spec.height)
                if total > _FRAMES_FACTOR * settings.area:
                    raise ValueError(
                        f"the frames together are past the limit of {_FRAMES_FACTOR * settings.area} pixels; "
                        "raise it with -limit area"
                    )
                result = replace(frame, pixels=Pixels(_labelled(spec), _layout(format, spec), samples))
                yield self._with_true_metadata(result, before, spec)

    def _with_true_metadata(self, frame: Frame, before: Spec, after: Spec) -> Frame:
        settings = self._settings
        if settings.strip or after.recoloured or (before.colours, before.space) != (after.colours, after.space):
            frame.profile, frame.colour_chunks = None, {}
        if settings.strip or settings.strip_but_profile:
            frame.exif, frame.texts = Image.Exif(), {}
            frame.xmp = frame.iptc = frame.comment = None
        if settings.depth:
            frame.stored_as = None
        frame.dpi = settings.density or frame.dpi
        return frame


def _labelled(spec: Spec) -> Spec:
    """Files have no mode for linear light, so its values are stored as they are."""
    return spec._replace(space="sRGB") if spec.space == "linear" else spec


def _layout(format: Format, spec: Spec) -> str:
    return writing.layout_for(format, _labelled(spec))
