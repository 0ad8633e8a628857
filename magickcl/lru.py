"""The one bounded cache. It takes no lock, so neither Ctrl-C nor a fork can leave it stuck."""

from __future__ import annotations

from collections import OrderedDict
from contextlib import suppress
from typing import Any, Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class LRU(Generic[Key, Value]):
    """Drops entries that were not used lately once their sizes add up to more than `capacity`.

    This is the second-chance form, in which a hit only sets a flag, and so hashes its key just once.
    """

    __slots__ = ("_capacity", "_entries", "_puts", "_used")

    def __init__(self, capacity: int) -> None:
        self._capacity, self._used, self._puts = capacity, 0, 0
        self._entries: OrderedDict[Key, list[Any]] = OrderedDict()  # a value, its size, and the flag

    @property
    def count(self) -> int:
        return len(self._entries)

    def get(self, key: Key) -> Value | None:
        entry = self._entries.get(key)
        if entry is None:
            return None
        entry[2] = True
        return entry[0]  # type: ignore[no-any-return]

    def put(self, key: Key, value: Value, size: int = 1) -> Value:
        """The newest entry stays, however large. If the key has a value already, that is returned."""
        entries, new = self._entries, [value, size, False]
        if (kept := entries.setdefault(key, new)) is not new:
            kept[2] = True
            return kept[0]  # type: ignore[no-any-return]
        self._used += size
        self._puts += 1
        if not self._puts % 64:  # Threads and Ctrl-C can make the count drift.
            with suppress(RuntimeError, KeyError):  # Another thread changed it meanwhile.
                self._used = sum([entry[1] for entry in entries.values()])
        while self._used > self._capacity and len(entries) > 1:
            try:
                oldest, entry = entries.popitem(last=False)
            except KeyError:  # Another thread has emptied it.
                break
            spared, entry[2] = entry[2] or entry is new, False
            if not spared or entries.setdefault(oldest, entry) is not entry:
                self._used -= entry[1]
        return value

    def clear(self) -> None:
        self._entries.clear()
        self._used = 0
