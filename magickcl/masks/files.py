"""Masks from files: a table of numbers as people save or type it, or ImageMagick's kernel text."""

from __future__ import annotations

import os
import re

from magickcl.limits import MAX_MASK_TEXT
from magickcl.masks.convert import only
from magickcl.masks.mask import Mask, Masks
from magickcl.masks.strings import parse_kernels
from magickcl.masks.tables import parse_table

# Spreadsheet errors such as #N/A and #DIV/0! stand for values, so they start no comment.
_COMMENT = re.compile(r"(?:#(?!N/A|[A-Z/0]+[!?]|##+[,;\t])|//).*")
# A kernel that opens with its size, unlike a title such as "3x3: sharpen".
_SIZED = re.compile(r"(?:\A|;)\s*['\"]?[0-9][0-9xX+@<> ]{0,40}:(?!\s*[a-zA-Z]{4})")
# A line of a table starts with a number, or has a label and then numbers or a bracket.
_ROW = re.compile(r"\W*(?:\d|nan\b)|[^:,;\t ]*(?:[,;\t ] *[-+\d.]+){3}|.*[\[{]", re.IGNORECASE)


def read_masks(path: str | os.PathLike[str]) -> Masks:
    """Every mask in a UTF-8 file, which may hold a list of kernels."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(MAX_MASK_TEXT + 1)
        return _parse_file(text)
    except UnicodeDecodeError:
        raise ValueError(f"{os.fspath(path)}: this is not UTF-8 text; save it as UTF-8 text or CSV") from None
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None


def read_mask(path: str | os.PathLike[str]) -> Mask:
    """The mask in a UTF-8 text or CSV file: rows of numbers, or an ImageMagick kernel string."""
    return only(read_masks(path))


def _parse_file(text: str) -> Masks:
    if len(text) > MAX_MASK_TEXT:
        raise ValueError(f"the file is past the limit of {MAX_MASK_TEXT} characters")
    text = _COMMENT.sub("", text).rstrip("\x1a")
    named = text.lstrip()[:1].isalpha() and not any(_ROW.match(line[0]) for line in re.finditer(".+", text))
    return parse_kernels(text) if named or _SIZED.search(text) else (parse_table(text),)
