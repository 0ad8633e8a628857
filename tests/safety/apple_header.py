"""Checks a program against an imitation of the header on Intel Macs, in which vector types are macros."""

import subprocess

from magickcl.runtime.native.toolchain import zig

_SCALARS = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float")
_OPTIONS = ("-x", "cl", "-cl-std=CL1.2", "-cl-no-stdinc", "-Xclang", "-fdeclare-opencl-builtins", "-fsyntax-only")
_BASICS = """
#define __opencl_c_named_address_space_builtins 1
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint, cl_mem_fence_flags;
typedef unsigned long ulong, size_t;
enum { CLK_LOCAL_MEM_FENCE = 1, CLK_GLOBAL_MEM_FENCE };
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define DBL_MAX __DBL_MAX__
#define INT_MAX __INT_MAX__
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffffu
"""


def _header(doubles):
    lines = [_BASICS]
    for scalar in _SCALARS + ("double",) * doubles:
        lines.append(f"#define as_{scalar}(x) __builtin_astype(x, {scalar})")
        for width in (2, 3, 4, 8, 16):
            name = f"{scalar}{width}"
            lines.append(f"typedef {scalar} __{name} __attribute__((ext_vector_type({width})));")
            lines.append(f"#define {name} __{name}\n#define as_{name}(x) __builtin_astype(x, __{name})")
    # Naming a double, or a builtin of Clang's, is then an error.
    lines += ["#define double no_doubles"] * (not doubles)
    lines += [f"#define __builtin_{name} no_builtins" for name in ("shufflevector", "convertvector")]
    return "\n".join(lines)


def complaint(code, doubles):
    """Clang's first error, or "" if there is none."""
    source = f"{_header(doubles)}\n{code.text}"
    done = subprocess.run([zig(), "clang", *_OPTIONS, *code.options, "-"], input=source, capture_output=True, text=True)
    return next((line for line in done.stderr.splitlines() if "error" in line), done.returncode or "")
