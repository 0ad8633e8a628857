"""Fits a GPU's work-groups to the device.

A picture does this for every schedule. One whose block or scratch depends on its group calls `fitted_group` itself.
"""

from __future__ import annotations

from magickcl.engine.stages import Schedule
from magickcl.target import Target

#: What the GPU schedule needs of a device. No group has more rows than the smallest has work-items.
MIN_GROUP, MIN_LOCAL_MEMORY = 32, 32 << 10


def fitted_group(target: Target, across: int, down: int = 1) -> tuple[int, int]:
    """Halved until the device allows it. Rows go first, so a width of up to MIN_GROUP is always kept."""
    while across * down > target.max_group:
        across, down = (across, down // 2) if down > 1 else (across // 2, 1)
    return across, down


def fitted(schedule: Schedule, target: Target) -> Schedule:
    if target.schedule == "strips":
        return schedule
    retry = schedule.retry and fitted(schedule.retry, target)
    return schedule._replace(group=fitted_group(target, *schedule.group), retry=retry)
