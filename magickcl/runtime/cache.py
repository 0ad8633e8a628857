"""Keeps built programs and devices' verdicts on disk.

An entry is a folder named by its key. The name of the file in it starts with the file's checksum.
"""

from __future__ import annotations

import hashlib
import os
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

VARIABLE = "MAGICKCL_CACHE_DIR"
_DAY_SECONDS = 24 * 3600
_KEPT_DAYS = 30
_OTHERS_WRITE = stat.S_IWGRP | stat.S_IWOTH
_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")


def key_of(*facts: object) -> str:
    return hashlib.sha256("\0".join(map(str, facts)).encode("utf-8", "surrogatepass")).hexdigest()[:32]


def find(key: str) -> Iterator[Path]:
    """The intact files that are stored under `key`. Their folders need not be writable."""
    for folder, _ in _places():
        files = []
        with suppress(OSError):
            if _is_trusted(folder):
                files = list((folder / key).iterdir())
        for file in files:
            if _is_intact(file):
                with suppress(OSError):
                    if _age_in_days(file.parent) > 1:
                        os.utime(file.parent)
                yield file


def writable_folders() -> Iterator[Path]:
    """Folders that only this user can write to, the best first. Each is made as it is asked for."""
    for folder, mode in _places():
        try:
            with suppress(FileExistsError):
                folder.parent.mkdir(0o700, parents=True)
            folder.mkdir(mode, exist_ok=True)
            if not _is_trusted(folder):
                folder = _stand_in(folder)
        except OSError:
            continue
        if os.access(folder, os.W_OK):
            yield folder


@contextmanager
def workshop(folder: Path) -> Iterator[Path]:
    """A new folder for making a file to `store`. It is removed afterwards."""
    import shutil
    import tempfile

    _prune(folder)
    # A TemporaryDirectory would also be removed by a forked child as it exits.
    room = Path(tempfile.mkdtemp(prefix="build-", dir=folder))
    try:
        yield room
    finally:
        shutil.rmtree(room, ignore_errors=True)


def store(key: str, file: Path, ending: str) -> Path:
    """Move a finished file from a workshop into the cache, in one step, in place of whatever `key` held."""
    entry = file.parents[1] / key
    entry.mkdir(0o755, exist_ok=True)
    file.chmod(0o755)  # who may read it is up to the cache's own folder
    stored = entry / f"{_checksum(file)}{ending}"
    if not _is_intact(stored):  # another process may have been quicker, and Windows can't replace a loaded library
        os.replace(file, stored)
    for older in set(entry.iterdir()) - {stored}:
        with suppress(OSError):
            older.unlink()
    return stored


def read(key: str) -> bytes | None:
    for file in find(key):
        with suppress(OSError):
            return file.read_bytes()
    return None


def write(key: str, data: bytes) -> None:
    """Store `data`, if that can be done anywhere."""
    for folder in writable_folders():
        with suppress(OSError), workshop(folder) as room:
            (room / "data").write_bytes(data)
            store(key, room / "data", "")
            return


def _places() -> Iterator[tuple[Path, int]]:
    """Where the cache may be, and the permissions to make each folder with."""
    if chosen := os.environ.get(VARIABLE):
        parent = Path(chosen).absolute()
        # The user's own folder decides who may read, so that one user can fill it for another.
        yield (_own_folder(parent), 0o700) if _is_shared(parent) else (parent / "magickcl", 0o755)
    for variable in ("XDG_CACHE_HOME", "LOCALAPPDATA"):
        if chosen := os.environ.get(variable):
            yield Path(chosen, "magickcl").absolute(), 0o700
    if os.path.isdir(home := os.path.expanduser("~")):
        yield Path(home, ".cache", "magickcl").absolute(), 0o700
    for shared in (
        (os.environ.get("TEMP"),) if sys.platform == "win32" else (os.environ.get("TMPDIR"), *_SHARED_FOLDERS)
    ):
        if shared and os.path.isdir(shared):
            yield _own_folder(Path(shared).absolute()), 0o700


def _own_folder(shared: Path) -> Path:
    return shared / ("magickcl" if sys.platform == "win32" else f"magickcl-{os.geteuid()}")


def _is_shared(folder: Path) -> bool:
    return os.path.isdir(folder) and bool(folder.stat().st_mode & _OTHERS_WRITE)


def _is_trusted(folder: Path) -> bool:
    """The cache is loaded as code, so a folder that another user could have filled is never used."""
    if sys.platform == "win32":  # where a profile's folders are private already
        return True
    owners, status = (0, os.geteuid()), folder.stat()
    return folder.lstat().st_uid in owners and status.st_uid in owners and not status.st_mode & _OTHERS_WRITE


@cache
def _stand_in(folder: Path) -> Path:
    """A private folder for this process alone, where someone else has taken the usual name."""
    import tempfile

    return Path(tempfile.mkdtemp(prefix=f"{folder.name}-", dir=folder.parent))


def _checksum(file: Path) -> str:
    return f"{zlib.crc32(file.read_bytes()):08x}"


def _is_intact(file: Path) -> bool:
    try:
        return file.name.startswith(_checksum(file))
    except OSError:
        return False


def _age_in_days(path: Path) -> float:
    return (time.time() - path.lstat().st_mtime) / _DAY_SECONDS


@cache
def _prune(folder: Path) -> None:
    """Once in a process, delete entries that nobody has used for a month, and what killed builds left."""
    import shutil

    for entry in folder.iterdir():
        with suppress(OSError):  # other processes are at work here too
            if _age_in_days(entry) > (1 if entry.name.startswith("build-") else _KEPT_DAYS):
                shutil.rmtree(entry)
