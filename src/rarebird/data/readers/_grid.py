"""Finding the table in a grid of cells, for delimited text and spreadsheets alike."""

import re
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rarebird.data.cells import MISSING_WORDS, NO_NUMBER_WORDS, Cells, is_text, key
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, count
from rarebird.findings import Finding

#: The header is looked for in this many rows.
TOP_ROWS = 60

_NUMBER = re.compile(r"[-+]?[\d.,]*\d")
_UNIT = re.compile(r"^[(\[%°]|^[^\W\d]")
_BLANKS = MISSING_WORDS | NO_NUMBER_WORDS


def _filled(row: Sequence[Any]) -> set[int]:
    return {i for i, cell in enumerate(row) if cell is not None and str(cell).strip()}


def find_header(rows: Sequence[Sequence[Any]]) -> int:
    """The first row that names the columns in use below it; what is above is a title."""
    filled = [_filled(row) for row in rows[:TOP_ROWS]]
    if not any(filled):
        raise RarebirdError("It holds no table.")
    for position, named in enumerate(filled):
        below = [cells for cells in filled[position + 1 :] if cells]
        # A column with one stray remark in it needs no name.
        used = {i for i in set().union(*below) if sum(i in b for b in below) > (len(below) > 4)}
        # Nor does the first, where pandas and R put the row names.
        unnamed = used - named - set(sorted(used)[:1] if len(named) > 1 else [])
        if named and len(unnamed) <= len(used) // 5:
            return position
    return next(position for position, named in enumerate(filled) if named)


def lines_of_units(below: Sequence[Sequence[Any]]) -> int:
    """1 if the header has a second line, with words above each column of numbers; else 0."""
    rows = [[str(cell).strip() for cell in row] for row in below[:TOP_ROWS]]
    if len(rows) < 6:
        return 0
    first, *rest = rows
    above_numbers, elsewhere = [], []
    for i in _filled(first):
        cells = [row[i] for row in rest if i < len(row) and row[i]]
        numbers = len(cells) >= 3 and all(_NUMBER.fullmatch(cell) for cell in cells)
        (above_numbers if numbers else elsewhere).append(first[i])
    words = [cell for cell in above_numbers if _UNIT.search(cell) and key(cell) not in _BLANKS]
    if not words or len(words) < len(above_numbers):
        return 0
    # One word among numbers could be a case with a stray cell, unless it is in brackets.
    return int(len(set(words)) > 1 or all(cell[0] in "([" for cell in words + elsewhere))


def from_grid(
    skipped: Sequence[Sequence[Any]], header: Sequence[Any], columns: list[Cells], **details: Any
) -> Table:
    """Make a table of the columns below a header, without empty rows or repeats of the header."""
    names = [*header, *[""] * len(columns)][: len(columns)]
    empty = _rows_where(map(_blank, columns))
    # Files that were pasted one below another bring their headers along.
    named = [(cells, name) for cells, name in zip(columns, names, strict=True) if name]
    repeats = _rows_where(
        pc.equal(cells, name).fill_null(False) if is_text(cells) else pa.repeat(False, len(cells))
        for cells, name in named
    )
    if not _UNIT.search("".join(names)) or len(named) < 2:
        repeats = None
    if masks := [mask for mask in (empty, repeats) if mask is not None]:
        columns = [cells.filter(pc.invert(reduce(pc.or_, masks))) for cells in columns]
    table = Table.of(names, columns, **details)
    lines = sum(bool(_filled(row)) for row in skipped)
    if lines := lines + (0 if repeats is None else pc.sum(repeats).as_py()):
        message = f"Skipped {count(lines, 'line')} of titles, units or repeated column names."
        table.findings.append(Finding("skipped-lines", None, message))
    return table


def _blank(cells: Cells) -> Cells:
    return pc.utf8_is_space(cells).fill_null(True) if is_text(cells) else cells.is_null()


def _rows_where(masks: Iterable[Cells]) -> Cells | None:
    """The rows that every mask holds, or None as soon as there are none."""
    rows = None
    for mask in masks:
        rows = mask if rows is None else pc.and_(rows, mask)
        if not pc.any(rows).as_py():
            return None
    return rows
