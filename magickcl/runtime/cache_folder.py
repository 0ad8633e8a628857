"""Finds a folder for compiled kernels and verdicts."""

from __future__ import annotations

import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_LEAST_FREE_BYTES = 16 << 20  # PoCL aborts when a write fails


@cache
def cache_folder() -> Path | None:
    """The first folder in which code can be written and run, or None if there is none."""
    for folder in _chosen_by_user():
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _can_hold_code(folder):
                return folder.absolute()
    if sys.platform == "win32":
        return None
    for shared in filter(None, (os.environ.get("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm")):
        with suppress(OSError):
            if _can_hold_code(Path(shared)):
                return _private_folder(Path(shared).absolute())
    return None


def _chosen_by_user() -> Iterator[Path]:
    for variable in ("POCL_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA"):
        if parent := os.environ.get(variable):
            yield Path(parent, "magickcl")
    home = os.path.expanduser("~")
    if os.path.isdir(home):
        yield Path(home, ".cache", "magickcl")


def _can_hold_code(folder: Path) -> bool:
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        return False
    if sys.platform != "linux":
        return True
    return has_room(folder) and not os.statvfs(folder).f_flag & os.ST_NOEXEC


def has_room(folder: Path) -> bool:
    """Whether a build's files can be written now. A folder that has been deleted will be made again."""
    if sys.platform != "linux" or not folder.exists():
        return True
    import resource

    disk, largest_file = os.statvfs(folder), resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    full = disk.f_blocks and disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES
    return not (full or 0 <= largest_file < _LEAST_FREE_BYTES)


def _private_folder(shared: Path) -> Path:
    """The cache is loaded as code, so a folder that anyone else could have filled is never used."""
    folder = shared / f"magickcl-{os.geteuid()}"
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    status = folder.lstat()
    if status.st_mode & ~stat.S_ISGID == stat.S_IFDIR | 0o700 and status.st_uid == os.geteuid():
        return folder
    return Path(tempfile.mkdtemp(prefix=f"{folder.name}-", dir=shared))
