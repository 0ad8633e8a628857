"""A mask from a table of numbers, as a spreadsheet, a program or a person writes it."""

from __future__ import annotations

import csv
import math
import re
from typing import NamedTuple

from magickcl.limits import MAX_MASK_SIDE, MAX_MASK_TAPS, check_mask_size
from magickcl.masks.mask import Mask
from magickcl.masks.strings import parse_weight

# A cell that is meant as a weight, even if it is not a valid one.
_VALUE = re.compile(
    r"[-+−(]?(?:[.,]?\d[\d.,/e+\-−]*[%)]?|nan|inf|infinity)|[-−]|#.*|n/?a|null|none|true|false", re.IGNORECASE
)
_RULE = re.compile(r"[-=_:+|─━═]+")
_GROUPED_BY_COMMAS = re.compile(r"[-+−]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")
_GROUPED_BY_POINTS = re.compile(r"[-+−]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?")
# Real rows hold a number in every cell, but titles and blank lines need room too.
_MAX_LINES = 4 * MAX_MASK_SIDE


class _Row(NamedTuple):
    line: int
    cells: list[str]


def parse_table(text: str) -> Mask:
    """The mask in `text`, without its titles, labels and padding. Refuses what has two readings."""
    lines = _numbered_lines(text)
    delimiter = _delimiter([line for _, line in lines])
    rows: list[_Row] = []
    count = 0
    for number, line in lines:
        if cells := _cells(line, delimiter):
            rows.append(_Row(number, cells))
        if (count := count + len(cells)) > 2 * MAX_MASK_TAPS:
            raise ValueError(f"the table is past the limit of {MAX_MASK_TAPS} weights")
    rows = _without_labels(*_without_titles(_without_rules(rows)))
    first = rows[0]
    check_mask_size(len(first.cells), len(rows))
    _refuse_ambiguous(rows, delimiter)
    marks = _number_marks(rows)
    weights = [_weights(row, marks) for row in rows]
    for row in rows:
        if len(row.cells) != len(first.cells):
            raise ValueError(
                f"the mask is ragged: line {row.line} has {len(row.cells)} values "
                f"and line {first.line} has {len(first.cells)} (start a line with # to leave it out)"
            )
    return Mask(weights)


def _numbered_lines(text: str) -> list[tuple[int, str]]:
    """The rows' text. In a bracketed matrix, `]` and `;` end rows too."""
    if max(map(text.count, "\n]}")) > _MAX_LINES:
        raise ValueError(f"the table is past the limit of {MAX_MASK_SIDE} rows")
    lines = list(enumerate(text.split("\n"), 1))
    if re.search(r"[\[{]\s*[-+.\d][-+.\deE/]*[\s,;\]}]", text):
        if re.search(r"\*|[\]}][) .]*[/']|[-\d] ?[\[{]", text):
            raise ValueError("arithmetic on a whole matrix is not read; write out the final weights")
        lines = [
            (number, re.split(r"[\[{]", part)[-1].strip(" \t,)"))
            for number, line in lines
            for part in re.split(r"[\]};]", line, maxsplit=_MAX_LINES)
        ]
    return [(number, line) for number, line in lines if line.strip()]


def _delimiter(lines: list[str]) -> str:
    """What separates the cells on the lines that hold numbers. A space stands for any white space."""
    numeric = [line.strip() for line in lines if not re.search(r"[^\W\deE]{4}", line)] or lines
    body = re.sub(r'"[^"\n]*"', "0", "\n".join(numeric))
    for delimiter in ";|":
        if delimiter in body:
            return delimiter
    if re.search(r",\s|\s,|,$|^,", body) or ("," in body and not re.search(r"\d[^\S\n]+[-+−]?\d", body)):
        return ","
    if re.search(r",\d+,|,[-+−]", body):  # Not decimal commas.
        return ","
    return "\t" if "\t" in body and " " not in body else " "


