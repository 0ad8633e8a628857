"""The handle through which an operation builds stages."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from magickcl.engine.functions import Call, call
from magickcl.engine.fusion import offset
from magickcl.engine.groups import fitted
from magickcl.engine.stages import (
    Edge,
    Fill,
    Format,
    Histogram,
    Input,
    Neighbourhood,
    Point,
    Rearrangement,
    Repeat,
    Schedule,
    Shift,
    Stage,
    Stored,
)
from magickcl.errors import StepError
from magickcl.limits import check_image_size
from magickcl.spec import LIMITS, WHITES, Rect, Spec
from magickcl.target import Target

Note = TypeVar("Note")

_default_note: Any = cache(lambda kind: kind())


@lru_cache(maxsize=16)
def _clamp(dtype: np.dtype[Any], scale: float) -> Call:
    low, high = LIMITS[dtype]
    return call("engine/pixels.clamp_all", low=low * scale, high=high * scale).with_error_gain(1)


class Form(NamedTuple):
    """What a picture's values are turned back into when the chain ends."""

    white: float | None
    space: str | None
    premultiplied: bool
    rescaled: bool = False  # white was changed by scaling the values, not by declaring it


class Picture(NamedTuple):
    """An image part-way through a chain. Every method returns a new one.

    `spec` says how to read the values as they now are; an operation may leave them in any scale, space
    or alpha convention. `spec.dtype` is the quantum in which the chain will store them.
    """

    stage: Stage
    spec: Spec
    home: Form
    layout: str  # how the source lies in memory; buffers follow it where they can
    target: Target
    real: np.dtype[Any]  # the arithmetic: float32 or float64
    error_budget: float = 0.0  # what an approximate method may change a value by, in 8-bit levels
    siblings: tuple[Picture, ...] = ()  # the call's further images, such as a video frame's chroma
    decoded: bool = False  # in its space's natural units rather than a stored encoding; see methods/spaces.py
    origin: tuple[int, int] = (0, 0)  # how far crops and flips have moved its corner along its rows and columns
    wants_doubles: bool = False  # if the device has them
    notes: Mapping[type, Any] = {}
    transposed: bool = False  # its rows were the source's columns

    @classmethod
    def of(cls, spec: Spec, layout: str, source: Any, target: Target, real: np.dtype[Any], *rest: Any) -> Picture:
        home = Form(spec.white, spec.space, spec.premultiplied)
        return cls(Input(spec, layout, source), spec, home, layout, target, real, *rest)

    def other(self, image: Any) -> Picture:
        """A second image that the operation holds. It has a `spec`, a `layout`, and its pixels `on(device)`."""
        return Picture.of(image.spec, image.layout, image, self.target, self.real)

    @property
    def white(self) -> float:
        """The present value of full intensity."""
        if self.spec.white is None:
            raise StepError(
                f"needs to know white, and this {self.spec.dtype} image has no agreed one; "
                "declare it with CLAssume(white=...) | operation"
            )
        return self.spec.white

    @property
    def on_cpu(self) -> bool:
        return self.target.schedule == "strips"

    def _with(self, stage: Stage, spec: Spec) -> Picture:
        return tuple.__new__(Picture, (stage, spec) + self[2:])  # noqa: RUF005  # far quicker than `_replace`

    def relabelled(self, **changes: Any) -> Picture:
        """The same values, read another way. Grey may become three colours, and colours may be dropped."""
        return self._with(self.stage, self.spec._replace(**changes))

    def narrowed(self, **changes: Any) -> Picture:
        """With fewer channels. A point function after `relabelled` would still see the old ones."""
        if self.spec._replace(**changes) == self.spec:
            return self
        return self.point(call("engine/pixels.unchanged").copying(), **changes)

    def rehomed(self, **changes: Any) -> Picture:
        """Changes what the chain will return."""
        return self._replace(home=self.home._replace(**changes))

    def note(self, kind: type[Note]) -> Note:
        """What earlier steps left for later ones, in a named tuple of their own, or else that type's defaults."""
        return self.notes.get(kind) or _default_note(kind)  # type: ignore[no-any-return]

    def noted(self, kind: type[Any], **changes: Any) -> Picture:
        return self._replace(notes={**self.notes, kind: self.note(kind)._replace(**changes)})

    def point(self, function: Call, *others: Picture, **changes: Any) -> Picture:
        """A function of this picture's pixel and those of `others`. `changes` describe the result."""
        spec = self.spec._replace(**changes) if changes else self.spec
        inputs = (self.stage, *[picture.stage for picture in others]) if others else (self.stage,)
        return self._with(Point(spec, function, inputs), spec)

    def shifted(self, rect: Rect, fill: Fill | None = None) -> Picture:
        """The rectangle, padded with `fill` or with zeros."""
        if rect == self.spec.bounds:
            return self
        spec = self.spec._replace(width=rect.width, height=rect.height)
        check_image_size(spec.width, spec.height)
        origin = (self.origin[0] + rect.x, self.origin[1] + rect.y)
        source, flips = self.stage, (False, False)
        # A crop of a crop is one stage, so that a run of them needs no kernels of its own.
        last = source if isinstance(source, Shift) and source.spec == self.spec else None
        if last and not last.pads and self.spec.bounds.contains(rect):
            source, flips, rect = last.inputs[0], last.flips, offset([last], [0]).of(rect)
        return self._replace(stage=Shift(spec, rect, source, flips, fill), spec=spec, origin=origin)

    def flipped(self, flip_x: bool, flip_y: bool) -> Picture:
        """With left and right exchanged, or top and bottom, or both."""
        if not (flip_x or flip_y):
            return self
        spec, (x, y) = self.spec, self.origin
        origin = (x + flip_x * (spec.width - 1), y + flip_y * (spec.height - 1))
        return self._replace(stage=Shift(spec, spec.bounds, self.stage, (flip_x, flip_y)), origin=origin)

    def rearranged(self, schedule: Schedule, edge: Edge = Edge(), **size: int) -> Picture:
        """A neighbourhood stage that only moves pixels, so that what is known of their values still holds."""
        spec = self.spec._replace(**size)  # type: ignore[arg-type]
        return self._with(Rearrangement(spec, fitted(schedule, self.target), self.stage, edge, not self.on_cpu), spec)

    def neighbourhood(
        self, schedule: Schedule, *others: Picture, edge: Edge = Edge(), native: bool = False, **changes: Any
    ) -> Picture:
        """A stage that reads around. A `native` one writes its input's format itself, so nothing fuses after it."""
        spec = self.spec
        if changes:
            spec = spec._replace(**changes)
            check_image_size(spec.width, spec.height)
        inputs, format = (self.stage, *[one.stage for one in others]), self._format(spec) if native else None
        return self._with(
            Neighbourhood(spec, fitted(schedule, self.target), inputs, edge, not self.on_cpu, format), spec
        )

    def all_at_once(self, schedule: Schedule, edge: Edge = Edge(), **changes: Any) -> Picture:
        """A native stage in which any pixel may depend on any other, so that its plan can't be tiled."""
        bounds = (self.spec.bounds,)
        schedule = schedule._replace(needs=lambda _: bounds, anchored=True, whole=True)
        return self.packed_stage(schedule, edge, **changes)

    def packed_stage(self, schedule: Schedule, edge: Edge = Edge(), **changes: Any) -> Picture:
        """A native stage that writes a buffer of its own kind: `changes` describe it, and it has no padding."""
        spec = self.spec._replace(**changes)
        schedule, format = fitted(schedule, self.target), Format.of(spec, spec.packed)
        return self._with(Neighbourhood(spec, schedule, (self.stage,), edge, not self.on_cpu, format), spec)

    def _format(self, spec: Spec) -> Format:
        held = self.stage.format
        if held and held.dtype == spec.dtype and spec.fits(held.layout):
            return held
        return Format.of(spec, self.layout if spec.fits(self.layout) else spec.packed)

    def stored(self) -> Picture:
        """Held in a buffer of its quantum, for a stage that reads memory itself. `stage.format` says how."""
        picture = self.scaled_to(self.home.white)
        format = picture._format(picture.spec)
        if picture.stage.format == format:
            return picture
        return picture._with(Stored(picture.spec, format, picture.stage), picture.spec)

    def held_as(self, dtype: np.dtype[Any]) -> Picture:
        """Stored in that type at its present scale, whatever the chain's quantum. `spec.dtype` must be put back."""
        spec = self.spec._replace(dtype=dtype)
        return self._with(Stored(spec, Format.of(spec, spec.packed), self.stage), spec)

    def scaled_to(self, white: float | None) -> Picture:
        if white == self.spec.white or white is None:
            return self
        return self.point(call("engine/pixels.rescale", gain=white / self.white), white=white)

    def unit(self) -> Picture:
        """With white at 1."""
        return self.scaled_to(1.0)

    def quantized(self) -> Picture:
        """Clamped and rounded as its quantum would store it. Floats are left alone."""
        picture, dtype = self.scaled_to(self.home.white), self.spec.dtype
        if dtype.kind == "f" or picture.stage.is_exact_in(dtype):
            return picture
        low, high = LIMITS[dtype]
        picture = picture.point(call("engine/pixels.quantize", low=low, high=high))
        picture.stage.exact_in = picture.stage.bounded_by = dtype
        return picture

    def known_bilevel(self) -> Picture:
        """Notes that its new stage makes only black and white, so that the quick methods of integers may follow."""
        dtype, white = self.spec.dtype, self.spec.white
        if dtype in LIMITS and white == self.home.white == LIMITS[dtype][1]:
            self.stage.exact_in = self.stage.bounded_by = dtype
        return self

    def clamped(self) -> Picture:
        """The same without the rounding, at its present scale."""
        white, stored_white = self.spec.white, self.home.white
        scale = white / stored_white if white and stored_white else 1.0
        picture = self.point(_clamp(self.spec.dtype, scale))
        picture.stage.bounded_by = self.spec.dtype
        return picture

    def with_alpha(self) -> Picture:
        if self.spec.alpha:
            return self
        opaque = call("engine/pixels.add_alpha", white=self.white)
        is_stored_white = self.white == WHITES[self.spec.dtype] or self.spec.dtype.kind == "f"
        picture = self.point(opaque.copying() if is_stored_white else opaque, alpha=True)
        picture.stage.opaque = True
        return picture

    def premultiplied(self, wanted: bool = True) -> Picture:
        """With colour times alpha, or with straight alpha if not `wanted`."""
        if not self.spec.alpha or self.spec.premultiplied == wanted:
            return self
        if wanted:
            is_integer = self.spec.dtype.kind != "f" and self.stage.is_exact_in(self.spec.dtype)
            step = call("engine/pixels.premultiply", per_white=1 / self.white, finite=int(is_integer))
        else:
            step = call("engine/pixels.unpremultiply", per_white=1 / self.white)
        picture = self.point(step, premultiplied=wanted)
        picture.stage.straight = self.stage if wanted else None
        return picture

    def in_home_alpha(self) -> Picture:
        """In the image's own alpha convention. Integers can't be brighter than white, even premultiplied."""
        picture = self
        if self.home.premultiplied and self.spec.alpha and not self.spec.premultiplied and self.spec.dtype.kind != "f":
            picture = self.point(call("engine/pixels.clamp_all", low=0.0, high=self.white))
        return picture.premultiplied(self.home.premultiplied)

    def only_in(self, channels: str, original: Picture) -> Picture:
        """This result in `channels` (letters of "rgbka"), and `original`, in the same form, in the others."""
        changed = [letter for letter in self.spec.packed if letter in channels]
        if not changed or self.stage is original.stage:
            return original
        if len(changed) == self.spec.channels:
            return self
        bits = sum(1 << "rgbka".index(letter) for letter in changed)
        merge = call("engine/pixels.merge_channels", changed=bits).copying()
        return self.point(merge, original.scaled_to(self.spec.white))

    def histogram(self, bins_of: Call, bins: int, counted: int) -> Histogram:
        """Histograms over the whole image, for `Measured`. `bins_of` puts `counted` bin numbers in a pixel."""
        # Neighbours often share a bin, and an increment would wait for the one before. So a core spreads them out.
        spread = 4 if bins <= 512 else 1
        copies = spread * self.target.units if self.on_cpu else max(1, min(64, (1 << 18) // (bins * counted)))
        schedule = Schedule(
            call("engine/histogram.count_pixels", bins=bins, copies=copies),
            lambda area: (area,),
            block=(1 << 16, 1) if self.on_cpu else (128, 32),
            group=(32, 4),
            cost=50,
            defines={"COUNTED": counted, "OWN_COPIES": spread if self.on_cpu else 1},
            hooks={"bins_of": bins_of},
        )
        if not self.on_cpu and bins <= 512:
            # Counted in local memory, in blocks large enough to pay for adding that to the totals.
            schedule = schedule._replace(scratch=4 * bins * counted, block=(128, 128), group=(32, 8))
        return self.counted_by(schedule, (counted, bins), copies)

    def counted_by(self, schedule: Schedule, shape: tuple[int, int], copies: int = 1) -> Histogram:
        """32-bit counters at `k->out.memory`. They start at zero, and those of all copies and tiles are added up."""
        histogram = Histogram(self.spec, fitted(schedule, self.target), (self.stage,), Edge(), not self.on_cpu, None)
        histogram.shape, histogram.copies = shape, copies
        return histogram

    def _reading(self, source: Any) -> Picture:
        """This picture's form, read from a buffer: as it is held now, if it is stored."""
        held = self.stage.format or Format.unrounded(self.spec, self.real)
        return self._replace(stage=Input(self.spec._replace(dtype=held.dtype), held.layout, source))

    def beforehand(self) -> Picture:
        """Computed whole, in tiles of its own, before the steps that follow. It must fit the memory budget."""
        return self._reading(Repeat(self.stage))

    def repeated(self, step: Callable[[Picture], Picture], limit: int, until_stable: bool = False) -> Picture:
        """`step` applied `limit` times to the whole image at once, which must fit the memory budget.

        `step` keeps the picture's size and form. Between steps it is held as it is now, if it is stored.
        """
        reading = self._reading
        changes = None
        if until_stable:
            differs = reading(0).point(call("engine/pixels.differs"), reading(1), colours=1, alpha=False)
            changes = differs.histogram(call("engine/pixels.unchanged"), bins=2, counted=1)
        return reading(Repeat(self.stage, step(reading(0)).stage, limit, changes))
