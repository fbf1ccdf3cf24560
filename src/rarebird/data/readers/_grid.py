"""Finding the table in a grid of cells, for delimited text and spreadsheets alike."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rarebird.arrays import Flags, Floats
from rarebird.data.cells import MISSING_WORDS, NO_NUMBER_WORDS, Cells, is_text
from rarebird.data.numbers import read_numbers
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, count
from rarebird.findings import Finding
from rarebird.spelling import key

#: The header is looked for in this many rows.
TOP_ROWS = 60

_NUMBER = re.compile(r"[-+]?[\d.,]*\d")
_UNIT = re.compile(r"^[(\[{%°]|^[^\W\d]")
_TOTAL = re.compile(r"(?i)(grand |sub)?totals?:?|(sum|summe|gesamt|mean|average):?")
_BLANKS = MISSING_WORDS | NO_NUMBER_WORDS


def _filled(row: list[str]) -> set[int]:
    return {i for i, cell in enumerate(row) if cell}


def find_header(rows: Sequence[Sequence[Any]]) -> tuple[list[str], int, int]:
    """The column names, the row at which the cases begin, and how many other lines come before."""
    grid = [[str(cell).strip() for cell in row] for row in rows[:TOP_ROWS]]
    lines = [i for i, row in enumerate(grid) if any(row)]
    if not lines:
        raise RarebirdError("It holds no table.")
    grid = [grid[i] for i in lines]
    at = next((i for i in range(len(grid)) if _is_header(grid[i], grid[i + 1 :])), 0)
    names, more = grid[at], _further_lines(grid[at + 1 :])
    if more:
        pairs = list(zip_longest(names, grid[at + 1], fillvalue=""))
        # Under a band ("Labs") across several columns, the second line has their names.
        if any(lower and not upper for upper, lower in pairs):
            names = [lower or upper for upper, lower in pairs]
    return names, lines[at + more] + 1, at + more


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """Whether a line names the columns in use below it, as a title does not."""
    named = _filled(row)
    if (
        any(cell.endswith(":") for cell in row)
        and below
        and not _has_number(below[0])
        and not _recurs(below[0], below[1:])
    ):
        return False
    if len(named) > 1 and below and _has_number(below[0]) and not _has_number(row):
        return True
    filled = Counter(i for other in below for i in _filled(other))
    # A column of stray remarks needs no name, nor does the first, where R puts the row names.
    used = {i for i, rows in filled.items() if rows > len(below) // 4}
    return len(used - named - set(sorted(used)[: len(named) > 1])) <= len(used) // 5


def _recurs(row: list[str], below: list[list[str]]) -> bool:
    """Whether a cell comes again in its column, as a category does and a heading does not."""
    return any(
        cell and cell == other for line in below for cell, other in zip(row, line, strict=False)
    )


def _has_number(row: list[str]) -> bool:
    return any(map(_NUMBER.fullmatch, row))


def _further_lines(below: list[list[str]]) -> int:
    """How many more lines the header has, such as units: words above each column of numbers."""
    if len(below) < 7:
        return 0
    numeric = set()
    for i in range(max(map(len, below))):
        cells = [row[i] for row in below[2:] if i < len(row) and row[i]]
        if len(cells) >= 3 and all(map(_NUMBER.fullmatch, cells)):
            numeric.add(i)

    def is_words(row: list[str]) -> bool:
        cells = [row[i] for i in _filled(row) & numeric]
        if not cells or not all(_UNIT.search(c) and key(c) not in _BLANKS for c in cells):
            return False
        if _recurs(row, below[2:]):
            return False
        # One word among numbers could be a case with a stray cell, unless it is in brackets.
        return len(set(cells)) > 1 or all(cell[0] in "([" for cell in row if cell)

    return len(list(takewhile(is_words, below[:2])))


def from_grid(skipped: int, header: list[str], columns: list[Cells], **details: Any) -> Table:
    """Make a table of the columns below a header, less its repeats and a last row of totals."""
    names = [*header, *[""] * len(columns)][: len(columns)]
    size = len(columns[0])
    empty = _rows_where(map(_blank, columns), size)
    # Files that were pasted one below another bring their headers along.
    named = [(cells, name) for cells, name in zip(columns, names, strict=True) if name]
    matches = (
        pc.equal(c, name).fill_null(False) if is_text(c) else pa.repeat(False, size)
        for c, name in named
    )
    extra = _rows_where(matches, size) & (len(named) > 1 and bool(_UNIT.search(named[0][1])))
    (filled,) = np.nonzero(~empty)
    if len(filled) and _is_totals(columns, int(filled[-1])):
        extra[filled[-1]] = True
    kept = ~extra & np.maximum.accumulate((~empty & ~extra)[::-1])[::-1]
    table = Table.of(
        names, columns if kept.all() else [cells.filter(kept) for cells in columns], **details
    )
    table.spacers = empty[kept] if empty[kept].any() else None
    if lines := skipped + int(extra.sum()):
        message = f"Skipped {count(lines, 'line')} of titles, units, totals or repeated names."
        table.findings.append(Finding("skipped-lines", None, message))
    return table


def _is_totals(columns: list[Cells], row: int) -> bool:
    """Whether the row says so, and is no case with "total" or "average" for a category."""
    first, *others = (cells for cells in columns if cells[row].is_valid)
    if row < 5 or not _TOTAL.fullmatch(str(first[row].as_py()).strip()):
        return False

    def numbers(cells: Cells) -> Floats:
        return read_numbers(cells[: row + 1]).likeliest()

    def sums_up(values: Floats) -> bool:
        above = values[:-1][~np.isnan(values[:-1])]
        return bool(len(above) and np.isclose(values[-1], [above.sum(), above.mean()], 5e-3).any())

    among_numbers = np.isnan(numbers(first)).mean() < 0.2
    return bool(among_numbers) or all(sums_up(numbers(cells)) for cells in others)


def _blank(cells: Cells) -> Cells:
    return pc.utf8_is_space(cells).fill_null(True) if is_text(cells) else cells.is_null()


def _rows_where(masks: Iterable[Cells], size: int) -> Flags:
    """The rows that every mask holds, looking no further once there are none."""
    rows = np.ones(size, bool)
    for mask in masks:
        rows &= mask.to_numpy(zero_copy_only=False)
        if not rows.any():
            break
    return rows
