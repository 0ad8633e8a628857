"""Describes and ranks a device from what its driver says about it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from magickcl.engine.groups import MIN_GROUP, MIN_LOCAL_MEMORY
from magickcl.runtime.description import Description, Kind
from magickcl.runtime.native.processor import chosen_instruction_set
from magickcl.runtime.settings import thread_limit
from magickcl.target import Target

if TYPE_CHECKING:
    import pyopencl as cl

# Drivers layered on another API. The vendor's own driver is faster, and reports the GPU's real properties.
_LAYERS = re.compile(r"OpenCLOn12|clvk")
_SOFTWARE_RENDERERS = re.compile(r"Microsoft Basic Render|llvmpipe|SwiftShader")
# Lanes in a compute unit, which OpenCL does not report. Intel's and mobile GPUs have far fewer.
_UNIT_LANES = {"NVIDIA": 128, "Apple": 128, "AMD": 64, "Advanced Micro": 64}


class Candidate(NamedTuple):
    """A device that a driver lists. It may yet fail its trial."""

    device: Description
    handle: cl.Device
    rank: tuple[int, ...]  # lower is better
    signature: tuple[str, ...]
    unmet_limit: str  # which of its reported limits is too low for our kernels, if any


def signature_of(handle: cl.Device) -> tuple[str, ...]:
    """The same in every process, until the driver changes."""
    return handle.platform.name, handle.platform.version, handle.name, handle.driver_version


def is_intels_cpu(handle: cl.Device) -> bool:
    return kind_of(handle) == "cpu" and handle.platform.name.startswith("Intel")


def is_pocls_cpu(handle: cl.Device) -> bool:
    return kind_of(handle) == "cpu" and bool(_pocl_version(handle))


def is_oclgrind(handle: cl.Device) -> bool:
    return handle.platform.name == "Oclgrind"


def kind_of(handle: cl.Device) -> Kind:
    import pyopencl as cl

    # A simulator claims to be every type at once.
    kinds: dict[int, Kind] = {cl.device_type.GPU: "gpu", cl.device_type.CPU: "cpu"}
    kind = kinds.get(handle.type & ~cl.device_type.DEFAULT, "other")
    return "cpu" if kind == "gpu" and _SOFTWARE_RENDERERS.search(handle.name) else kind


def describe(handle: cl.Device) -> Candidate:
    kind, pocl = kind_of(handle), _pocl_version(handle)
    if pocl:
        runtime = f"PoCL {pocl[0]}.{pocl[1]}"
    else:
        vendor, version = handle.platform.name.strip(), handle.driver_version.strip()
        runtime = version if version.startswith(vendor) else f"{vendor} {version}"

    # Other compilers crash on the CPU schedule's wide vectors and Clang's extensions.
    strips = is_pocls_cpu(handle) or is_intels_cpu(handle)
    if kind == "gpu":
        layered = bool(_LAYERS.search(handle.platform.name))
        rank: tuple[int, ...] = (0, layered, bool(handle.host_unified_memory), bool(pocl), -handle.global_mem_size)
    elif kind == "cpu":
        rank = (1, -pocl[0], -pocl[1]) if pocl else (2, not strips)
    else:
        rank = (3,)

    across, down, *_ = handle.max_work_item_sizes
    target = Target(
        schedule="strips" if strips else "tiles",
        shares_host_memory=strips,
        doubles="cl_khr_fp64" in handle.extensions.split(),
        units=min(handle.max_compute_units, thread_limit()) if strips else handle.max_compute_units,
        unit_lanes=next((count for maker, count in _UNIT_LANES.items() if maker in handle.vendor), 8),
        local_memory=handle.local_mem_size,
        max_group=min(handle.max_work_group_size, across),
        max_allocation=handle.max_mem_alloc_size,
        memory=handle.global_mem_size // 2,
        isa=chosen_instruction_set() if strips and pocl else "",
    )
    unmet_limit = "" if strips else _unmet_limit(target, down)
    device = Description(handle.name.strip(), kind, runtime, target)
    return Candidate(device, handle, rank, signature_of(handle), unmet_limit)


def _pocl_version(handle: cl.Device) -> tuple[int, ...]:
    found = re.search(r"pocl (\d+)\.(\d+)", handle.platform.version, re.IGNORECASE)
    return tuple(map(int, found.groups())) if found else ()


def _unmet_limit(target: Target, down: int) -> str:
    if (side := min(target.max_group, down)) < MIN_GROUP:
        return f"a side of its work-groups is at most {side}, and our kernels need {MIN_GROUP}"
    if target.local_memory < MIN_LOCAL_MEMORY:
        return f"it has {target.local_memory} bytes of local memory, and our kernels need {MIN_LOCAL_MEMORY}"
    return ""
