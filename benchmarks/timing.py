"""The clock. This module imports nothing of ours, because it also runs under Pillow-SIMD."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Contender(NamedTuple):
    name: str
    run: Callable[[Any], Any]  # timed, from what `prepare` made to a result
    prepare: Callable[[], Any]
    pixels: Callable[[Any], Any]  # from a result to an array


def once(contender: Contender) -> tuple[float, Any]:
    given = contender.prepare()
    start = time.perf_counter()
    result = contender.run(given)
    return time.perf_counter() - start, result


def medians(contenders: Sequence[Contender], first: Sequence[float], patience: float) -> list[float]:
    """Median seconds of each, taking turns so that all meet the same noise.

    Each runs for about `patience` seconds and at least three times, unless its warm-up run, in `first`, took
    over ten times that. That run is then its figure.
    """
    times: list[list[float]] = [[] for _ in contenders]
    for turn in range(5):
        for contender, warm_up, own in zip(contenders, first, times, strict=True):
            if (warm_up > 10 * patience and contender is not contenders[0]) or (turn >= 3 and sum(own) > patience):
                continue
            own.append(once(contender)[0])
            while sum(own) < patience * (turn + 1) / 5 and len(own) < 40 * (turn + 1):
                own.append(once(contender)[0])
    return [statistics.median(own or [warm_up]) for own, warm_up in zip(times, first, strict=True)]


def under_pillow_simd(
    folder: str, kind: str, array: Any, parameters: bytes, patience: float
) -> tuple[float, Any] | None:
    """Runs in a process of its own, where the Pillow in `folder` comes first."""
    import pickle
    import sys

    if folder not in sys.path:
        sys.path.insert(0, folder)
    from benchmarks.peers import pillow

    image, run = pillow.load(array), getattr(pillow, kind)(array, **pickle.loads(parameters))
    if run is None:
        return None
    contender = Contender("Pillow-SIMD", run, lambda: image, pillow.unload)
    first, result = once(contender)
    return medians([contender], [first], patience)[0], pillow.unload(result)
