"""What is known about a device without opening it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from magickcl.target import Target

Kind = Literal["gpu", "cpu", "other"]
Self = TypeVar("Self", bound="Description")


@dataclass(frozen=True)
class Description:
    name: str
    kind: Kind
    runtime: str
    target: Target = field(repr=False)

    def __str__(self) -> str:
        return f"{self.name} ({self.runtime})"

    def restricted(self: Self, **target_fields: Any) -> Self:
        """The same device and context, planned for as if it had these `Target` values."""
        return replace(self, target=self.target._replace(**target_fields))
