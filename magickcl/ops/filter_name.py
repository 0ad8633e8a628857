"""Lets an operation have a parameter named `filter`, which is also the method that Pillow calls."""

from __future__ import annotations

from numbers import Integral
from typing import Any, TypeVar

from magickcl.methods.sampling import PILLOW_FILTERS
from magickcl.ops.base import Operation

_Class = TypeVar("_Class", bound=type[Operation])


class _FilterName(str):
    """Text that can be called."""

    operation: Operation

    @classmethod
    def of(cls, operation: Operation) -> _FilterName:
        name = cls(operation.__dict__["filter"])
        name.operation = operation
        return name

    def __call__(self, image: Any) -> Any:
        return Operation.filter(self.operation, image)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def _keep_filter(operation: Operation, name: object) -> None:
    if isinstance(name, Integral) and not isinstance(name, bool):
        if not 0 <= int(name) < len(PILLOW_FILTERS):
            raise ValueError(f"filter must be a name or one of PIL.Image.Resampling, not {name}")
        name = list(PILLOW_FILTERS)[int(name)]
    operation.__dict__["filter"] = str(name) if isinstance(name, str) else name


def with_filter_name(kind: _Class) -> _Class:
    """Goes above `@dataclass`."""
    kind.filter = property(_FilterName.of, _keep_filter)  # type: ignore[assignment]
    return kind
