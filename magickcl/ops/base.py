"""What every operation is and can do."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from PIL.ImageFilter import MultibandFilter

from magickcl.calls import dispatch
from magickcl.engine.picture import Picture
from magickcl.limits import MAX_CHAIN_LENGTH
from magickcl.methods import spaces
from magickcl.methods.storage import clamped_as_stored
from magickcl.ops.fields import rules_of

AnyImage = TypeVar("AnyImage")

#: Operations with more weights than this are not kept in caches that outlive them.
MAX_SHARED_WEIGHTS = 1 << 14


# No __call__, ever: Pillow calls a callable filter to make one.
@dataclass(frozen=True)
class Operation(MultibandFilter):
    """An immutable recipe for an image. Use it with `image.filter`, `apply` or `map`; join it with `|`."""

    #: The colour space that `lower` works in, with white at 1. None is the image's own space and any scale.
    working_space: ClassVar[str | None] = None
    #: Equal operations share plans, in a cache that outlives them. Not for those that hold much memory.
    shares_plans: ClassVar[bool] = True
    #: Two neighbouring steps that both say so pass values out of range on, even on integers.
    keeps_headroom: ClassVar[bool] = False
    #: It mixes colours or works on layers, so it means nothing for a band that stands alone.
    mixes_channels: ClassVar[bool] = False

    def __post_init__(self) -> None:
        values = self.__dict__
        for name, rule in rules_of(type(self)).items():
            values[name] = rule.check(name, values[name])

    @abstractmethod
    def lower(self, image: Picture) -> Picture:
        """The stages that compute this operation. Returning `image` itself means that there is nothing to do."""

    def prepare(self, image: Picture) -> Picture:
        """The form that `lower` is given: by default `working_space`, with straight alpha."""
        image = image.premultiplied(False)
        return spaces.convert(image, self.working_space) if self.working_space else spaces.settle(image)

    def added_to(self, image: Picture) -> Picture:
        prepared = self.prepare(image)
        result = self.lower(prepared)
        return image if result is prepared else result

    def chained_to(self, image: Picture) -> Picture:
        """As the next step of a chain, which sees what it would in a call of its own."""
        if not (self.keeps_headroom and image.notes.get("headroom")):
            image = clamped_as_stored(image)
        return self.added_to(image).noted(headroom=self.keeps_headroom)

    def build(self, image: Picture) -> Picture:
        """The finished result, in the form in which it is stored."""
        result = spaces.settle(self.added_to(image))
        return result.in_home_alpha().scaled_to(result.home.white)

    def apply(self, image: AnyImage) -> AnyImage:
        """A new image of the same kind: Pillow, NumPy, Wand, DeviceImage or Dask. `image` is untouched."""
        return dispatch.apply(self, image)  # type: ignore[no-any-return]

    def filter(self, image: Any) -> Any:
        """Called by `PIL.Image.Image.filter`."""
        return dispatch.apply(self, image)

    def map(self, images: Iterable[AnyImage]) -> Iterator[AnyImage]:
        """`apply` on each image: lazily, in order, and with one's transfers overlapping the next one's."""
        from magickcl.calls.streaming import stream

        return stream(self, images)

    def explain(self, image: Any) -> str:
        """The device, kernels, `-D` options and tiles that `apply` would use."""
        from magickcl.calls.explain import explain

        return explain(self, image)

    def notes(self) -> list[str]:
        """What `explain` should say about this operation besides its kernels."""
        return []

    @property
    def steps(self) -> tuple[Operation, ...]:
        return (self,)

    def __or__(self, other: Operation) -> Chain:
        return Chain(self.steps + other.steps) if isinstance(other, Operation) else NotImplemented

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != dispatch.PLANS}


@dataclass(frozen=True)
class Chain(Operation):
    """Operations one after another, as in separate calls but rounded only once. Made by `a | b`."""

    operations: tuple[Operation, ...] = ()

    def __post_init__(self) -> None:
        if len(self.operations) > MAX_CHAIN_LENGTH:
            raise ValueError(f"a chain of {len(self.operations)} operations is past the limit of {MAX_CHAIN_LENGTH}")
        self.__dict__["shares_plans"] = all(step.shares_plans for step in self.operations)

    @property
    def steps(self) -> tuple[Operation, ...]:
        return self.operations

    def prepare(self, image: Picture) -> Picture:
        return image

    def lower(self, image: Picture) -> Picture:
        for step in self.operations:
            image = step.chained_to(image)
        return image

    def notes(self) -> list[str]:
        return [note for step in self.operations for note in step.notes()]

    def __repr__(self) -> str:
        return " | ".join(map(repr, self.operations)) or "Chain()"
