"""CSV and its relatives."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from clevercsv import Detector
from pyarrow import csv as arrow_csv

from rarebird.data import limits
from rarebird.data.cells import Cells
from rarebird.data.options import ReadOptions
from rarebird.data.readers._grid import TOP_ROWS, find_header, from_grid
from rarebird.data.readers._text import read_text
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, count
from rarebird.findings import Finding

_SAMPLE = 8_000  # characters shown to the sniffer
_TOP = 8 * limits.CELL_LENGTH  # characters searched for the header


def read(path: Path, options: ReadOptions) -> Table:
    text = read_text(path, options.encoding)
    delimiter = _delimiter(text)
    lines = io.StringIO(text[:_TOP], newline="")
    top, ends = [], []
    for row in islice(_rows(lines, delimiter, strict=False), TOP_ROWS):
        limits.check_shape(0, len(row))
        top.append(row)
        ends.append(lines.tell())
    header, start, lines_above = find_header(top)
    skipped, cases = text[: ends[start - 1]], top[start:]
    # R's write.table gives its column of row numbers no cell in the header.
    if cases and all(
        len(r) == len(header) + 1 and r[0] == str(i) and r[-1]
        for i, r in enumerate(cases[:3], start=1)
    ):
        header = ["", *header]
    content = text.encode()
    del text
    body = pa.py_buffer(content).slice(len(skipped.encode()))
    # An odd quotation mark may be an inch sign, or may swallow every later row. Arrow cannot tell.
    quoted = b'"' in content
    regular = not quoted or content.count(b'"') % 2 == 0
    columns = _even_rows(body, len(header), delimiter) if regular else None
    findings: list[Finding] = []
    if columns is None:
        columns = _uneven_rows(content.decode(), start, header, delimiter, findings)
    if quoted:
        _check_swallowed(columns, delimiter)
    # Where commas part the cells, "1.234" is not a European thousand.
    implied = "point" if delimiter == "," else None
    return from_grid(
        lines_above,
        header,
        columns,
        findings=findings,
        implied_decimal=implied,
    )


def _delimiter(text: str) -> str:
    sample = text[:_SAMPLE]
    if sample.count("\n") > 1:
        sample = sample[: sample.rindex("\n")]
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"], method="consistency")
    return (dialect and dialect.delimiter) or ","


def _rows(lines: io.StringIO, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    previous = csv.field_size_limit(limits.CELL_LENGTH)
    start = 1
    try:
        for row in reader:
            yield row
            start = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            limits.check_cell(limits.CELL_LENGTH + 1, f"A cell on line {start:,}")
        raise RarebirdError(
            f"Line {start:,} has a quotation mark that is not closed at the end of its cell. "
            'Close it, and write a mark inside a quoted cell as "".'
        ) from error
    finally:
        csv.field_size_limit(previous)


def _check_swallowed(columns: list[Cells], delimiter: str) -> None:
    """Two stray quotation marks make one valid cell of all the rows between them."""
    gaps = len(columns) - 1
    for position, cells in enumerate(columns):
        # Lengths are free to look at, and rule out most columns.
        if not gaps or (pc.max(pc.binary_length(cells)).as_py() or 0) <= 2 * gaps:
            continue
        for row in pc.indices_nonzero(pc.match_substring(cells, "\n").fill_null(False)).to_pylist():
            first, *inner, last = (line.count(delimiter) for line in cells[row].as_py().split("\n"))
            fits = (first, last) == (gaps - position, position) and gaps * (1 + len(inner)) >= 4
            if fits and inner.count(gaps) >= 0.8 * len(inner):
                raise RarebirdError(
                    f"A quotation mark in row {row + 1:,}, column {position + 1}, is not closed "
                    f"until {count(1 + len(inner), 'line')} later, and takes the rows between for "
                    'one cell. Remove it, or write the cell in quotation marks with "" inside.'
                )


def _even_rows(body: pa.Buffer, width: int, delimiter: str) -> list[Cells] | None:
    """The columns, at Arrow's speed, or None if some row is not as wide as the header."""
    names = [str(i) for i in range(width)]
    try:
        table = arrow_csv.read_csv(
            body,
            # Each block makes an array for each column, so a wide file needs few, large blocks.
            arrow_csv.ReadOptions(
                column_names=names, block_size=min(max(_TOP, width << 16), 1 << 30)
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=width > 1
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    limits.check_shape(table.num_rows, width)
    return table.columns


def _uneven_rows(
    text: str, skip: int, header: list[str], delimiter: str, findings: list[Finding]
) -> list[Cells]:
    """Pad the rows that stop early; refuse one with more cells than the header has names."""
    width, rows, short = len(header), [], []
    lines = io.StringIO(text, newline="")
    for row in islice(_rows(lines, delimiter, strict=True), skip, None):
        if any(map(str.strip, row[width:])):
            line = len(text[: lines.tell()].splitlines())
            raise RarebirdError(
                f"Line {line:,} has {len(row)} cells, but the header has {width}. Put quotation "
                f"marks around a cell that holds {delimiter!r}, or name the extra column."
            )
        if row:
            rows.append(row)
            limits.check_shape(len(rows), width, limits.SHEET_CELLS)
            if any(map(str.strip, row)) and any(header[len(row) :]):
                short.append(len(rows))
    if short:
        message = (
            f"{count(len(short), 'row')} had fewer cells than the header (the first is row "
            f"{short[0]:,}). The cells at the end were read as blank."
        )
        findings.append(Finding("short-rows", None, message))
    return [
        pa.array([row[i] or None if i < len(row) else None for row in rows], pa.large_string())
        for i in range(width)
    ]
