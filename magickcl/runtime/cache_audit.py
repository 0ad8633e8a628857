"""Keeps PoCL's kernel cache sound and small. PoCL aborts on a damaged file, but rebuilds a missing one."""

from __future__ import annotations

import os
import shutil
import struct
import sys
import time
from contextlib import suppress
from pathlib import Path

_DAY_SECONDS = 24 * 3600
_KEPT_DAYS = 30


def audit(cache: Path) -> None:
    """Delete programs that nobody has used for a month, stray temporary files, and damaged files."""
    if sys.platform != "linux" or sys.maxsize < 2**32:  # other systems have other file formats
        return
    with suppress(OSError):
        for name in os.listdir(cache):
            entry = os.path.join(cache, name)
            with suppress(OSError):  # other processes are at work here too
                if len(name) == 2:
                    for program in os.listdir(entry):
                        _audit_program(os.path.join(entry, program))
                elif _age_in_days(entry) > 1:
                    os.unlink(entry)


def _age_in_days(path: str) -> float:
    return (time.time() - os.stat(path).st_mtime) / _DAY_SECONDS


def _audit_program(program: str) -> None:
    for folder, _, names in os.walk(program):
        for name in names:
            path = os.path.join(folder, name)
            with suppress(OSError):
                if name == "last_accessed" and _age_in_days(path) > _KEPT_DAYS:
                    shutil.rmtree(program)
                elif (name == "program.bc" or name.endswith(".so")) and not _is_whole(path):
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
