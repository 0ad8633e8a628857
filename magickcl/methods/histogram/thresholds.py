"""Ways to split a histogram in two. Each gives the last bin of the darker part, and the first of equally good ones.

Sums run in the order of the bins, so that a tie falls as it does in ImageMagick.
"""

from __future__ import annotations

import numpy as np

from magickcl.spec import Array


def _kapur(shares: Array) -> Array:
    """The entropy of the darker part plus that of the lighter."""
    terms = shares * np.log(shares, out=np.zeros(len(shares)), where=shares > 0)
    darker, lighter = np.cumsum([shares, terms], axis=1), np.cumsum([shares[::-1], terms[::-1]], axis=1)[:, ::-1]
    totals, sums = np.stack([darker, np.pad(lighter[:, 1:], ((0, 0), (0, 1)))], axis=1)
    divisors = np.where(totals > 0, totals, 1)
    scores: Array = (np.log(divisors) - sums / divisors).sum(axis=0)
    # Rounding decides ties, so the splits near the best are summed again in ImageMagick's order. `split_of` may take
    # the best of all, or the best that leaves neither part empty.
    best = scores.max(), scores.max(where=totals.all(axis=0), initial=0)
    close = np.flatnonzero((abs(scores[:, None] - best) < 1e-4).any(axis=1))
    scores[close] = _entropies(shares, close)
    return scores


def _entropies(shares: Array, splits: Array) -> Array:
    occupied, darker = np.flatnonzero(shares), np.cumsum(shares)[splits, None]
    is_dark = occupied <= splits[:, None]
    totals = np.where(is_dark, darker, 1 - darker)
    within = np.divide(shares[occupied], totals, out=np.ones(totals.shape), where=totals > 0)
    terms = -within * np.log(within)
    return np.asarray(np.cumsum(terms * is_dark, axis=1)[:, -1] + np.cumsum(terms * ~is_dark, axis=1)[:, -1])


def _otsu(shares: Array) -> Array:
    """The variance between the two parts."""
    darker, moments = np.cumsum(shares), np.cumsum(np.arange(len(shares)) * shares)
    spread = darker * (1 - darker)
    scores = np.divide((moments[-1] * darker - moments) ** 2, spread, out=np.zeros(len(shares)), where=spread > 0)
    return np.asarray(scores[:-1])


def _triangle(shares: Array) -> Array:
    """How far each bin lies below the line from the peak to the end of the longer tail."""
    bins, peak = np.arange(len(shares)), int(shares.argmax())
    first, last = np.flatnonzero(shares)[[0, -1]]
    end = first if peak - first >= last - peak else last
    rise, run = shares[peak], end - peak
    depth = (rise * bins + run * shares - (rise * peak + run * rise)) * -np.sign(run)
    is_on_tail = (min(peak, end) <= bins) & (bins <= max(peak, end)) & (bins != peak)
    return np.where(is_on_tail, depth.clip(0), 0)


METHODS = {"kapur": _kapur, "otsu": _otsu, "triangle": _triangle}


def split_of(counts: Array, method: str, may_be_empty: bool) -> int:
    """ImageMagick lets one part be empty, so Kapur's method blanks a picture that has two levels."""
    occupied = np.flatnonzero(counts)
    if len(occupied) < 2 - may_be_empty:
        return 0
    scores = METHODS[method](counts * (1 / counts.sum()))
    first, last = (0, len(scores)) if may_be_empty else occupied[[0, -1]]
    return int(first + scores[first:last].argmax())
