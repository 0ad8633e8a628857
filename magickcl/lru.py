"""The one bounded cache. It takes no lock, so neither Ctrl-C nor a fork can leave it stuck."""

from __future__ import annotations

from collections import OrderedDict
from typing import Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class LRU(Generic[Key, Value]):
    """Drops the least recently used entries once their sizes add up to more than `capacity`."""

    __slots__ = ("_capacity", "_entries", "_used")

    def __init__(self, capacity: int) -> None:
        self._capacity, self._used = capacity, 0
        self._entries: OrderedDict[Key, tuple[Value, int]] = OrderedDict()

    @property
    def count(self) -> int:
        return len(self._entries)

    def get(self, key: Key) -> Value | None:
        entry = self._entries.get(key)
        if entry is None:
            return None
        try:  # noqa: SIM105  # `suppress` would be a tenth of a small call.
            self._entries.move_to_end(key)
        except KeyError:  # Another thread has just dropped it.
            pass
        return entry[0]

    def put(self, key: Key, value: Value, size: int = 1) -> Value:
        """The newest entry stays, however large. If the key has a value already, that is returned."""
        entry = value, size
        kept = self._entries.setdefault(key, entry)
        if kept is not entry:
            return self.get(key) or kept[0]
        self._used += size
        while self._used > self._capacity and len(self._entries) > 1:
            try:
                self._used -= self._entries.popitem(last=False)[1][1]
            except KeyError:
                break
        return value

    def pop(self, key: Key) -> Value | None:
        value, size = self._entries.pop(key, (None, 0))
        self._used -= size
        return value

    def clear(self) -> None:
        self._entries.clear()
        self._used = 0
