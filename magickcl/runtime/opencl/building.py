"""Builds programs with a driver's compiler, and keeps the binaries of drivers that don't keep their own."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import pyopencl
from pyopencl.characterize import has_src_build_cache

from magickcl.engine.source import Code
from magickcl.runtime import cache
from magickcl.runtime.opencl.loader import compiler_settings
from magickcl.runtime.opencl.survey import is_intels_cpu, is_oclgrind, signature_of

# Intel's vectoriser never finishes some of our kernels, and leaves alone those that say they use vectors.
# Unlike CL_CONFIG_USE_VECTORIZER, this doesn't slow other kernels or depend on who started the runtime.
_ALREADY_VECTORISED = "#define kernel __kernel __attribute__((vec_type_hint(float16)))\n"
# Oclgrind lacks the intrinsics for inlined `restrict` pointers, and some that an optimiser adds.
# Unoptimised and not inlined, a program also keeps every access that its source makes, private arrays included.
_PLAIN = "#define restrict\n#define always_inline noinline\n"


def build(context: pyopencl.Context, device: pyopencl.Device, code: Code) -> pyopencl.Program:
    # Only run_kernel asks for arguments' names, which a binary need not hold. Its source is built as it is.
    if "-cl-kernel-arg-info" in code.options:
        return _from_source(context, code)
    if is_oclgrind(device):
        return _from_source(context, Code(_PLAIN + code.text, (*code.options, "-cl-opt-disable")))
    if is_intels_cpu(device):
        code = code._replace(text=_ALREADY_VECTORISED + code.text)
    if has_src_build_cache(device):
        return _from_source(context, code)
    key = cache.key_of("binary", *signature_of(device), *compiler_settings(), code.text, *code.options)
    if binary := cache.read(key):
        with suppress(pyopencl.Error):
            program = pyopencl.Program(context, [device], [binary])
            program.build(list(code.options))
            return program
    program = _from_source(context, code)
    with suppress(pyopencl.Error):
        cache.write(key, program.binaries[0])
    return program


def _from_source(context: pyopencl.Context, code: Code) -> pyopencl.Program:
    no_cache: Any = False
    program = pyopencl.Program(context, code.text)
    program.build(list(code.options), cache_dir=no_cache)
    return program
