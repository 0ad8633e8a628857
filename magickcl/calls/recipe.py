"""What a call runs, and where its plans are kept."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from magickcl.engine.lowering import Adapter, Lowered
from magickcl.engine.measuring import Measurements
from magickcl.engine.picture import Picture
from magickcl.lru import LRU
from magickcl.target import Target

#: A recipe that holds more weights than this is not kept in a cache that outlives it.
MAX_SHARED_WEIGHTS = 1 << 14
_MAX_PLANS = 8

_describe = attrgetter("spec", "layout")
_shared_plans: LRU[Recipe, LRU[object, Lowered]] = LRU(32)


class Recipe:
    """An immutable, hashable way from one picture to another. Every operation is one."""

    _plans: LRU[object, Lowered] | None = None

    def build(self, image: Picture) -> Picture:
        """The finished result, in the form in which it is stored."""
        raise NotImplementedError

    @property
    def shares_plans(self) -> bool:
        """Whether equal recipes share plans, in a cache that outlives them. Not if it holds much memory."""
        return True

    def notes(self) -> list[str]:
        """What `explain` should say about it besides its kernels."""
        return []

    def lowered(self, images: Sequence[Any], target: Target, adapter: Adapter | None = None) -> Lowered:
        """Its stages for images that each have a `spec` and a `layout`."""
        plans = self._plans
        if plans is None:
            plans = LRU(_MAX_PLANS)
            plans = self.__dict__["_plans"] = _shared_plans.put(self, plans) if self.shares_plans else plans
        key = tuple(map(_describe, images)), target, adapter
        return plans.get(key) or plans.put(key, Lowered(self.build, *key))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_plans"}


@dataclass(frozen=True)
class Function(Recipe):
    """A plain function of a picture and of hashable arguments, as a recipe."""

    function: Callable[..., Picture]
    arguments: tuple[Any, ...] = ()

    def build(self, image: Picture) -> Picture:
        return self.function(image, *self.arguments)


@dataclass(frozen=True)
class Informed(Recipe):
    """A recipe whose picture starts with a note: something learnt of the image beforehand."""

    recipe: Recipe
    kind: type
    note: Any

    @classmethod
    def by(cls, recipe: Recipe, measurements: tuple[Any, ...]) -> Recipe:
        return cls(recipe, Measurements, Measurements(measurements)) if measurements else recipe

    @property
    def shares_plans(self) -> bool:
        return self.recipe.shares_plans

    def build(self, image: Picture) -> Picture:
        return self.recipe.build(image.noted(self.kind, **self.note._asdict()))

    def notes(self) -> list[str]:
        return self.recipe.notes()


COPY = Function(lambda image: image)
