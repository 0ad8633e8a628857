"""The bridge to video frames: bytes in planes, which come back as RGB arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from magickcl.bridges import arrays
from magickcl.calls import dispatch
from magickcl.ops.base import Chain, Operation
from magickcl.ops.depth import CLClamp
from magickcl.ops.fields import check_integer
from magickcl.ops.video import Decode, ExpandLuma
from magickcl.spec import UCHAR, Array, Pixels, Spec

_CLAMP = CLClamp()


class Frame:
    """An 8-bit video frame. It refers to its buffer without copying it, and any operation takes it as RGB."""

    def __init__(self, decode: Decode, planes: Sequence[Pixels], luma: Pixels) -> None:
        self._decode, self._planes, self._luma = decode, planes, luma

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self._luma.spec.width, self._luma.spec.height

    def rgb(self) -> Array:
        """A new (H, W, 3) uint8 array."""
        return self._colours("rgb")

    def bgr(self) -> Array:
        """A new (H, W, 3) uint8 array in OpenCV's order."""
        return self._colours("bgr")

    def luma(self, *, expand: bool = True) -> Array:
        """A new (H, W) uint8 array, with black at 0 and white at 255; or the codes themselves if not `expand`."""
        operation = ExpandLuma() if expand and not self._decode.full_range else Chain()
        return arrays.wrap(None, *dispatch.compute(operation, (self._luma,), lambda spec: "r"))

    def _colours(self, layout: Literal["rgb", "bgr"]) -> Array:
        return dispatch.compute(self._decode, self._planes, lambda spec: layout)[0]

    def __repr__(self) -> str:
        codes = "full" if self._decode.full_range else "limited"
        return f"<{type(self).__name__} {self.size[0]}x{self.size[1]} {self._decode.standard} {codes} range>"


def plane(array: Array, layout: str = "r") -> Pixels:
    """An (H, W) or (H, W, len(layout)) array, with a colour for each letter but `x`."""
    spec = arrays.describe(array.shape[:2], array.dtype)._replace(colours=len(layout.replace("x", "")))
    return Pixels(spec, layout, array.reshape(spec.height, spec.width, len(layout)))


def byte_array(name: str, data: Any) -> Array:
    """A uint8 view of an array or of anything bytes-like."""
    try:
        array = data if isinstance(data, np.ndarray) else np.asarray(memoryview(data))
    except TypeError:
        raise TypeError(f"{name} must be bytes-like or a uint8 array, not {type(data).__name__}") from None
    if array.dtype.itemsize != 1 or array.dtype.kind not in "uSi":
        raise TypeError(f"{name} must hold single bytes, not {array.dtype}")
    return array.view(UCHAR)


def check_stride(name: str, stride: int | None, row_bytes: int) -> int:
    return row_bytes if stride is None else check_integer(name, stride, row_bytes, 2**40)


def rows_in(name: str, data: Any, height: int, row_bytes: int, stride: int | None, offset: int = 0) -> Array:
    """A (height, row_bytes) view of a buffer. The last row needs no padding."""
    flat = byte_array(name, data).reshape(-1)
    stride = check_stride(f"the stride of {name}", stride, row_bytes)
    needed = offset + (height - 1) * stride + row_bytes
    if flat.size < needed:
        raise ValueError(f"{name} is too short: this size and stride need {needed:,} bytes, and it has {flat.size:,}")
    return np.ndarray((height, row_bytes), UCHAR, np.ascontiguousarray(flat), offset, (stride, 1))


def own_rows(name: str, data: Any, height: int, row_bytes: int, stride: int | None) -> Array:
    """The same, but without a stride an array of rows keeps its own, and any padding on the right is left out."""
    array = byte_array(name, data)
    if stride is not None or array.ndim < 2:
        return rows_in(name, array, height, row_bytes, stride)
    if array.shape[2:] == (3,):
        raise ValueError(f"{name} has the shape of an RGB image, {array.shape}, not of a video frame")
    if len(array) < height or array[0].size < row_bytes:
        raise ValueError(f"{name} is too small: it must have {height} rows of {row_bytes} bytes, not {array.shape}")
    return array.reshape(len(array), -1)[:height, :row_bytes]


def sources(operation: Operation, frame: Frame) -> tuple[Operation, Sequence[Pixels]]:
    decode = frame._decode
    if not operation.steps:
        return decode, frame._planes
    # Many codes lie outside RGB, and the next step should see what rgb() would show.
    chain = decode | _CLAMP | operation
    if not chain.shares_plans:
        # The chain is new for every frame, so its plans live as long as the operation does.
        chain.__dict__[dispatch.PLANS] = operation.__dict__.setdefault(dispatch.PLANS, {}).setdefault(decode, {})
    return chain, frame._planes


def layout_for(frame: Frame, spec: Spec) -> str:
    return spec.packed


def wrap(frame: Frame, result: Array, spec: Spec) -> Array:
    return arrays.wrap(None, result, spec)
