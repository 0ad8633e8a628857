"""Video frames: packed UYVY and planar 4:2:0 in, and planar YUV out."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import KW_ONLY, InitVar, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from magickcl.bridges.planes import Frame, byte_array, check_stride, own_rows, plane, rows_in
from magickcl.calls import dispatch
from magickcl.limits import check_image_size
from magickcl.methods import spaces
from magickcl.ops.fields import check_choice, check_integer, check_number
from magickcl.ops.video import STANDARDS, Decode, MixPlanes
from magickcl.spec import Array, Pixels

__all__ = ["UYVY", "YUV420", "Frame", "rgb_to_yuv"]

_Planes = tuple[tuple[Pixels, ...], Pixels]

_MATRICES = {
    "yuv": spaces.luma_chroma_matrix(spaces.LUMA_601, 0.436, 0.615),
    **{name: spaces.luma_chroma_matrix(luma) for name, luma in STANDARDS.items()},
}


def _half(length: int) -> int:
    return (length + 1) // 2


@dataclass(eq=False, repr=False)
class _CodedFrame(Frame):
    """The arguments that every kind of frame takes."""

    data: InitVar[Any]
    width: int
    height: int
    _: KW_ONLY
    stride: int | None = None
    standard: str = "bt601"
    full_range: bool = False

    def __post_init__(self, data: Any) -> None:
        width, height = check_integer("width", self.width, 1), check_integer("height", self.height, 1)
        check_image_size(width, height)
        planes, luma = self._planes_in(data, width, height, self.stride)
        super().__init__(Decode(width, self.standard, self.full_range), planes, luma)

    @abstractmethod
    def _planes_in(self, data: Any, width: int, height: int, stride: int | None) -> _Planes:
        """What `Decode` reads, and luma alone."""


class UYVY(_CodedFrame):
    """Packed 4:2:2: the bytes U, Y, V, Y for every two pixels. An odd width still ends in a whole pair.

    `data` is bytes-like or a uint8 array, and `stride` the bytes from row to row.
    """

    def _planes_in(self, data: Any, width: int, height: int, stride: int | None) -> _Planes:
        rows = own_rows("data", data, height, 4 * _half(width), stride)
        pairs = plane(rows.reshape(height, -1, 4), "grbk")
        luma = plane(rows.reshape(height, -1, 2)[:, :width], "xr")
        return (pairs,), luma


@dataclass(eq=False, repr=False)
class YUV420(_CodedFrame):
    """Planar 4:2:0 (I420, yuv420p): Y, then U and V at half the width and height, rounded up.

    `data` is bytes-like or a uint8 array with the planes one after another, or a tuple of the three.
    `stride` is the bytes from row to row of Y, and `chroma_stride` of U and V: by default half of it.
    """

    chroma_stride: int | None = field(default=None, kw_only=True)

    def _planes_in(self, data: Any, width: int, height: int, stride: int | None) -> _Planes:
        luma_stride, chroma_stride = check_stride("stride", stride, width), self.chroma_stride
        if chroma_stride is None and stride is not None:
            chroma_stride = _half(luma_stride)
        chroma = _half(height), _half(width), chroma_stride
        step = check_stride("chroma_stride", chroma_stride, _half(width))
        if isinstance(data, tuple | list):
            if len(data) != 3:
                raise ValueError(f"data must be one buffer, or the three planes Y, U and V; not {len(data)}")
            y = own_rows("the Y plane", data[0], height, width, stride)
            u, v = own_rows("the U plane", data[1], *chroma), own_rows("the V plane", data[2], *chroma)
        else:
            flat = np.ascontiguousarray(byte_array("data", data))
            # The last plane first, so that an error gives the length of the whole frame.
            v = rows_in("data", flat, *chroma, offset=height * luma_stride + _half(height) * step)
            u = rows_in("data", flat, *chroma, offset=height * luma_stride)
            y = rows_in("data", flat, height, width, luma_stride)
        return (plane(y), plane(u), plane(v)), plane(y)


def _matrix(matrix: str | ArrayLike) -> Array:
    if isinstance(matrix, str):
        return _MATRICES[check_choice("matrix", matrix, _MATRICES)]
    weights = np.asarray(matrix, object)
    if weights.shape != (3, 3):
        raise ValueError(f"matrix must be one of {', '.join(_MATRICES)}, or three rows of three numbers")
    return np.reshape([check_number("a weight of matrix", one, -1e30, 1e30) for one in weights.flat], (3, 3))


def rgb_to_yuv(
    red: Array, green: Array, blue: Array, *, matrix: str | ArrayLike = "yuv", centre: float = 0.5
) -> tuple[Array, Array, Array]:
    """The planes Y, U and V of three (H, W) float planes. They are views of one new array, with contiguous rows.

    `matrix` is "yuv" (analogue), "bt601", "bt709", or a row of weights for each result. `centre` is added to U and V.
    """
    planes = {"red": red, "green": green, "blue": blue}
    for name, one in planes.items():
        if not isinstance(one, np.ndarray) or one.dtype.kind != "f":
            raise TypeError(f"{name} must be a float32 or float64 array, not {getattr(one, 'dtype', type(one))}")
        if one.ndim != 2 or (one.shape, one.itemsize) != (red.shape, red.itemsize):
            raise ValueError(f"the planes must be (H, W), alike in shape and type; {name} is {one.shape} {one.dtype}")
    centre = check_number("centre", centre, -1e30, 1e30)
    rows = np.column_stack([_matrix(matrix), [0, centre, centre]])
    images = [plane(one) for one in planes.values()]
    result, _ = dispatch.compute(MixPlanes(tuple(rows.ravel().tolist())), images, lambda spec: "r")
    y, u, v = (part[:, : red.shape[1]] for part in np.split(result[..., 0], 3, axis=1))
    return y, u, v
