"""Keeps users' integer divisions from killing the process.

OpenCL gives some value for a division by zero or an overflowing one, while x86 raises SIGFPE. Clang has no option
for that, so the divisors are guarded in its intermediate code, before any of it is optimised.
"""

from __future__ import annotations

import re

# ops/custom/snippets.py names the functions that hold users' code.
_USERS_FUNCTION = re.compile(r"^define [^\n]*@kernel_\w+_scalar\(.*?^}$", re.MULTILINE | re.DOTALL)
_DIVISION = re.compile(
    r"  %([\w.]+) = ([su])(div|rem)( exact)? (i\d+|<\d+ x (i\d+)>) (<.*?>|[^,]+), (.*?)(, !.*)?$", re.MULTILINE
)


def with_guarded_divisors(code: str) -> str:
    return _USERS_FUNCTION.sub(lambda function: _DIVISION.sub(_guarded, function[0]), code)


def _guarded(found: re.Match[str]) -> str:
    """Divides by 1 instead. For the lowest number over -1, that is the result that wrapping gives."""
    name, sign, operation, _, kind, element, dividend, divisor, _ = found.groups()
    one, truth = (f"splat ({element} 1)", kind.replace(element, "i1")) if element else ("1", "i1")
    a, b, guard = (f"%guard.{name}.{part}" for part in "abc")
    lines = [f"{a} = freeze {kind} {dividend}", f"{b} = freeze {kind} {divisor}"]
    if sign == "u":
        lines.append(f"{guard} = icmp eq {kind} {b}, zeroinitializer")
    else:
        lines += [
            f"{guard}.zero = icmp eq {kind} {b}, zeroinitializer",
            f"{b}.negated = sub {kind} zeroinitializer, {b}",
            f"{a}.negated = sub {kind} zeroinitializer, {a}",
            f"{guard}.minus_one = icmp eq {kind} {b}.negated, {one}",
            f"{guard}.lowest = icmp eq {kind} {a}.negated, {a}",
            f"{guard}.overflows = and {truth} {guard}.minus_one, {guard}.lowest",
            f"{guard} = or {truth} {guard}.zero, {guard}.overflows",
        ]
    lines.append(f"{b}.safe = select {truth} {guard}, {kind} {one}, {kind} {b}")
    return "\n".join([*lines, f"%{name} = {sign}{operation} {kind} {a}, {b}.safe"])
