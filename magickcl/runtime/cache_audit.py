"""Removes damaged files from PoCL's kernel cache. PoCL aborts on them, but rebuilds missing ones."""

from __future__ import annotations

import os
import struct
import sys
from contextlib import suppress
from pathlib import Path


def remove_damaged(cache: Path) -> None:
    """Delete each compiled file in `cache` that is cut short or is not what its name says."""
    if sys.platform != "linux" or sys.maxsize < 2**32:  # other systems have other file formats
        return
    # Finished programs lie in two-letter folders. Anything else is another process's work in progress.
    for group in cache.glob("??"):
        for folder, _, names in os.walk(group):
            for name in names:
                path = os.path.join(folder, name)
                if (name == "program.bc" or name.endswith(".so")) and not _is_whole(path):
                    with suppress(OSError):
                        os.unlink(path)


def _is_whole(path: str) -> bool:
    try:
        with open(path, "rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            check = _is_whole_bitcode if path.endswith(".bc") else _is_whole_library
            return check(file.fileno(), size)
    except (OSError, struct.error):
        return False


def _is_whole_bitcode(file: int, size: int) -> bool:
    """LLVM bitcode is a magic number, then blocks that each state their length in words."""
    if os.pread(file, 4, 0) != b"BC\xc0\xde":
        return False
    position, blocks = 4, 0
    while position < size:
        header, words = struct.unpack("<II", os.pread(file, 8, position))
        if header & 3 != 1:
            return False
        position, blocks = position + 8 + 4 * words, blocks + 1
    return position == size and blocks >= 3  # identification, module and string table


def _is_whole_library(file: int, size: int) -> bool:
    """An ELF library ends with its table of sections, the last entry of which is never blank."""
    magic, table, entry_size, entries = struct.unpack("=4s36xQ10xHH", os.pread(file, 62, 0))
    end = table + entry_size * entries
    return magic == b"\x7fELF" and entry_size <= end <= size and any(os.pread(file, 8, end - entry_size))