def _cells(line: str, delimiter: str) -> list[str]:
    if max(line.count(mark) for mark in ",;|\t") > _MAX_LINES:
        raise ValueError(f"a row is past the limit of {MAX_MASK_SIDE} values")
    if delimiter == " ":
        cells = line.split(maxsplit=_MAX_LINES)
    else:
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"this is not a table of numbers: {error}") from None
    cells = [cell.strip().strip("\"'") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _without_rules(rows: list[_Row]) -> list[_Row]:
    """Drops a table's horizontal rules. A lone `-` is a hole, unless its row underlines column names."""

    def is_rule(row: _Row, above: _Row | None) -> bool:
        cells = [cell for cell in row.cells if cell]
        if not all(map(_RULE.fullmatch, cells)):
            return False
        underlines = above and _is_text(above.cells) and len(above.cells) == len(row.cells) > 1
        return bool(underlines) or any(cell != "-" for cell in cells)

    return [row for row, above in zip(rows, [None, *rows], strict=False) if not is_rule(row, above)]


def _without_titles(rows: list[_Row]) -> tuple[list[str], list[_Row]]:
    """The last line of text above the values, if any, and the rows that hold values."""
    widths = {len(row.cells) for row in rows if not _is_text(row.cells)}
    # A line as wide as the table, with a number in it, is a row with mistakes and must not be dropped.
    kept = [
        index
        for index, (_, cells) in enumerate(rows)
        if not _is_text(cells) or (len(cells) in widths and any(map(_VALUE.fullmatch, cells)))
    ]
    if not kept:
        raise ValueError("there are no rows of numbers")
    return rows[kept[0] - 1].cells if kept[0] else [], rows[kept[0] : kept[-1] + 1]


def _is_text(cells: list[str]) -> bool:
    words = " ".join(cells).split()
    others = [word for word in words if not _VALUE.fullmatch(word)]
    if len(others) < len(words):  # A sentence may mention a number, but a row has at most one label.
        return sum(word[0].isalpha() for word in others) >= 2
    mistyped = all(re.match(r"[-+−]?\d", word) for word in words)
    placeholders = len(words) > 1 and len(set(words)) == 1
    return not (mistyped or placeholders)


def _without_labels(header: list[str], rows: list[_Row]) -> list[_Row]:
    """The rows without empty columns on the left, row names, or a data frame's numbering."""
    indent = min(next(index for index, cell in enumerate(row.cells) if cell) for row in rows)
    header, rows = header[indent:], [_Row(row.line, row.cells[indent:]) for row in rows]
    top, below = rows[0].cells, rows[1:]
    if below and not top[0] and _counts_up(top[1:]) and _counts_up([row.cells[0] for row in below]):
        header, rows = top, below
    names, width = [row.cells[0] for row in rows], len(rows[0].cells)
    named = len(set(names)) == len(names) > 1 and all(
        name[:1].isalpha() and not _VALUE.fullmatch(name) for name in names
    )
    if named or (len(header) == width and not header[0] and _counts_up(names)):
        return [_Row(row.line, row.cells[1:]) for row in rows]
    if header and width == len(rows) + 1 > 3 and _counts_up(names):
        raise ValueError("the first column could be row numbers or weights; delete it, or the text above the table")
    return rows


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(start + index) for index in range(len(cells))] for start in (0, 1))


def _refuse_ambiguous(rows: list[_Row], delimiter: str) -> None:
    line, cells = rows[0]
    count, side = len(cells), math.isqrt(len(cells))
    if len(rows) == 1 and side > 1 and side * side == count:
        raise ValueError(f"line {line} could be a square or one row; start it with '{side}x{side}:' or '{count}x1:'")
    if len(rows) == count + 1 and count > 2 and cells[0] == "0" and _counts_up(cells):
        raise ValueError(
            f"line {line} could be column numbers or weights; delete it, or start the file with '{count}x{len(rows)}:'"
        )
    if delimiter == "," and all(re.fullmatch(r"-?0,\d*[1-9]\d*", ",".join(row.cells)) for row in rows):
        raise ValueError(
            f"line {line} could be two weights or one with a decimal comma; use decimal points, "
            f"or start the file with '2x{len(rows)}:'"
        )


def _number_marks(rows: list[_Row]) -> dict[int, str | None]:
    """The translation of this table's decimal and thousands marks to plain numbers."""
    commas = [(row.line, cell) for row in rows for cell in row.cells if "," in cell]
    if not commas:
        return {}
    points = [cell for row in rows for cell in row.cells if "." in cell]
    decimal_comma = not all(_GROUPED_BY_COMMAS.fullmatch(cell) for _, cell in commas)
    decimal_point = not all(map(_GROUPED_BY_POINTS.fullmatch, points))
    if decimal_comma == decimal_point:
        line, cell = commas[0]
        raise ValueError(
            f"line {line}: the comma in {cell[:40]!r} could be a decimal mark or group thousands; "
            f"write numbers as 1234.5"
        )
    return {ord(","): ".", ord("."): None} if decimal_comma else {ord(","): None}


def _weights(row: _Row, marks: dict[int, str | None]) -> list[float]:
    weights = []
    for column, cell in enumerate(row.cells, 1):
        if not cell:
            raise ValueError(f"line {row.line}, value {column} is empty; write 0, or nan for a hole")
        try:
            weights.append(parse_weight(cell.translate(marks)))
        except ValueError as error:
            raise ValueError(f"line {row.line}, value {column}: {error}") from None
    return weights
