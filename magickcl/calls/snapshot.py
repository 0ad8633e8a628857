"""An image that an operation holds."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from magickcl.calls import dispatch, resident
from magickcl.calls.resident import DeviceImage
from magickcl.engine.picture import Picture
from magickcl.errors import DeviceError
from magickcl.ops.base import Chain
from magickcl.runtime.devices import device_with
from magickcl.spec import Pixels, Spec
from magickcl.target import Target

# The rest of the budget is left for the image that is being worked on.
_BUDGET_SHARE = 0.25


class Snapshot:
    """Pixels that never change, with a copy on each GPU that has used them.

    `magick` says that they are ImageMagick's own. Unless they are to be `reused`, nothing is uploaded ahead.
    """

    def __init__(self, source: Pixels | DeviceImage, magick: bool = False, reused: bool = True) -> None:
        self._source, self._magick, self._reused = source, magick, reused
        self._host = source if isinstance(source, Pixels) else None
        self._uploaded: dict[object, Any] = {}

    @property
    def spec(self) -> Spec:
        return self._source.spec

    def beside(self, image: Picture) -> Picture:
        """These pixels as a further input of `image`'s plan."""
        return image.other(self._on_device(image.target) or self._on_host()).rehomed(magick=self._magick)

    def _on_host(self) -> Pixels:
        if self._host is None:
            assert isinstance(self._source, DeviceImage)
            held = self._source.held
            if not isinstance(held, Pixels):
                held = Pixels(
                    held.spec._replace(premultiplied=False), held.spec.packed, np.atleast_3d(self._source.numpy())
                )
            self._host = held
        return self._host

    def _on_device(self, target: Target) -> Any:
        """The pixels in the memory of the device that has this target, or None to send them with each tile."""
        source, spec = self._source, self.spec
        if target.works_in_place or target.device is None or not self._reused:
            return None
        if (
            isinstance(source, DeviceImage)
            and source.device.target.device == target.device
            and not isinstance(source.held, Pixels)
        ):
            return source.held
        if spec.width * spec.height * spec.channels * spec.dtype.itemsize > _BUDGET_SHARE * target.memory:
            return None
        with suppress(DeviceError):  # no room: the call itself can still be tiled
            context = (device := device_with(target)).open()
            if context not in self._uploaded:
                self._uploaded[context] = resident.apply(Chain(), DeviceImage(self._on_host(), device)).held
            return self._uploaded[context]
        return None

    def _samples(self) -> np.ndarray[Any, Any]:
        array = self._on_host().array
        assert array is not None
        return array

    def __eq__(self, other: object) -> bool:
        if self is other or not isinstance(other, Snapshot):
            return self is other
        alike = (self.spec, self._magick) == (other.spec, other._magick)
        alike = alike and self._on_host().layout == other._on_host().layout
        return alike and np.array_equal(self._samples(), other._samples(), equal_nan=True)

    def __hash__(self) -> int:
        return hash(self.spec)

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot, (self._on_host(), self._magick)

    def __repr__(self) -> str:
        return f"<{self.spec.width}x{self.spec.height} {self.spec.dtype} image>"


def snapshot(name: str, image: Any) -> Snapshot:
    """A copy of any kind of image, which later changes to the original can't reach."""
    if isinstance(image, Snapshot):
        return image
    if isinstance(image, DeviceImage):
        return Snapshot(image)
    if hasattr(image, "dask"):
        image = image.compute()
    try:
        bridge = dispatch.bridge_for(type(image))  # type: ignore[arg-type]
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None
    if hasattr(bridge, "sources"):  # a video frame must be decoded first
        return Snapshot(resident.upload(image))
    pixels = bridge.read(image)
    spec = pixels.spec
    samples = np.empty((spec.height, spec.width, len(pixels.layout)), spec.dtype)
    pixels.read(spec.bounds, samples)
    return Snapshot(Pixels(spec, pixels.layout, samples), dispatch.is_wand(bridge))
