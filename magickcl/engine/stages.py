"""The small closed set of stages to which every operation is lowered. They form a graph."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from magickcl.engine.functions import Call
from magickcl.spec import LIMITS, Rect, Spec, full_scale

# In the order of the enum in cl_programs/engine/frames.cl. "mirror" repeats the outermost pixel; "reflect" doesn't.
EDGE_RULES = ("repeat", "fill", "tile", "mirror", "reflect")

#: Four colours and alpha.
Fill = tuple[float, ...]
#: Whether left and right change places, and whether top and bottom do.
Flips = tuple[bool, bool]

_serials = itertools.count()
_serial = attrgetter("serial")


class Format(NamedTuple):
    """How a buffer holds pixels."""

    dtype: np.dtype[Any]
    layout: str  # see Pixels
    range: float  # the largest integer, or what a float buffer writes for opaque
    pixel_bytes: int

    @classmethod
    def of(cls, spec: Spec, layout: str) -> Format:
        dtype = spec.dtype
        # A float's white is compiled in only where the layout needs it, so that CLAssume compiles nothing.
        top = spec.white or 1.0 if dtype.kind == "f" and layout != spec.packed else full_scale(dtype)
        return cls(dtype, layout, top, dtype.itemsize * len(layout))

    @classmethod
    def unrounded(cls, spec: Spec, real: np.dtype[Any]) -> Format:
        return cls.of(spec._replace(dtype=real), spec.packed)


class Edge(NamedTuple):
    """What a neighbourhood reads outside its input."""

    rule: str = "repeat"
    fill: Fill = (0.0,) * 5


class Stage:
    """An image that can be computed. Only the size and channels of `spec` matter here.

    The other attributes are facts about its values. Each default claims nothing.
    """

    #: If set, it is always held in a buffer. Other stages may be fused away.
    format: Format | None = None
    #: The format of the buffer that it is, or that it is a crop of.
    source_format: Format | None = None
    #: A quantum that holds every value exactly, and one whose range holds them all.
    exact_in: np.dtype[Any] | None = None
    bounded_by: np.dtype[Any] | None = None
    #: No value is NaN or infinite.
    finite = False
    #: Its alpha is white everywhere.
    opaque = False
    #: It makes values, rather than only moving or holding its input's.
    repaints = True
    #: The stage of which it is the premultiplied form.
    straight: Stage | None = None
    #: The most that approximate methods have changed a value, in 8-bit levels.
    error = math.inf

    def __init__(self, spec: Spec, inputs: tuple[Stage, ...], error_gain: float = math.inf) -> None:
        self.spec, self.inputs = spec, inputs
        self.serial = next(_serials)  # Inputs come first, so this sorts a graph.
        finite, error = spec.dtype.kind != "f", 0.0
        for source in inputs:
            finite = finite and source.finite
            if source.error:  # A step that shrinks some channels may leave others, such as alpha, as they are.
                error = max(error, source.error * max(error_gain, 1))
        self.finite, self.error = finite, error

    def is_exact_in(self, dtype: np.dtype[Any]) -> bool:
        return self.exact_in is not None and self.exact_in == dtype  # NumPy takes None for float64.

    def is_bounded_by(self, dtype: np.dtype[Any]) -> bool:
        return self.bounded_by is not None and self.bounded_by == dtype

    def structure(self) -> Hashable:
        """All about it that fusion and source text depend on. Sizes and parameter values are not."""
        return self.format, self.spec.colours, self.spec.alpha

    def _hold(self, format: Format) -> None:
        self.format = self.source_format = format
        self.exact_in = self.bounded_by = format.dtype

    def _inherit_values(self) -> None:
        """For a stage each of whose values is zero, white, or one of its inputs'."""
        first, *others = self.inputs
        if all(first.exact_in is one.exact_in and first.bounded_by is one.bounded_by for one in others):
            self.exact_in, self.bounded_by = first.exact_in, first.bounded_by


