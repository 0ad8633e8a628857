"""What the planner may know about a device."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Target(NamedTuple):
    """A device's abilities as plain values, so that planning needs no device."""

    schedule: Literal["strips", "tiles"] = "tiles"  # vector strips for CPUs, local-memory tiles for GPUs
    shares_host_memory: bool = False  # kernels can work on arrays where they lie
    doubles: bool = True
    units: int = 1  # compute units; on a CPU, the threads to use
    local_memory: int = 32 << 10
    max_group: int = 256
    max_allocation: int = 256 << 20
    memory: int = 1 << 30  # the budget for one call, in bytes
    #: "avx512vbmi", "avx512" or "": what PoCL on x86-64 may be told to use beyond its own choice.
    isa: str = ""

    @property
    def works_in_place(self) -> bool:
        """Whether kernels read and write host arrays. The GPU schedule needs aligned buffers of its own."""
        return self.shares_host_memory and self.schedule == "strips"
