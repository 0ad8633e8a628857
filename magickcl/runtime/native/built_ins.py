"""Prepends OpenCL's types to a program, and the built-in functions that users' code mentions.

cl_programs/native/built_in_forms.cl says how the built-ins are written.
"""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from magickcl.engine.functions import template_text

#: Starts a line of a program that lists the words of a user's code, so that the rest need not be searched.
WORDS_MARK = "// The user's words:"
#: Each may use those before it.
_FILES = ("constants", "relations", "maths", "common", "integers", "vectors", "conversions")
_REALS = ("float", "double")
_TYPES = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", *_REALS)
_WIDTHS = ("", "2", "3", "4", "8", "16")
_CASTS = "".join(f"#define as_{one}{n}(x) __builtin_astype((x), {one}{n})\n" for one in _TYPES for n in _WIDTHS)


class _Entry(NamedTuple):
    order: int
    text: str
    is_constant: bool = False


def with_built_ins(text: str) -> str:
    words = {word for rest in text.split(WORDS_MARK)[1:] for word in rest.partition("\n")[0].split()}
    return template_text("native/types.cl") + _CASTS + (_definitions(words) if words else "") + text


def c_functions() -> set[str]:
    """All of the C library that a program may call, or Clang on its behalf."""
    calls = re.findall(r"\bC(_DOUBLE)?\((\w+)", _file("maths"))
    floats = {f"{name}f" for only_double, name in calls if not only_double}
    return {"memcpy", "memmove", "memset", *floats, *(name for _, name in calls)}


def names() -> list[str]:
    """Every built-in that users' code may name, besides those in types.cl."""
    modes = [sat + rounding for sat in ("", "_sat") for rounding in ("", "_rte", "_rtz", "_rtp", "_rtn")]
    conversions = (f"convert_{one}{n}{mode}" for one in _TYPES for n in _WIDTHS for mode in modes)
    return [*_entries(), *filter(_conversion, conversions)]


def _file(name: str) -> str:
    return template_text(f"native/built_in_{name}.cl")


@cache
def _entries() -> dict[str, list[_Entry]]:
    """By the name that each defines."""
    entries: dict[str, list[_Entry]] = {}
    entry = re.compile(r"\n((#define |typedef \w+ |FUNCTION \w+ |\w+\()(\w+).*(?:\n .*)*)")
    found = ((file, *one) for file in _FILES for one in entry.findall(_file(file)))
    for order, (file, text, start, name) in enumerate(found):
        for one in (f"native_{name}", f"half_{name}") if start == "QUICK(" else (name,):
            entries.setdefault(one, []).append(_Entry(order, text, file == "constants"))
    return entries


def _conversion(name: str) -> list[_Entry]:
    parts = name.startswith("convert_") and re.fullmatch(r"convert_([a-z]+)(\d*)(_sat)?(?:_(rt[ezpn]))?", name)
    if not parts:
        return []
    to, width, saturates, rounding = parts.groups()
    if to not in _TYPES or width not in _WIDTHS or (saturates and to in _REALS):
        return []
    form, usual = ("TO_REAL", "rte") if to in _REALS else ("TO_INTEGER", "rtz")
    return [_Entry(1 << 30, f"{form}({name}, {to}, {width}, {int(bool(saturates))}, {rounding or usual})")]


def _definitions(words: set[str]) -> str:
    """The entries that `words` name, and those that they use."""
    if "##" in words:  # a macro may paste a name together
        starts = tuple(words)
        words = {name for name in names() if name.startswith(starts)}
    chosen: set[_Entry] = set()
    while words:
        new = {entry for word in words for entry in _entries().get(word) or _conversion(word)} - chosen
        chosen |= new
        words = {word for entry in new for word in re.findall(r"\w+", entry.text)}
    constants = [entry.text for entry in sorted(chosen) if entry.is_constant]
    functions = [entry.text for entry in sorted(chosen) if not entry.is_constant]
    text = "\n".join([_file("forms"), *functions]) if functions else ""
    # The program and its options may use the same names for macros of their own.
    macros = dict.fromkeys(re.findall(r"#define (\w+)", text))
    before = (f'#pragma push_macro("{name}")\n#undef {name}' for name in macros)
    return "\n".join([*constants, *before, text, *(f'#pragma pop_macro("{name}")' for name in macros), ""])
