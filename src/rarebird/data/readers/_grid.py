"""Finding the table in a grid of cells, for delimited text and spreadsheets alike."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rarebird.data.cells import Cells, is_text
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, count
from rarebird.findings import Finding

#: The header is looked for in this many rows.
TOP_ROWS = 60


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


def from_grid(
    above: Sequence[Sequence[Any]], header: Sequence[Any], columns: list[Cells], **details: Any
) -> Table:
    """Make a table of the columns below a header, without their empty rows."""
    empty = _empty_rows(columns)
    if empty is not None:
        columns = [cells.filter(pc.invert(empty)) for cells in columns]
    names = [*header, *[None] * len(columns)][: len(columns)]
    table = Table.of(names, columns, **details)
    if titles := sum(bool(_filled(row)) for row in above):
        message = f"Skipped {count(titles, 'line')} above the header."
        table.findings.append(Finding("skipped-lines", None, message))
    return table


def _empty_rows(columns: list[Cells]) -> Cells | None:
    def blank(cells: Cells) -> Cells:
        if not is_text(cells):
            return cells.is_null()
        return pc.utf8_is_space(cells).fill_null(True)

    def narrow(empty: Cells | None, cells: Cells) -> Cells | None:
        both = None if empty is None else pc.and_(empty, blank(cells))
        return both if both is not None and pc.any(both).as_py() else None

    return reduce(narrow, columns, pa.repeat(True, len(columns[0])))