class Input(Stage):
    """Pixels that exist before the plan runs.

    `source` is the number of one of the call's images, a `Repeat`, or an image that the operation holds.
    """

    format: Format
    repaints = False

    def __init__(self, spec: Spec, layout: str, source: Any) -> None:
        super().__init__(spec, ())
        self._hold(Format.of(spec, layout))
        self.source = source
        if isinstance(source, Repeat) and (source.start.error or (source.step and source.step.error)):
            self.error = math.inf


class Point(Stage):
    """A function of one pixel from each input."""

    def __init__(self, spec: Spec, call: Call, inputs: tuple[Stage, ...]) -> None:
        super().__init__(spec, inputs, call.error_gain)
        self.call = call
        if call.copies:
            self._inherit_values()

    def structure(self) -> Hashable:
        call = self.call
        is_plain = not (call.cost or call.loops or call.function.constants)
        return call.function if is_plain else call.structure(), self.spec.colours, self.spec.alpha


class Shift(Stage):
    """A rectangle of the input, perhaps mirrored. Where it reaches outside lies `fill`, or else zeros."""

    def __init__(
        self, spec: Spec, rect: Rect, source: Stage, flips: Flips = (False, False), fill: Fill | None = None
    ) -> None:
        super().__init__(spec, (source,), error_gain=1)
        self.rect, self.flips, self.pads = rect, flips, not source.spec.bounds.contains(rect)
        self.fill = fill = fill if self.pads else None
        self.repaints = fill is not None
        self.opaque = source.opaque and (not self.pads or (fill is not None and fill[4] == spec.white))
        if fill is None or _holds(source.bounded_by, fill):
            self.source_format = source.source_format
            self._inherit_values()

    def structure(self) -> Hashable:
        return "shift", self.pads, self.repaints, self.flips, self.spec.colours, self.spec.alpha


def _holds(dtype: np.dtype[Any] | None, values: Fill) -> bool:
    if dtype is None or dtype.kind == "f":
        return False
    low, high = LIMITS[dtype]
    return all(value == int(value) and low <= value <= high for value in values)


class Stored(Stage):
    """The input, written to a buffer."""

    repaints = False

    def __init__(self, spec: Spec, format: Format, source: Stage) -> None:
        super().__init__(spec, (source,))
        self._hold(format)


class Schedule(NamedTuple):
    """How a neighbourhood stage runs on one kind of device. See docs/extending.md."""

    entry: Call  # void f(const context *k, SCRATCH real *scratch, box block, ...)
    needs: Callable[[Rect], Sequence[Rect]]  # for an output rectangle, an unclipped one of each input
    block: tuple[int, int]  # output pixels of a work-group; on a CPU the height is the least worth a core
    group: tuple[int, int] = (1, 1)  # work-items of a GPU group
    scratch: int = 0  # bytes for each group or core
    cost: float = 10.0  # operations for each output pixel, roughly
    defines: Mapping[str, int] = {}
    hooks: Mapping[str, Call] = {}  # macros for the entry's file to call
    anchored: bool = False  # blocks are exactly `block`, on a grid from the image's corner, and overhang the area
    doubles: bool = False  # the whole plan must compute in double
    workspace: int = 0  # bytes of global memory for each block, at `k->workspace`
    #: The work-groups or CPU tasks (`k->part`) that a block has in each of several launches (-DPHASE; `k->phase`).
    phases: tuple[int, ...] = ()
    #: Of an approximate method, in 8-bit levels. It must be within the picture's `error_budget`.
    error: float = 0.0
    #: Computes the blocks for which `entry` calls give_up(), from the stage's last input. Its `doubles` is its own.
    retry: Schedule | None = None
    #: The stage is computed all at once, from the whole of its inputs. See `Picture.all_at_once`.
    whole: bool = False

    def or_else(self, retry: Schedule, block: tuple[int, int]) -> Schedule:
        """Blocks are anchored, so that tiling doesn't change which of the two computes a pixel."""
        block = retry.block if retry.anchored else block

        def needs(area: Rect) -> Sequence[Rect]:
            return (*self.needs(area.on_grid(*block)), *retry.needs(area))

        return self._replace(needs=needs, block=block, anchored=True, retry=retry)

    def structure(self, on_gpu: bool) -> Hashable:
        hooks = [(name, hook.structure()) for name, hook in self.hooks.items()]
        launch = on_gpu and (self.group, self.scratch, len(self.phases))  # A CPU gets these with each launch.
        retry = self.retry and self.retry.structure(on_gpu)
        return self.entry.structure(), *self.defines.items(), *hooks, launch, self.anchored, self.doubles, retry


