"""Puts OpenCL's types and built-in functions in front of a program."""

from __future__ import annotations

from magickcl.engine.calls import template_text

_TYPES = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double")
_CASTS = "".join(
    f"#define as_{name}{width}(x) __builtin_astype((x), {name}{width})\n"
    for name in _TYPES
    for width in ("", 2, 3, 4, 8, 16)
)


def with_built_ins(text: str) -> str:
    return template_text("native/types.cl") + _CASTS + text


def c_functions() -> set[str]:
    """All of the C library that a program may call, or Clang on its behalf."""
    return {"memcpy", "memmove", "memset", "floor", "floorf", "sin", "sinf", "cos", "cosf", "atan2", "atan2f"}
