"""ImageMagick's kernel strings: `1,2,1,2,4,2,1,2,1`, `3x2+0+1: ...`, `Gaussian:0x2`, `Sobel:>`, `A;B`."""

from __future__ import annotations

import math
import re
import reprlib

import numpy as np

from magickcl.geometry import UNSIGNED_NUMBER, numbers
from magickcl.limits import MAX_KERNELS, MAX_MASK_TAPS, MAX_MASK_TEXT
from magickcl.masks.filters import FILTERS
from magickcl.masks.mask import Mask, Masks
from magickcl.masks.patterns import PATTERNS
from magickcl.masks.rotation import expanded
from magickcl.masks.shapes import SHAPES, declared_size

_BUILDERS = FILTERS | SHAPES | PATTERNS
KERNEL_NAMES = tuple(sorted(_BUILDERS))
_SPELLINGS = {name.lower(): name for name in KERNEL_NAMES}
# ImageMagick never rotates these, so Plus:1@ does not become a cross.
_NEVER_ROTATED = {"Gaussian", "DoG", "LoG", "Laplacian", "Square", "Diamond", "Disk", "Plus", "Cross", "Peaks"}
_NEVER_ROTATED |= {"Chebyshev", "Manhattan", "Euclidean"}

_NAME = re.compile(r"(?!nan\b)([a-z]+(?:[-_][a-z]+)*)[\s:,]*", re.IGNORECASE | re.ASCII)
_WEIGHT = re.compile(rf"([+-]?{UNSIGNED_NUMBER})(?:/({UNSIGNED_NUMBER}))?")


def parse_kernels(text: str) -> Masks:
    """Every mask in a kernel string, with its lists and rotations expanded."""
    if len(text) > MAX_MASK_TEXT:
        raise ValueError(f"the kernel string is past the limit of {MAX_MASK_TEXT} characters")
    masks: Masks = ()
    for match in re.finditer(r"[^;\s'\"][^;]*", text):
        kernel = match.group().rstrip().rstrip("'\"")
        try:
            masks += _parse_kernel(kernel)
        except ValueError as error:
            raise ValueError(f"kernel {reprlib.repr(kernel)}: {error}") from None
        if len(masks) > MAX_KERNELS or sum(mask.weights.size for mask in masks) > MAX_MASK_TAPS:
            raise ValueError(f"the kernel list is past the limit of {MAX_KERNELS} kernels and {MAX_MASK_TAPS} weights")
    if not masks:
        raise ValueError("the kernel string is empty")
    return masks


def parse_weight(text: str) -> float:
    """One weight: a number, a fraction such as `1/9`, or a hole (NaN) written `nan` or `-`."""
    text = text.replace("−", "-")
    if text.lower() in ("nan", "-"):
        return math.nan
    match = _WEIGHT.fullmatch(text)
    if match is None:
        problem = "infinite" if text.lower().lstrip("+-") in ("inf", "infinity") else "not a number"
        raise ValueError(f"{reprlib.repr(text)} is {problem}")
    divisor = float(match[2] or 1)
    if divisor == 0 or not math.isfinite(weight := float(match[1]) / divisor):
        raise ValueError(f"{reprlib.repr(text)} is infinite")
    return weight


def _parse_kernel(text: str) -> Masks:
    if text.startswith("@"):
        raise ValueError("a kernel string never reads a file; load it with magickcl.masks.read_mask")
    if name := _NAME.match(text):
        return _named(name[1], text[name.end() :])
    header, colon, values = text.partition(":")
    if not colon:
        return (Mask(_weights(text, MAX_MASK_TAPS)),)
    arguments = numbers(header)
    width, height, x, y = declared_size(arguments, default=1)
    weights = _weights(values, width * height)
    if len(weights) != width * height:
        raise ValueError(f"a {width}x{height} mask needs {width * height} values, not {len(weights)}")
    return expanded(Mask(np.reshape(weights, (height, width)), x, y), arguments.flags)


def _weights(text: str, limit: int) -> list[float]:
    if re.search(r",\s*,", text):
        raise ValueError("a value is missing between two commas; write a hole as nan or -")
    words = text.replace(",", " ").split(maxsplit=limit)
    if len(words) > limit:
        raise ValueError(f"there are more values than the limit of {limit} for this mask")
    weights: list[float] = []
    try:
        for word in words:
            weights.append(parse_weight(word))
    except ValueError as error:
        raise ValueError(f"value {len(weights) + 1}: {error}") from None
    return weights


def _named(spelling: str, argument_text: str) -> Masks:
    key = re.sub("[-_]", "", spelling).lower()
    if key not in _SPELLINGS:
        from difflib import get_close_matches

        nearest = get_close_matches(key[:32], _SPELLINGS, n=1)
        hint = f" (did you mean {_SPELLINGS[nearest[0]]}?)" if nearest else ""
        raise ValueError(f"unknown name{hint}; choose from {', '.join(KERNEL_NAMES)}")
    name = _SPELLINGS[key]
    arguments = numbers(argument_text)
    masks = _BUILDERS[name](arguments)
    if len(masks) > 1:  # A list already holds its rotations.
        return masks
    if name in _NEVER_ROTATED:
        return masks * 4 if arguments.flags & set("@><") == {"<"} else masks
    return expanded(masks[0], arguments.flags)
