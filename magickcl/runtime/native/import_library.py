"""Writes the file that tells Windows' linker which DLL has each function.

The linker can write one too, but that takes a process for each DLL. The format is in Microsoft's "PE Format".
"""

from __future__ import annotations

import struct
from collections.abc import Mapping
from itertools import accumulate

_SIGNATURE = b"!<arch>\n"
_MACHINES = {"x86_64": 0x8664, "aarch64": 0xAA64}
_CODE_BY_NAME = 1 << 2


def import_library(homes: Mapping[str, str], architecture: str) -> bytes:
    """`homes` gives each function's DLL."""
    members = [_member("import/", _record(function, dll, architecture)) for function, dll in homes.items()]
    names = "".join(f"{function}\0__imp_{function}\0" for function in homes).encode()

    def index(first: int) -> bytes:
        """Where the member for each of `names` starts."""
        starts = [start for start in accumulate(map(len, members[:-1]), initial=first) for _ in range(2)]
        return _member("/", struct.pack(f">{1 + len(starts)}I", len(starts), *starts) + names)

    return b"".join([_SIGNATURE, index(len(_SIGNATURE) + len(index(0))), *members])


def _record(function: str, dll: str, architecture: str) -> bytes:
    names = f"{function}\0{dll}\0".encode()
    return struct.pack("<4H2I2H", 0, 0xFFFF, 0, _MACHINES[architecture], 0, len(names), 0, _CODE_BY_NAME) + names


def _member(name: str, data: bytes) -> bytes:
    header = f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n"
    return header.encode() + data + b"\n" * (len(data) % 2)
