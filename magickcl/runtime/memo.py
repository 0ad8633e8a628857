"""What the runtime has worked out about a plan, and keeps for as long as the plan lives."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from magickcl.engine.arguments import Packed
from magickcl.engine.plan import Plan
from magickcl.engine.stages import Stage
from magickcl.engine.tiling import Tiling


class Ready(NamedTuple):
    """What running a plan as one tile needs at each call."""

    shape: Hashable
    arguments: Sequence[Packed]  # empty if they depend on the pixels
    to_borrow: list[Stage]  # the inputs, and the result, that are worth using where they lie


class Memo:
    #: See runtime/placement.py.
    seconds: float | None = None
    max_gain: float | None = None
    has_room = False
    #: See runtime/reuse.py.
    ready: Ready | None = None
    #: The last few, by all that they depend on. See runtime/job.py.
    tilings: tuple[tuple[object, Tiling], ...] = ()


def memo_of(plan: Plan) -> Memo:
    memo: Memo = plan.memo or Memo()
    plan.memo = memo
    return memo
