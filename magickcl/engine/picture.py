"""The handle through which an operation builds stages."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from magickcl.engine.functions import Call, call
from magickcl.engine.groups import fitted
from magickcl.engine.stages import (
    Edge,
    Format,
    Histogram,
    Input,
    Neighbourhood,
    Point,
    Repeat,
    Schedule,
    Shift,
    Stage,
    Stored,
)
from magickcl.limits import check_image_size
from magickcl.spec import Rect, Spec
from magickcl.target import Target


class Form(NamedTuple):
    """What a picture's values are turned back into when the chain ends."""

    white: float | None
    space: str | None
    premultiplied: bool
    #: ImageMagick's own pixels, which keep their quantum and centre chroma on exactly half of white.
    magick: bool = False
    rescaled: bool = False  # white was changed by scaling the values, not by declaring it
    fractions: bool = False  # float Lab is encoded as integers are, for a step that needs black and white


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
    decoded: bool = False  # in its space's natural units rather than a stored encoding; see ops/spaces.py
    siblings: tuple[Picture, ...] = ()  # the call's further arguments, such as a video frame's chroma
    origin: tuple[int, int] = (0, 0)  # where its corner lay in the source, before any crop
    notes: Mapping[str, Any] = {}  # facts that one step leaves for later ones

    @classmethod
    def of(cls, spec: Spec, layout: str, source: Any, target: Target, real: np.dtype[Any]) -> Picture:
        home = Form(spec.white, spec.space, spec.premultiplied)
        notes = {"leeway": 0.0} | ({"output_space": "other RGB space"} if spec.recoloured else {})
        return cls(Input(spec, layout, source), spec, home, layout, target, real, notes=notes)

    def other(self, pixels: Any) -> Picture:
        """A second image that the operation holds, as `Pixels` or `Resident`, which must never change."""
        return Picture.of(pixels.spec, pixels.layout, pixels, self.target, self.real)

    @property
    def white(self) -> float:
        """The present value of full intensity."""
        if self.spec.white is None:
            raise ValueError(
                f"this operation needs to know white, and this {self.spec.dtype} image has no agreed one; "
                "declare it with CLAssume(white=...) | operation"
            )
        return self.spec.white

    @property
    def on_cpu(self) -> bool:
        return self.target.schedule == "strips"

    def relabelled(self, **changes: Any) -> Picture:
        """The same values, read another way. Grey may become three colours, and colours may be dropped."""
        return self._replace(spec=self.spec._replace(**changes))

    def rehomed(self, **changes: Any) -> Picture:
        """Changes what the chain will return."""
        return self._replace(home=self.home._replace(**changes))

    def noted(self, **facts: Any) -> Picture:
        """`recoloured=True` tells the bridges that the source's ICC profile no longer applies.

        `as_magick=True` asks for ImageMagick's pixels where a class would correct them.

        `doubles=True` asks for double arithmetic, where the device has it.

        `leeway` is the share of its usual error that a rough schedule may have. 0 rules them out.
        """
        return self._replace(notes={**self.notes, **facts})

    def point(self, function: Call, *others: Picture, **changes: Any) -> Picture:
        """A function of this picture's pixel and those of `others`. `changes` describe the result."""
        spec = self.spec._replace(**changes)
        stage = Point(spec, function, *(picture.stage for picture in (self, *others)))
        return self._replace(stage=stage, spec=spec)

    def shifted(self, rect: Rect) -> Picture:
        """The rectangle, padded with zeros."""
        if rect == self.spec.bounds:
            return self
        check_image_size(rect.width, rect.height)
        spec = self.spec._replace(width=rect.width, height=rect.height)
        origin = (self.origin[0] + rect.x, self.origin[1] + rect.y)
        return self._replace(stage=Shift(spec, rect, self.stage), spec=spec, origin=origin)

    def neighbourhood(
        self, schedule: Schedule, *others: Picture, edge: Edge = Edge(), native: bool = False, **changes: Any
    ) -> Picture:
        """A stage that reads around. A `native` core writes its input's format itself, so nothing fuses after it."""
        spec = self.spec._replace(**changes)
        check_image_size(spec.width, spec.height)
        inputs = [picture.stage for picture in (self, *others)]
        format = self._format(spec) if native else None
        return self._replace(stage=Neighbourhood(spec, fitted(schedule, self.target), inputs, edge, format), spec=spec)

    def _format(self, spec: Spec) -> Format:
        held = self.stage.format
        if held and held.dtype == spec.dtype and spec.fits(held.layout):
            return held
        return Format.of(spec, self.layout if spec.fits(self.layout) else spec.packed)

    def stored(self) -> Picture:
        """Held in a buffer of its quantum, for a core that reads memory itself. `stage.format` says how."""
        picture = self.scaled_to(self.home.white)
        format = picture._format(picture.spec)
        if picture.stage.format == format:
            return picture
        return picture._replace(stage=Stored(picture.spec, format, picture.stage))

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
        if dtype.kind == "f" or (picture.stage.format and picture.stage.format.dtype == dtype):
            return picture
        return picture.point(call("engine/pixels.quantize", low=np.iinfo(dtype).min, high=np.iinfo(dtype).max))

    def with_alpha(self) -> Picture:
        return self if self.spec.alpha else self.point(call("engine/pixels.add_alpha", white=self.white), alpha=True)

    def premultiplied(self, wanted: bool = True) -> Picture:
        """With colour times alpha, or with straight alpha if not `wanted`."""
        if not self.spec.alpha or self.spec.premultiplied == wanted:
            return self
        function = "engine/pixels.premultiply" if wanted else "engine/pixels.unpremultiply"
        return self.point(call(function, per_white=1 / self.white), premultiplied=wanted)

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
        merge = call("engine/pixels.merge_channels", changed=bits)._replace(gentle=True)
        return self.point(merge, original.scaled_to(self.spec.white))

    def histogram(self, bins_of: Call, bins: int, counted: int) -> Histogram:
        """Histograms over the whole image, for `Measured`. `bins_of` puts `counted` bin numbers in a pixel."""
        copies = self.target.units if self.on_cpu else max(1, min(64, (1 << 18) // (bins * counted)))
        schedule = Schedule(
            call("engine/histogram.count_pixels", bins=bins, copies=copies),
            lambda area: (area,),
            block=(1 << 16, 1) if self.on_cpu else (128, 32),
            group=(32, 4),
            cost=50,
            defines={"COUNTED": counted},
            hooks={"bins_of": bins_of},
        )
        if not self.on_cpu and bins <= 512:
            # Counted in local memory, in blocks large enough to pay for adding that to the totals.
            schedule = schedule._replace(scratch=4 * bins * counted, block=(128, 128), group=(32, 8))
        histogram = Histogram(self.spec, fitted(schedule, self.target), [self.stage], Edge())
        histogram.shape, histogram.copies = (counted, bins), copies
        return histogram

    def _reading(self, source: Any) -> Picture:
        """This picture's form, read from a buffer: as it is held now, if it is stored."""
        held = self.stage.format or Format(self.real, self.spec.packed, 1.0)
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
