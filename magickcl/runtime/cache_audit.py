"""Keeps PoCL's kernel cache sound and small. PoCL aborts on a damaged file, but rebuilds a missing one.

Beside each compiled file lies its seal: an empty file whose name ends in the checksum.
"""

from __future__ import annotations

import atexit
import functools
import glob
import hashlib
import os
import re
import shutil
import struct
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_DAY_SECONDS = 24 * 3600
_KEPT_DAYS = 30
_PROGRAM_NAME = re.compile(r"\w\w/\w+")

_used: set[str] = set()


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
        _used.update(known)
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
                _used.add(program)
    with suppress(OSError):
        note.write_text("\n".join(touched))


@atexit.register
def _seal_new_files() -> None:
    """PoCL writes a library only at its first launch. What a killed process leaves is sealed by the next."""
    for program in _used.copy():
        _audit_program(program)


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
                elif name == "program.bc" or name.endswith(".so"):
                    _audit_file(path, [os.path.join(folder, one) for one in names if one.startswith(f"{name}.crc-")])


def _audit_file(path: str, seals: list[str]) -> None:
    try:
        with open(path, "rb", buffering=0) as file:
            data = file.read()
    except OSError:
        data = b""
    seal = f"{path}.crc-{zlib.crc32(data):08x}"
    if seal in seals:
        return
    if not seals and _is_whole(path, data):
        open(seal, "wb").close()
        return
    for damaged in (path, *seals):
        os.unlink(damaged)


def _is_whole(path: str, data: bytes) -> bool:
    try:
        return _is_whole_bitcode(data) if path.endswith(".bc") else _is_whole_library(data)
    except struct.error:
        return False


def _is_whole_bitcode(data: bytes) -> bool:
    """LLVM bitcode is a magic number, then blocks that each state their length in words."""
    if not data.startswith(b"BC\xc0\xde"):
        return False
    position, blocks = 4, 0
    while position < len(data):
        header, words = struct.unpack_from("<II", data, position)
        if header & 3 != 1:
            return False
        position, blocks = position + 8 + 4 * words, blocks + 1
    return position == len(data) and blocks >= 3  # identification, module and string table


def _is_whole_library(data: bytes) -> bool:
    """An ELF library ends with its table of sections, the last entry of which is never blank."""
    magic, table, entry_size, entries = struct.unpack_from("=4s36xQ10xHH", data)
    end = table + entry_size * entries
    return magic == b"\x7fELF" and entry_size <= end <= len(data) and any(data[end - entry_size :][:8])
