"""Wand's crop and its ways of resizing. `crop`, `resize` and `sample` change every frame of an animation."""

from __future__ import annotations

import math
from numbers import Integral
from typing import cast

from wand import assertions
from wand.api import library
from wand.image import FILTER_TYPES, BaseImage

from magickcl.bridges import wand as bridge
from magickcl.bridges.wand import NotAccelerated, api
from magickcl.bridges.wand.format import storage_class
from magickcl.limits import MAX_RESIZE_SIDE
from magickcl.methods.resample.weights import FILTERS
from magickcl.ops.base import Operation
from magickcl.ops.choices import FilterName
from magickcl.ops.crop import CLCrop
from magickcl.ops.resize import BLURS, CLResize, default_filter
from magickcl.ops.sampling import CLSample, CLScale, CLThumbnail
from magickcl.wand.inplace import in_place
from magickcl.wand.settings import require_all_channels, require_no_artifacts

_FILTER_ARTIFACTS = ("filter", "window", "sigma", "lobes", "blur", "support", "win-support", "b", "c", "verbose")


def _position(value: int | None, size: int, default: int) -> int:
    """Negative positions count from the far side."""
    if value is None:
        return default
    if not isinstance(value, Integral):
        raise TypeError(f"a crop's edges must be whole numbers, not {value!r}")
    if value > size:
        raise ValueError(f"the crop's edge at {value} is past the image's, at {size}")
    return int(value + size if value < 0 else value)


def crop(
    image: BaseImage,
    left: int = 0,
    top: int = 0,
    right: int | None = None,
    bottom: int | None = None,
    width: int | None = None,
    height: int | None = None,
    reset_coords: bool = True,
    gravity: str | None = None,
) -> bool:
    """`Image.crop`. The box lies on the page, and is clipped to the frame."""
    spec = bridge.describe(image)
    if None not in (right, width) or None not in (bottom, height):
        raise TypeError("give right or width, and bottom or height, but not both of a pair")
    left, top = _position(left, spec.width, 0), _position(top, spec.height, 0)
    width = _position(right, spec.width, spec.width) - left if width is None else width
    height = _position(bottom, spec.height, spec.height) - top if height is None else height
    if gravity is not None:
        down, across = image._gravity_to_offset(gravity, width, height)
        left, top = left + across, top + down
    assertions.assert_counting_number(width=width, height=height)
    if (left, top, width, height) != spec.bounds:
        for frame in bridge.frames(image):
            crop_frame(frame, left, top, width, height, reset_coords)
    return True


def crop_frame(frame: BaseImage, left: int, top: int, width: int, height: int, reset_coords: bool) -> None:
    page_width, page_height, x, y = frame.page
    box = (max(left - x, 0), max(top - y, 0), min(left - x + width, frame.width), min(top - y + height, frame.height))
    if box[0] >= box[2] or box[1] >= box[3]:
        raise NotAccelerated("the crop lies outside the image; ImageMagick would warn and leave one transparent pixel")
    page = (page_width, page_height) if page_width and page_height else frame.size
    in_place(frame, CLCrop(box))
    if reset_coords:
        frame.reset_coords()
    else:
        frame.page = (*page, x + box[0], y + box[1])


def _filter_name(filter: str | int) -> str:
    if not isinstance(filter, str | Integral):
        raise TypeError(f"filter must be a name from wand.image.FILTER_TYPES or its number, not {filter!r}")
    if filter not in (*FILTER_TYPES, *range(len(FILTER_TYPES))):
        raise ValueError(f"filter must be one of {', '.join(FILTER_TYPES)}; not {filter!r}")
    name: str = filter if isinstance(filter, str) else FILTER_TYPES[filter]
    if name != "undefined" and name not in FILTERS:
        raise NotAccelerated(f"filter={name!r} is not accelerated; these are: {', '.join(FILTERS)}")
    return name


def _size(image: BaseImage, width: int | None, height: int | None) -> tuple[int, int]:
    spec = bridge.describe(image)
    size = (spec.width if width is None else width, spec.height if height is None else height)
    assertions.assert_counting_number(width=size[0], height=size[1])
    if max(*size, spec.width, spec.height) > MAX_RESIZE_SIDE:
        raise NotAccelerated(f"only sides of up to {MAX_RESIZE_SIDE} pixels are accelerated")
    return size


def require_plain_resampling(frame: BaseImage) -> None:
    require_no_artifacts(frame, *(f"filter:{setting}" for setting in _FILTER_ARTIFACTS))
    require_all_channels(frame)


def resize(
    image: BaseImage,
    width: int | None = None,
    height: int | None = None,
    filter: str | int = "undefined",
    blur: float = 1,
) -> bool:
    """`Image.resize`. As in Wand, `blur` counts only on ImageMagick 6."""
    size = _size(image, width, height)
    assertions.assert_real(blur=blur)
    name, blur = _filter_name(filter), blur if bridge.MAJOR < 7 else 1
    if not BLURS[0] <= blur <= BLURS[1]:
        raise NotAccelerated(f"only a blur from {BLURS[0]} to {BLURS[1]} is accelerated, not {blur}")
    for frame in bridge.frames(image):
        _resize_frame(frame, size, name, blur)
    library.MagickSetSize(image.wand, *size)
    return True


def _resize_frame(frame: BaseImage, size: tuple[int, int], name: str, blur: float) -> None:
    require_plain_resampling(frame)
    if name == "undefined":
        name = default_filter(
            frame.size, size, bridge.describe(frame).alpha or storage_class(frame) == api.PSEUDO_CLASS
        )
    reshape(frame, CLResize(size, cast(FilterName, name), blur=blur))


def _scaled_page(page: tuple[int, ...], old: tuple[int, int], new: tuple[int, int]) -> tuple[int, ...]:
    """The page that ImageMagick gives a frame whose size has changed."""
    (width, height, x, y), across, down = page, new[0] / old[0], new[1] / old[1]
    size = math.floor(across * width + 0.5), math.floor(down * height + 0.5)
    if bridge.MAJOR >= 7 and abs(across - down) < 2:
        across = down = min(across, down)  # version 7 scales the offset evenly unless the stretch is strong
    return (*size, math.ceil(across * x - 0.5), math.ceil(down * y - 0.5))


def reshape(frame: BaseImage, operation: Operation) -> None:
    """Runs an operation, and scales the page with the frame."""
    page, size = frame.page, frame.size
    in_place(frame, operation)
    frame.page = _scaled_page(page, size, frame.size)


def sample(image: BaseImage, width: int | None = None, height: int | None = None) -> bool:
    """`Image.sample`."""
    size = _size(image, width, height)
    for frame in bridge.frames(image):
        require_no_artifacts(frame, "sample:offset")
        reshape(frame, CLSample(*size))
    library.MagickSetSize(image.wand, *size)
    return True


def scale(image: BaseImage, columns: int = 1, rows: int = 1) -> bool:
    """`Image.scale`."""
    assertions.assert_counting_number(columns=columns, rows=rows)
    require_all_channels(image)
    reshape(image, CLScale(*_size(image, columns, rows)))
    return True


def thumbnail(image: BaseImage, width: int | None = None, height: int | None = None) -> bool:
    """`Image.thumbnail`."""
    size = _size(image, width, height)
    if bridge.MAJOR < 7:
        raise NotAccelerated("only ImageMagick 7's thumbnails are accelerated")
    require_plain_resampling(image)
    in_place(image, CLThumbnail(*size))
    # At the same size, this only strips the metadata and describes the source.
    return bool(api.call(library.MagickThumbnailImage, image, *size))