class Neighbourhood(Stage):
    """A stage that reads around each pixel: a stencil, a resampling or a gather. A kernel has at most one."""

    def __init__(
        self, spec: Spec, schedule: Schedule, inputs: tuple[Stage, ...], edge: Edge, on_gpu: bool, format: Format | None
    ) -> None:
        """With a `format`, it writes `k->out` itself instead of calling store()."""
        super().__init__(spec, inputs)
        self.schedule, self.edge, self._on_gpu = schedule, edge, on_gpu
        self.error += schedule.error
        if format:
            self._hold(format)

    def structure(self) -> Hashable:
        return self.schedule.structure(self._on_gpu), self.format, self.spec.colours, self.spec.alpha


class Rearrangement(Neighbourhood):
    """Each of its pixels is one of its input's. Its entry may move them as bytes: see engine/copy.cl."""

    repaints = False

    def __init__(self, spec: Spec, schedule: Schedule, source: Stage, edge: Edge, on_gpu: bool) -> None:
        super().__init__(spec, schedule, (source,), edge, on_gpu, None)
        self.opaque, self.error = source.opaque, source.error
        self._inherit_values()


class Histogram(Neighbourhood):
    """Its output is counters over the whole image: `shape` of them in each of `copies` sets."""

    shape: tuple[int, int]
    copies: int
    #: How the counters of copies, tiles and chunks become one.
    merge: np.ufunc = np.add
    #: If the rest of a chain can't be planned without it: what makes a measurement of its counts.
    measure: Callable[[Any], Hashable] | None = None


class Measured(NamedTuple):
    """A table that is known only once the whole image has been counted."""

    histogram: Histogram
    finish: Callable[..., Any]  # takes the counts of `earlier`, and then those of `histogram`
    earlier: tuple[Histogram, ...] = ()  # on which `histogram` itself depends


class Repeat(NamedTuple):
    """The source of an Input that applies `step` to the whole of `start`, `limit` times or until stable.

    `step` reads argument 0. `changes`, if given, counts in its last bin where arguments 0 and 1 differ.
    Without a step, `start` is only computed beforehand, in tiles of its own.
    """

    start: Stage
    step: Stage | None = None
    limit: int = 0
    changes: Histogram | None = None


def upstream(root: Stage, *, earlier: bool = False) -> list[Stage]:
    """`root` and all that it reads, inputs first. With `earlier`, also the stages of a Repeat."""
    found = [root]
    seen = {root}
    for last in found:
        sources: Sequence[Stage | None] = last.inputs
        if earlier and not sources and isinstance(repeat := getattr(last, "source", None), Repeat):
            sources = repeat.start, repeat.step
        for stage in sources:
            if stage and stage not in seen:
                seen.add(stage)
                found.append(stage)
    found.sort(key=_serial)
    return found


def is_swollen(pixels: int, stages: Iterable[Stage]) -> bool:
    """Whether an intermediate of so many pixels is large, and far larger than every input among `stages`."""
    sources = (stage.spec.width * stage.spec.height for stage in stages if isinstance(stage, Input))
    return pixels > 4 * max(1 << 20, *sources)
