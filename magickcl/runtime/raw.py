"""Runs a user's own OpenCL kernel on NumPy arrays."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from magickcl.engine.source import Code
from magickcl.errors import BuildError, OutOfDeviceMemory
from magickcl.runtime.compile_log import describe_errors
from magickcl.runtime.devices import opencl_device
from magickcl.runtime.raw_arguments import InOut, Local, Out, Parameter, checked

if TYPE_CHECKING:
    import pyopencl

    from magickcl.runtime.opencl.context import OpenCLContext, Program
    from magickcl.target import Target

__all__ = ["InOut", "Local", "Out", "run_kernel"]

_MAX_WORK_ITEMS = 1 << 40
_MAX_ALONG_AN_AXIS = (1 << 32) - 1


def run_kernel(
    source: str,
    name: str,
    global_size: int | Sequence[int],
    *args: object,
    local_size: int | Sequence[int] | None = None,
) -> None:
    """Run the kernel `name` of the OpenCL C `source` on an OpenCL device, and wait for it.

    A plain array is an input. `Out(array)` and `InOut(array)` receive results, and change only if
    the call succeeds. `Local(nbytes)` is local memory. Numbers take the type that the kernel
    declares. Arrays reach the kernel in C order, and staying within them is the kernel's duty.
    """
    if not isinstance(source, str) or not isinstance(name, str):
        raise TypeError("run_kernel takes the source and the kernel's name as text")
    items = _sizes("global_size", global_size, minimum=0)
    group = None if local_size is None else _sizes("local_size", local_size, minimum=1)
    if group and (len(group) != len(items) or any(map(operator.mod, items, group))):
        raise ValueError(f"global_size {items} must be a multiple of local_size {group} along each axis")

    device = opencl_device()
    context = cast("OpenCLContext", device.open())
    program = _build(context, source.removeprefix("\ufeff"))
    with context.busy, program.lock:
        kernel = _kernel_in(program, name)
        parameters = _parameters(kernel)
        if len(args) != len(parameters):
            names = ", ".join(parameter.name for parameter in parameters)
            raise TypeError(f"{name}({names}) takes {len(parameters)} arguments, not {len(args)}")
        values = list(map(checked, parameters, args))
        outputs = {index: arg.array for index, arg in enumerate(args) if isinstance(arg, Out)}
        if not outputs:
            raise ValueError(f"{name} would have no effect: wrap the arrays it writes in Out() or InOut()")
        _check_limits(context, device.target, kernel, values, group)
        if all(items):
            _launch(context, kernel, values, list(outputs), items, group)
    for index, array in outputs.items():
        array[...] = values[index]


def _sizes(what: str, given: Any, minimum: int) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, given if np.iterable(given) else (given,)))
    except TypeError:
        raise TypeError(f"{what} must be one to three whole numbers, not {given!r}") from None
    if not 1 <= len(sizes) <= 3 or min(sizes) < minimum:
        raise ValueError(f"{what} must be one to three numbers of at least {minimum}, not {given!r}")
    if max(sizes) > _MAX_ALONG_AN_AXIS or math.prod(sizes) > _MAX_WORK_ITEMS:
        raise ValueError(f"{what} {sizes} is too large: each axis must be under 2^32, and the product 2^40")
    return sizes


def _build(context: OpenCLContext, source: str) -> Program:
    if "\0" in source:
        raise ValueError("The source holds a NUL character. Was a UTF-16 file read as UTF-8?")
    code = Code(f'#line 1 "source"\n{source}', ("-w", "-cl-kernel-arg-info"))
    try:
        return cast("Program", context.programs([code])[code])
    except BuildError as error:
        if message := describe_errors(error.log, {"source": source}, code.text):
            raise ValueError(f"The kernel does not compile:\n{message}") from None
        raise


def _kernel_in(program: Program, name: str) -> pyopencl.Kernel:
    names = str(program.cl.kernel_names)
    if not name or name not in names.split(";"):
        raise ValueError(f"The source has no kernel {name!r}. It has: {names.replace(';', ', ') or 'none'}")
    return program.kernel(name)


def _parameters(kernel: pyopencl.Kernel) -> list[Parameter]:
    import pyopencl as cl

    info, qualifier = cl.kernel_arg_info, cl.kernel_arg_address_qualifier
    spaces: dict[object, Any] = {qualifier.GLOBAL: "global", qualifier.CONSTANT: "constant"}
    spaces[qualifier.LOCAL] = "local"
    return [
        Parameter(
            str(kernel.get_arg_info(index, info.NAME)),
            str(kernel.get_arg_info(index, info.TYPE_NAME)),
            spaces.get(kernel.get_arg_info(index, info.ADDRESS_QUALIFIER), "private"),
        )
        for index in range(kernel.num_args)
    ]


def _check_limits(
    context: OpenCLContext,
    target: Target,
    kernel: pyopencl.Kernel,
    values: Sequence[object],
    group: tuple[int, ...] | None,
) -> None:
    """PoCL checks few of these itself, and crashes instead."""
    import pyopencl as cl

    local = kernel.get_work_group_info(cl.kernel_work_group_info.LOCAL_MEM_SIZE, context.cl_device)
    local += sum(value.nbytes for value in values if isinstance(value, Local))
    if local > target.local_memory:
        raise ValueError(f"The kernel needs {local} bytes of local memory; the device has {target.local_memory}")
    largest = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, context.cl_device)
    largest = min(largest, target.max_group)
    if group and math.prod(group) > largest:
        raise ValueError(f"local_size {group} is more than the {largest} work-items that the device allows")
    sizes = [value.nbytes for value in values if isinstance(value, np.ndarray)]
    if sum(sizes) > target.memory or max(sizes) > target.max_allocation:
        raise OutOfDeviceMemory(
            f"The arrays take {sum(sizes)} bytes, and a raw kernel is not tiled. The budget is "
            f"{target.memory} bytes in all and {target.max_allocation} for one array."
        )


def _launch(
    context: OpenCLContext,
    kernel: pyopencl.Kernel,
    values: Sequence[Any],
    outputs: Sequence[int],
    items: tuple[int, ...],
    group: tuple[int, ...] | None,
) -> None:
    """Run the kernel, and read the buffers numbered in `outputs` back into their `values`."""
    import pyopencl as cl

    def on_device(value: Any) -> Any:
        if isinstance(value, Local):
            return cl.LocalMemory(value.nbytes)
        if isinstance(value, bytes):
            return value
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(context.cl, flags, hostbuf=value if value.size else b"\0")  # none may be empty

    arguments = list(map(on_device, values))
    for index, argument in enumerate(arguments):
        kernel.set_arg(index, argument)
    queue = cl.CommandQueue(context.cl)
    try:
        cl.enqueue_nd_range_kernel(queue, kernel, items, group)
        for index in outputs:
            if values[index].size:
                cl.enqueue_copy(queue, values[index], arguments[index])
    finally:
        queue.finish()
