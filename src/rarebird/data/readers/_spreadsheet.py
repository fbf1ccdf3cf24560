"""Excel and OpenDocument workbooks."""

import re
import zipfile
from datetime import date, datetime
from functools import reduce
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from rarebird.data import limits
from rarebird.data.cells import Cells
from rarebird.data.options import ReadOptions
from rarebird.data.readers._grid import TOP_ROWS, find_header, from_grid
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, listing, suggest
from rarebird.findings import Finding
from rarebird.spelling import key

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')


def read(path: Path, options: ReadOptions) -> Table:
    try:
        _check_size(path)
        with CalamineWorkbook.from_path(str(path)) as book:
            names = _candidates(book, options.sheet)
            sheets = ((name, _grid(book, name, path)) for name in names)
            grids = [(name, rows) for name, rows in sheets if rows]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise RarebirdError(
            f"It is damaged, locked with a password, or not a workbook ({error}). "
            "Open it and save it again. If it is really text, end its name in .csv."
        ) from error
    if not grids:
        raise RarebirdError("The sheet is empty.")
    # A cover page or a code book often comes first.
    name, rows = max(grids, key=lambda grid: len(grid[1]) * len(grid[1][0]))
    header, start, lines_above = find_header([list(map(_shown, row)) for row in rows[:TOP_ROWS]])
    columns = [_cells([row[i] for row in rows[start:]]) for i in range(len(header))]
    table = from_grid(lines_above, header, columns)
    if len(grids) > 1:
        others = listing(other for other, _ in grids if other != name)
        message = f"Read the largest sheet, {name!r}. --sheet chooses another: {others}."
        table.findings.append(Finding("sheet-chosen", None, message))
    return table


def _grid(book: CalamineWorkbook, name: str, path: Path) -> list[list[Any]]:
    """A sheet's rows, with a cell that is merged downwards repeated in each row that it spans."""
    merges = path.suffix.lower() != ".ods"
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    rows: list[list[Any]] = sheet.to_python()
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in (sheet.merged_cell_ranges or []) if merges and rows else []:
        spanned = rows[max(first - top, 0) : max(last - top + 1, 0)]
        if first >= top and 0 <= column - left < len(rows[0]):
            for row in spanned[1:]:
                row[column - left] = spanned[0][column - left]
    return rows


def _candidates(book: CalamineWorkbook, wanted: str | int | None) -> list[str]:
    sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
    choices = {str(n): s.name for n, s in enumerate(sheets, start=1)}
    choices |= {key(s.name): s.name for s in sheets}
    if key(str(wanted)) not in choices:
        raise RarebirdError(f"It has no sheet {wanted!r}. {suggest(wanted, book.sheet_names)}")
    return [choices[key(str(wanted))]]


def _check_size(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(sum(f.file_size for f in archive.infolist()), path.stat().st_size)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as sheet:
                    _check_span(sheet)


def _check_span(sheet: IO[bytes]) -> None:
    """The reader allocates the whole rectangle, so one far-off cell could take all memory."""
    rows = width = 0
    tail = b""
    while block := sheet.read(1 << 22):
        if found := _FILLED_CELL.findall(tail + block):
            letters, numbers = map(set, zip(*found, strict=True))
            rows = max(rows, *map(int, numbers))
            width = max(width, *(reduce(lambda n, c: n * 26 + c - 64, s, 0) for s in letters))
            limits.check_shape(rows, width, limits.SHEET_CELLS)
        tail = block[-200:]


def _shown(value: Any) -> str:
    """A cell as the spreadsheet shows it."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e18:
        return str(int(value))
    text = str(value)
    # A true number must not be mistaken for text whose point might mark thousands.
    return (
        text + "0" if isinstance(value, float) and text[-4:-3] == "." and "e" not in text else text
    )


def _cells(values: list[Any]) -> Cells:
    values = [None if value == "" else value for value in values]
    types = set(map(type, values)) - {type(None)}
    if types <= {int, float}:
        return pa.array(values, pa.float64())
    if types <= {date, datetime}:
        stamps = [v and datetime.fromisoformat(v.isoformat()) for v in values]
        return pa.array(stamps, pa.timestamp("us"))
    return pa.array([v if v is None else _shown(v) for v in values], pa.large_string())
