"""Keeps PoCL's kernel cache sound and small. PoCL aborts on a damaged file, but rebuilds a missing one."""

from __future__ import annotations

import functools
import glob
import hashlib
import os
import re
import shutil
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_DAY_SECONDS = 24 * 3600
_KEPT_DAYS = 30
_PROGRAM_NAME = re.compile(r"\w\w/\w+")


@contextmanager
def audited_build(cache: Path, key: str) -> Iterator[None]:
    """Around the build of the program that `key` stands for, deletes whatever is damaged among its files.

    PoCL names a program's folder by a hash of its own. So the first build checks the whole cache and notes
    which folders it touched; later ones check only those, and start quickly however large the cache is.
    """
    note = cache / f"folders-{hashlib.sha256(key.encode()).hexdigest()[:32]}"
    known: list[str] = []
    with suppress(OSError, ValueError):
        known = [os.path.join(cache, name) for name in note.read_text().split() if _PROGRAM_NAME.fullmatch(name)]
    if known and all(map(os.path.isdir, known)):
        for program in known:
            _audit_program(program)
        yield
        return
    audit(cache)
    start = time.time()
    yield
    touched = []
    for program in _programs(cache):
        with suppress(OSError):  # a file's time may lag the clock, by two seconds on some disks
            if os.stat(os.path.join(program, "last_accessed")).st_mtime >= start - 2:
                touched.append(os.path.relpath(program, cache))
    with suppress(OSError):
        note.write_text("\n".join(touched))


def _programs(cache: Path) -> list[str]:
    return glob.glob(os.path.join(glob.escape(str(cache)), "??", "*"))


@functools.cache
def audit(cache: Path) -> None:
    """Once in a process, delete programs that nobody has used for a month, old stray files, and damaged files."""
    for program in _programs(cache):
        _audit_program(program)
    for entry in glob.glob(os.path.join(glob.escape(str(cache)), "???*")):
        with suppress(OSError):  # other processes are at work here too
            if _age_in_days(entry) > _KEPT_DAYS:
                os.unlink(entry)


def _age_in_days(path: str) -> float:
    return (time.time() - os.stat(path).st_mtime) / _DAY_SECONDS


def _audit_program(program: str) -> None:
    if sys.platform != "linux" or sys.maxsize < 2**32:  # other systems have other file formats
        return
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
