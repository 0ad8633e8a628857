"""What the runtime has worked out about a plan, and keeps for as long as the plan lives."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from magickcl.engine.plan import Plan
from magickcl.engine.tiling import Tiling
from magickcl.lru import LRU


class Memo:
    #: See runtime/placement.py.
    seconds: float | None = None
    max_gain: float | None = None
    has_room = False
    #: See runtime/reuse.py.
    calls = 0
    small_tiling: Tiling | None = None

    def __init__(self) -> None:
        self.tilings: LRU[object, Tiling] = LRU(512)  # counted in tiles


_memos: WeakKeyDictionary[Plan, Memo] = WeakKeyDictionary()


def memo_of(plan: Plan) -> Memo:
    return _memos.get(plan) or _memos.setdefault(plan, Memo())
