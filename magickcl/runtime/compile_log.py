"""Turns a compiler's log into a message about the user's own lines."""

from __future__ import annotations

import re
from collections.abc import Mapping

_MAX_ERRORS = 5


def _renumbered(log: str, program: str) -> str:
    """NVIDIA's compiler ignores #line, and counts from the top of the program."""
    marks = [(number, re.match(r'#line 1 "(.*)"', line)) for number, line in enumerate(program.splitlines(), 1)]
    starts = [(number, mark[1]) for number, mark in marks if mark]

    def place(found: re.Match[str]) -> str:
        start, name = max((one for one in starts if one[0] < int(found[1])), default=(0, "<kernel>"))
        return f"{name}:{int(found[1]) - start}:"

    return re.sub(r"<kernel>:(\d+):", place, log)


def describe_errors(log: str, snippets: Mapping[str, str], program: str = "") -> str | None:
    """The log's errors within `snippets`, each with its line quoted, or None if there are none.

    `snippets` maps a name to the text that followed `#line 1 "name"` in `program`.
    """
    names = "|".join(map(re.escape, snippets))
    # name:3:7: from Clang, and name(3): or "name", line 3: from other compilers.
    place = re.compile(rf'(?<![\w.-])({names})(?::|\(|", line )(\d+)(?::(\d+))?\)?(?: <[^>]*>)?:')
    errors: list[str] = []
    for entry in _renumbered(log, program).splitlines():
        match = place.search(entry)
        if not match or "error" not in entry[: match.start()] + entry[match.end() :][:14]:
            continue
        name, number = match[1], int(match[2])
        complaint = re.sub(r"^(fatal )?error: ", "", entry[match.end() :].strip())
        error = f"{name}, line {number}: {complaint}"
        lines = snippets[name].splitlines()
        if 1 <= number <= len(lines):
            error += f"\n    {lines[number - 1]}"
            if match[3]:
                error += "\n    " + re.sub(r"\S", " ", lines[number - 1][: int(match[3]) - 1]) + "^"
        if error not in errors:
            errors.append(error)
    return "\n".join(errors[:_MAX_ERRORS]) or None
