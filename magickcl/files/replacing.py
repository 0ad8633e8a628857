"""Puts a result in its place all at once, or not at all."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

STANDARD_STREAM = "-"


@contextmanager
def replacing(path: str, *, in_place: bool) -> Iterator[IO[bytes]]:
    """A temporary file that replaces `path` if the block succeeds. `in_place` means that `path` is the input too."""
    existing = os.stat(path) if path != STANDARD_STREAM and os.path.exists(path) else None
    if path == STANDARD_STREAM or (existing and not stat.S_ISREG(existing.st_mode)):
        # A pipe or a device can't be replaced, only written to.
        yield (buffer := io.BytesIO())
        if path == STANDARD_STREAM:
            sys.stdout.buffer.write(buffer.getbuffer())
            sys.stdout.buffer.flush()
        else:
            with open(path, "wb") as stream:
                stream.write(buffer.getbuffer())
        return
    if existing and not os.access(path, os.W_OK):
        raise PermissionError("the file is read-only")
    path = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(path), f".magickcl-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "x+b") as file:
            if existing:
                os.chmod(temporary, stat.S_IMODE(existing.st_mode))
            yield file
            if in_place:  # The only copy must survive a power cut.
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
