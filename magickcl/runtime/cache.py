"""Keeps built programs and devices' verdicts on disk.

An entry is a folder named by its key. The name of the file in it starts with the file's checksum.
"""

from __future__ import annotations

import hashlib
import os
import re
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from magickcl.runtime.workers import no_fork

VARIABLE = "MAGICKCL_CACHE_DIR"
_DAY_SECONDS = 24 * 3600
_UNFINISHED = ".unfinished-"
#: By a pattern for the entry's name. Nothing else is ever deleted: the user may keep other things in the folder.
_KEPT_DAYS = {"[0-9a-f]{32}": 30, rf"\{_UNFINISHED}\w{{8}}": 1}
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
        # Stop at a writable folder that the user chose, so that it gets a copy even if a later one has the entry.
        if folder.parent == chosen_folder() and folder == next(writable_folders(), None):
            return


def writable_folders() -> Iterator[Path]:
    """Folders that only this user can write to, the best first. Each is made as it is asked for."""
    for folder, mode in _places():
        try:
            with suppress(FileExistsError):
                folder.parent.mkdir(0o700, parents=True)
            folder.mkdir(mode, exist_ok=True)
            if _is_trusted(folder) and os.access(folder, os.W_OK):
                yield folder
        except OSError:
            continue


@contextmanager
def staging_folder(folder: Path) -> Iterator[Path]:
    """A new folder for making a file to `store`. It is removed afterwards."""
    with no_fork:
        import shutil
        import tempfile

    for entry in _stale_entries(folder):
        shutil.rmtree(entry, ignore_errors=True)
    # A TemporaryDirectory would also be removed by a forked child as it exits.
    staging = Path(tempfile.mkdtemp(prefix=_UNFINISHED, dir=folder))
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def store(key: str, file: Path, ending: str) -> Path:
    """Atomically move a finished file from a `staging_folder` into the cache, replacing whatever `key` held."""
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
        with suppress(OSError), staging_folder(folder) as staging:
            (staging / "data").write_bytes(data)
            store(key, staging / "data", "")
            return


def chosen_folder() -> Path | None:
    chosen = os.environ.get(VARIABLE)
    return Path(os.path.expanduser(chosen)).absolute() if chosen else None


def _places() -> Iterator[tuple[Path, int]]:
    """Where the cache may be, and the permissions to make each folder with."""
    if parent := chosen_folder():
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
def _stale_entries(folder: Path) -> Iterator[Path]:
    """Entries unused for a month, and leftovers of killed builds. The iterator is cached, so it yields them once."""
    stale = []
    for entry in folder.iterdir():
        for name, days in _KEPT_DAYS.items():
            with suppress(OSError):  # other processes are at work here too
                if re.fullmatch(name, entry.name) and _age_in_days(entry) > days:
                    stale.append(entry)
    return iter(stale)
