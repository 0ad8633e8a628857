"""Resizing."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

from magickcl.engine.picture import Picture
from magickcl.limits import MAX_RESIZE_SIDE, check_image_size
from magickcl.methods.matte import unpremultiplied
from magickcl.methods.resample.passes import resampled
from magickcl.methods.resample.weights import FILTERS, Axis
from magickcl.ops.base import Operation
from magickcl.ops.choices import FilterName
from magickcl.ops.fields import REQUIRED, check_integer, choice, number, number_list
from magickcl.ops.filter_name import with_filter_name
from magickcl.spec import DOUBLE

#: The range of `blur`.
BLURS = (0.1, 8.0)


def default_filter(old: tuple[int, int], new: tuple[int, int], soft: bool) -> str:
    """ImageMagick's choice. `soft` is for images with alpha or a palette, where ringing shows most."""
    if old == new:
        return "point"
    return "mitchell" if soft or (new[0] * (1 / old[0])) * (new[1] * (1 / old[1])) > 1 else "lanczos"


@with_filter_name
@dataclass(frozen=True)
class CLResize(Operation):
    """Resample to a new size, antialiased and with colour weighted by alpha, as ImageMagick's `-resize` does."""

    size: tuple[int, int] = number_list(REQUIRED, "width and height", (2,), 1, MAX_RESIZE_SIDE, check_integer)
    filter: FilterName = choice(  # type: ignore[assignment]
        "lanczos", "ImageMagick's name for the filter; 'undefined' chooses as it does", ("undefined", *FILTERS)
    )
    _: KW_ONLY
    blur: float = number(1.0, "widens the filter above 1, and narrows it below", *BLURS)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_image_size(*self.size)

    def lower(self, image: Picture) -> Picture:
        old = image.spec.width, image.spec.height
        if max(old) > MAX_RESIZE_SIDE:
            raise ValueError(f"a {old[0]}x{old[1]} image is past resizing's limit of {MAX_RESIZE_SIDE} pixels a side")
        name = default_filter(old, self.size, image.spec.alpha) if self.filter == "undefined" else self.filter
        filter = FILTERS[name]
        across, down = (Axis.of(before, after, filter, self.blur) for before, after in zip(old, self.size, strict=True))
        if not image.spec.alpha or across.taps == down.taps == 1:
            return resampled(image, across, down, filter.support)
        sums = resampled(image.premultiplied(), across, down, filter.support)
        return unpremultiplied(sums, rounding=1e-13 if image.real == DOUBLE else 5e-6)
