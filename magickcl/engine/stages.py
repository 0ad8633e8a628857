"""The small closed set of stages to which every operation is lowered. They form a graph."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from magickcl.engine.functions import Call
from magickcl.spec import WHITES, Rect, Spec

# In the order of the enum in cl_programs/engine/frames.cl. "mirror" repeats the outermost pixel; "reflect" doesn't.
EDGE_RULES = ("repeat", "fill", "tile", "mirror", "reflect")

_serials = itertools.count()


class Format(NamedTuple):
    """How a buffer holds pixels."""

    dtype: np.dtype[Any]
    layout: str  # see Pixels
    range: float  # the largest integer, or what a float buffer writes for opaque

    @classmethod
    def of(cls, spec: Spec, layout: str) -> Format:
        if spec.dtype.kind != "f":
            return cls(spec.dtype, layout, WHITES[spec.dtype] or 2147483647.0)
        # White is compiled in only where the layout needs it, so that CLAssume compiles nothing.
        return cls(spec.dtype, layout, 1.0 if layout == spec.packed else spec.white or 1.0)

    @property
    def pixel_bytes(self) -> int:
        return self.dtype.itemsize * len(self.layout)


class Edge(NamedTuple):
    """What a core reads outside its input."""

    rule: str = "repeat"
    fill: tuple[float, ...] = (0.0,) * 5  # four colours and alpha


class Stage:
    """An image that can be computed. Only the size and channels of `spec` matter here.

    A stage with a `format` is always held in a buffer; the others may be fused away.
    """

    format: Format | None = None

    def __init__(self, spec: Spec, *inputs: Stage) -> None:
        self.spec = spec
        self.inputs = inputs
        self.serial = next(_serials)  # inputs come first, so this sorts a graph


class Input(Stage):
    """Pixels that exist before the plan runs. `source` is an argument's number, or the pixels themselves."""

    format: Format

    def __init__(self, spec: Spec, layout: str, source: Any) -> None:
        super().__init__(spec)
        self.format = Format.of(spec, layout)
        self.source = source


class Point(Stage):
    """A function of one pixel from each input."""

    def __init__(self, spec: Spec, call: Call, *inputs: Stage) -> None:
        super().__init__(spec, *inputs)
        self.call = call


class Shift(Stage):
    """A rectangle of the input, with zeros where it reaches outside."""

    def __init__(self, spec: Spec, rect: Rect, source: Stage) -> None:
        super().__init__(spec, source)
        self.rect = rect
        self.pads = not source.spec.bounds.contains(rect)


class Stored(Stage):
    """The input, written to a buffer."""

    def __init__(self, spec: Spec, format: Format, source: Stage) -> None:
        super().__init__(spec, source)
        self.format = format


class Schedule(NamedTuple):
    """How a core runs on one kind of device. See docs/extending.md."""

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
    #: On a GPU, the work-groups (`k->part`) that a block has in each of several launches (-DPHASE).
    phases: tuple[int, ...] = ()
    #: Its error, under half an 8-bit level, is allowed only if the result is then stored in 8 bits.
    rough: bool = False
    #: Computes the blocks for which `entry` calls give_up(), from the core's last input. Its `doubles` is its own.
    retry: Schedule | None = None

    def or_else(self, retry: Schedule, block: tuple[int, int]) -> Schedule:
        """Blocks are anchored, so that tiling doesn't change which of the two computes a pixel."""
        block = retry.block if retry.anchored else block

        def needs(area: Rect) -> Sequence[Rect]:
            return (*self.needs(area.on_grid(*block)), *retry.needs(area))

        return self._replace(needs=needs, block=block, anchored=True, retry=retry)


class Neighbourhood(Stage):
    """A stage that reads around: a stencil, a resampling or a gather. A kernel has exactly one."""

    def __init__(
        self,
        spec: Spec,
        schedule: Schedule,
        inputs: Sequence[Stage],
        edge: Edge,
        format: Format | None = None,
    ) -> None:
        super().__init__(spec, *inputs)
        self.schedule = schedule
        self.edge = edge
        self.format = format  # set if it writes `k->out` itself instead of calling store()


class Histogram(Neighbourhood):
    """A core whose output is whole-image counters, `shape` of them in each of `copies` sets."""

    shape: tuple[int, int]
    copies: int


class Measured(NamedTuple):
    """An argument that is known only once the whole image has been counted."""

    histogram: Histogram
    finish: Callable[..., Any]  # takes the counts of `earlier`, and then those of `histogram`
    earlier: tuple[Histogram, ...] = ()  # histograms on which `histogram` itself depends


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
    found = {root}
    pending = [root]
    while pending:
        last = pending.pop()
        repeat = last.source if earlier and isinstance(last, Input) and isinstance(last.source, Repeat) else None
        for stage in (repeat.start, repeat.step) if repeat else last.inputs:
            if stage and stage not in found:
                found.add(stage)
                pending.append(stage)
    return sorted(found, key=lambda stage: stage.serial)


def is_swollen(pixels: int, stages: Iterable[Stage]) -> bool:
    """Whether an intermediate of so many pixels is large, and far larger than every input among `stages`."""
    sources = (stage.spec.width * stage.spec.height for stage in stages if isinstance(stage, Input))
    return pixels > 4 * max(1 << 20, *sources)
