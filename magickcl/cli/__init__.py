"""The `magickcl` command."""

from __future__ import annotations

import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default this process's. The result is the exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words == ["doctor"]:
        from magickcl.cli.doctor import doctor

        return doctor()
    print("usage: magickcl doctor", file=sys.stderr)
    return 2
