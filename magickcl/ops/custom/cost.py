"""A rough count of the operations in a user's code, so that heavy code is launched in short pieces."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

_TOKEN = re.compile(r"[A-Za-z_]\w*\s*\(?|0x[\da-f]+|\d+\.?\d*(?:e[-+]?\d+)?|[-+*/%?<>&|^{}();]", re.IGNORECASE)
_CALL = 20
# For a loop that names no bound that we know.
_UNKNOWN_TRIPS = 256
# Past this, launches are as small as they can be.
_HEAVIEST = 1e9


def snippet_cost(code: str, known: Mapping[str, float]) -> float:
    """For one run of `code`, which has no comments. `known` has the trips of a loop that each name bounds."""
    tokens = _tokens(code)
    total, repeats, blocks = 0.0, 1.0, [1.0]
    for token in tokens:
        if token in ("for(", "while("):
            repeats = min(_HEAVIEST, repeats * _trips(tokens, known))
        elif token == "do":
            repeats = min(_HEAVIEST, repeats * _UNKNOWN_TRIPS)
        elif token == "{":
            blocks.append(repeats)
        elif token in ("}", ";"):
            if token == "}" and len(blocks) > 1:
                blocks.pop()
            repeats = blocks[-1]
        elif token not in ("(", ")"):
            total += repeats * (_CALL if token.endswith("(") and token != "if(" else 1)
    return min(total, _HEAVIEST)


def has_open_loop(code: str, known: Mapping[str, float]) -> bool:
    """Whether a loop may run for any number of trips."""
    tokens = _tokens(code)
    return any(
        one in ("while(", "goto") or (one == "for(" and _trips(tokens, known) >= _UNKNOWN_TRIPS) for one in tokens
    )


def _tokens(code: str) -> Iterator[str]:
    return ("".join(token.split()) for token in _TOKEN.findall(code))


def _trips(tokens: Iterator[str], known: Mapping[str, float]) -> float:
    """Reads a loop's head to its closing bracket. The largest number in it is taken for the bound."""
    depth, bound = 1, 0.0
    for token in tokens:
        depth += token.endswith("(") - (token == ")")
        if not depth:
            break
        bound = max(bound, abs(known.get(token, 0.0)), _number(token))
    return bound if bound > 1 else _UNKNOWN_TRIPS


def _number(token: str) -> float:
    if token[:2].lower() == "0x":
        return min(_HEAVIEST, int(token, 16))
    return float(token) if token[0].isdigit() else 0.0
