"""ImageMagick's morphology: its methods, kernel lists and iterations."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from functools import cached_property, reduce
from typing import Any

from magickcl.calls.recipe import MAX_SHARED_WEIGHTS
from magickcl.engine.functions import call
from magickcl.engine.picture import Picture
from magickcl.engine.stages import Edge
from magickcl.limits import MAX_ITERATIONS
from magickcl.masks import Mask, MaskLike, as_masks
from magickcl.methods import distance, spaces
from magickcl.methods.edges import EdgeName, as_pixel, with_edge
from magickcl.methods.extremes.morphology import COMPOSES, Count, Extreme, difference_at_once, matched, members, united
from magickcl.methods.magick import follows_magick
from magickcl.methods.matte import hidden_as_black, without_hidden_colour
from magickcl.ops.channels import ChannelOperation
from magickcl.ops.choices import Compose, MorphologyMethod
from magickcl.ops.convolution import CLConvolve
from magickcl.ops.fields import REQUIRED, check_text, choice, custom, flag, integer, number
from magickcl.ops.filters import edge_field
from magickcl.spec import BOOL

# Each step is (maximum, with the kernel reflected).
_ERODE, _DILATE = ((False, False),), ((True, False),)
_OPEN, _CLOSE = _ERODE + _DILATE, ((True, True), (False, True))
_STEPS = {
    "erode": _ERODE,
    "dilate": _DILATE,
    "open": _OPEN,
    "close": _CLOSE,
    "smooth": _OPEN + _CLOSE,
    "erode_intensity": _ERODE,
    "dilate_intensity": _DILATE,
    "open_intensity": _OPEN,
    "close_intensity": _CLOSE,
    "edge_in": _ERODE,
    "edge_out": _DILATE,
    "edge": _DILATE + _ERODE,
    "top_hat": _OPEN,
    "bottom_hat": _CLOSE,
}
LINEAR = ("convolve", "correlate")
_DIFFERENCES = ("edge_in", "edge_out", "edge", "top_hat", "bottom_hat")
_MATCHES = ("hit_and_miss", "thinning", "thicken")
DISTANCES = ("distance", "iterative_distance")
METHODS = (*LINEAR, *_STEPS, *_MATCHES, *DISTANCES)


def _scale_text(name: str, value: Any) -> str:
    return check_text(name, value, "'!' or '50%,100'")


@dataclass(frozen=True)
class CLMorphology(ChannelOperation):
    """Erode, dilate, match, convolve or measure distances with a kernel or a list of them."""

    method: MorphologyMethod = choice(REQUIRED, "what to do with the kernel", METHODS)
    kernel: MaskLike = custom(
        REQUIRED,
        "a kernel string such as 'Disk:3' or 'Edges;Corners', or rows of weights",
        lambda _, one: as_masks(one),
    )
    iterations: int = integer(1, "repeats of each step; -1 is until nothing changes", -1, MAX_ITERATIONS)
    _: KW_ONLY
    compose: Compose | None = choice(
        None, "how to merge a list's results; 'none' applies each kernel to the last one's result", ("none", *COMPOSES)
    )
    scale: str | None = custom(
        None, "for convolve and correlate: `convolve:scale`, such as '!' to normalise", _scale_text
    )
    bias: float = number(0.0, "for convolve and correlate: a fraction of white, added to colour", -1e6, 1e6)
    edge: EdgeName = edge_field()
    matte: bool = flag(True, "weight convolution by alpha, and otherwise take colour under alpha 0 as black")
    with_origin: bool = flag(True, "erosion includes the pixel itself even if the kernel does not")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._convolutions  # noqa: B018  # checks the scale and the weights now
        if self.method == "distance":
            if len(self._masks) > 1 or self.edge == "tile":
                raise ValueError(f"distance takes one kernel, and any edge but tile; {distance.OTHERWISE}")
            distance.chamfer_of(self._masks[0])

    @property
    def shares_plans(self) -> bool:
        return sum(mask.weights.size for mask in self._masks) <= MAX_SHARED_WEIGHTS

    @property
    def _masks(self) -> tuple[Mask, ...]:
        return as_masks(self.kernel)

    @cached_property
    def _convolutions(self) -> dict[Mask, CLConvolve]:
        def convolution(mask: Mask) -> CLConvolve:
            mask = mask.scaled(self.scale) if self.scale else mask
            mask = mask.reflected() if self.method == "convolve" else mask
            return CLConvolve(mask, normalize=False, bias=self.bias, edge=self.edge, matte=self.matte)

        return {mask: convolution(mask) for mask in self._masks} if self.method in LINEAR else {}

    @property
    def channels(self) -> str:
        # These would make an opaque image invisible.
        if self.channel is None and self.method in (*_DIFFERENCES, "hit_and_miss"):
            return "rgbk"
        return super().channels

    @property
    def merging(self) -> str | None:
        """How the results of several kernels are merged, if they are."""
        compose = self.compose or ("lighten" if self.method == "hit_and_miss" else "none")
        return compose if compose != "none" and len(self._masks) > 1 else None

    def lower(self, image: Picture) -> Picture:
        if self.iterations == 0:
            return image
        if self.method in LINEAR:
            return self._applied(image)
        # The command line passes on its settings whatever the method, as ImageMagick does.
        if (self.scale or self.bias) and not follows_magick(image):
            raise ValueError(f"scale and bias are for convolve and correlate, not for {self.method}")
        if self.method in DISTANCES and image.spec.dtype == BOOL:
            raise ValueError(
                "a bool or 1-bit mask can't hold distances; put CLDepth('uint16') first, or give -depth 16"
            )
        return without_hidden_colour(image, self._applied) if self.matte else self._applied(image)

    def _applied(self, image: Picture) -> Picture:
        image, edge = with_edge(image, self.edge)
        edge = edge if self.method in LINEAR else as_pixel(image, edge)
        if self.method == "distance":
            return distance.transformed(image, self._masks[0], edge)
        count = Count(max(image.spec[:2]), True) if self.iterations < 0 else Count(self.iterations, False)
        if self.merging == "lighten" and self.method == "hit_and_miss":
            return matched(image, edge, self._masks, self.method)
        if self.merging:
            results = [self._by_one(image, image, mask, edge, count) for mask in self._masks]
            return reduce(self._merged, results)

        def by_each(start: Picture) -> Picture:
            return reduce(lambda last, mask: self._by_one(last, start, mask, edge, count), self._masks, start)

        # Matching repeats the whole list, and the other methods each step.
        return count.of(by_each, image, len(self._masks)) if self.method in _MATCHES else by_each(image)

    def _merged(self, first: Picture, second: Picture) -> Picture:
        assert self.merging
        result = united(first, second, self.merging)
        if spaces.is_magicks(result):  # whose compositing clamps even in an HDRI build
            return result.point(call("engine/pixels.clamp_all", low=0.0, high=result.white))
        return self._in_range(result) if self.method in LINEAR or self.merging == "plus" else result

    @staticmethod
    def _in_range(image: Picture) -> Picture:
        """Integer images can't carry negative sums from one kernel to the next."""
        return image.quantized().scaled_to(image.spec.white)

    def _by_one(self, image: Picture, original: Picture, mask: Mask, edge: Edge, count: Count) -> Picture:
        """The method with one kernel. Differences are taken from `original`, even part-way through a list."""
        if self.method in _MATCHES:
            return matched(image, edge, [mask], self.method)
        if self.method in LINEAR:
            return self._convolved(image, mask, count)
        if self.method == "iterative_distance":
            return count.of(lambda one: distance.stepped(one, mask, edge), image)
        by_intensity = self.method.endswith("intensity")
        steps = [
            Extreme(
                members(
                    mask.reflected() if reflected else mask,
                    maximum=maximum,
                    by_intensity=by_intensity,
                    with_origin=self.with_origin,
                ),
                maximum,
                count,
            )
            for maximum, reflected in _STEPS[self.method]
        ]
        if by_intensity:
            return reduce(lambda last, step: step.by_intensity(last, edge, self.channels), steps, image)
        if self.method in _DIFFERENCES:
            return self._difference(image, original, steps, edge)
        return reduce(lambda last, step: step.of_each_channel(last, edge), steps, image)

    def _convolved(self, image: Picture, mask: Mask, count: Count) -> Picture:
        convolution = self._convolutions[mask]
        if count.times == len(self._masks) == 1:
            return convolution.lower(image)
        return count.of(lambda one: self._in_range(convolution.lower(one).only_in(self.channels, one)), image)

    def _difference(self, image: Picture, original: Picture, steps: list[Extreme], edge: Edge) -> Picture:
        hides = self.matte and image.spec.alpha and "a" in self.channels
        simple = image is original and self.method.startswith("edge") and not hides
        if simple and (result := difference_at_once(image, edge, steps)):
            return result
        if self.method == "edge":
            sides = [steps[0].of_each_channel(image, edge), steps[1].of_each_channel(original, edge)]
        else:
            sides = [reduce(lambda last, step: step.of_each_channel(last, edge), steps, image), original]
        first, second = (hidden_as_black(side) if hides else side for side in sides)
        return united(first, second, "difference")

    def notes(self) -> list[str]:
        return [f"kernels: {', '.join(f'{mask.width}x{mask.height}' for mask in self._masks)}"]
