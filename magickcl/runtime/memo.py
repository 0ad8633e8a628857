"""What the runtime has worked out about a plan, and keeps for as long as the plan lives."""

from __future__ import annotations

from collections.abc import Hashable

from magickcl.engine.plan import Plan
from magickcl.engine.tiling import Tiling


class Memo:
    #: See runtime/placement.py.
    seconds: float | None = None
    max_gain: float | None = None
    has_room = False
    #: See runtime/reuse.py.
    shape: Hashable = None
    #: The last few, by all that they depend on. See runtime/job.py.
    tilings: tuple[tuple[object, Tiling], ...] = ()


def memo_of(plan: Plan) -> Memo:
    memo: Memo = plan.memo or Memo()
    plan.memo = memo
    return memo
