"""Remembers what `use` chose: for the process after a plain call, for one thread in a `with` block.

`use(x)` can't know whether a block is about to be entered. So it records a provisional default, a claim, which
`__enter__` withdraws. Other threads wait until it is clear which of the two the call was.
"""

from __future__ import annotations

import time
import weakref
from contextlib import suppress
from contextvars import ContextVar, Token
from threading import get_ident
from typing import Any, Generic, TypeVar

T = TypeVar("T")

# A result that is kept this long without being entered came from a plain call.
_ENTRY_SECONDS = 0.25


class _Claim:
    def __init__(self, choice: Choice[Any]) -> None:
        self.device = choice.device
        self.choice = weakref.ref(choice)
        self.thread = get_ident()
        self.deadline = time.monotonic() + _ENTRY_SECONDS
        self.withdrawn = False

    def drop(self) -> None:
        with suppress(ValueError):
            _claims.remove(self)


_claims: list[_Claim] = []
_block: ContextVar[Choice[Any] | None] = ContextVar("magickcl_device", default=None)


class Choice(Generic[T]):
    """The result of `use`. Entering it limits the choice to the block."""

    def __init__(self, device: T) -> None:
        self.device = device
        self._tokens: dict[int, list[Token[Choice[Any] | None]]] = {}
        self._claim = _Claim(self)
        _forget_superseded()
        _claims.append(self._claim)

    def __enter__(self) -> T:
        self._claim.withdrawn = True
        self._claim.drop()
        self._tokens.setdefault(get_ident(), []).append(_block.set(self))
        return self.device

    def __exit__(self, *error: object) -> None:
        _block.reset(self._tokens[get_ident()].pop())


def chosen() -> Any:
    """The device that `use` chose for the calling thread, if any."""
    if block := _block.get():
        return block.device
    while latest := _claims[-1:]:
        claim = latest[0]
        settled = claim.choice() is None or claim.thread == get_ident() or time.monotonic() > claim.deadline
        if settled and not claim.withdrawn:
            return claim.device
        time.sleep(0.0002)
        if claim.withdrawn:
            claim.drop()
    return None


def _forget_superseded() -> None:
    superseded = False
    for claim in _claims[::-1]:
        if superseded:
            claim.drop()
        elif claim.choice() is None and not claim.withdrawn:
            superseded = True
