"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from clevercsv import Detector
from pyarrow import csv as arrow_csv

from rarebird.arrays import Array
from rarebird.data import limits
from rarebird.data.cells import Cells, blank_out, is_text
from rarebird.data.numbers import plainly_numbers
from rarebird.data.options import ReadOptions
from rarebird.data.readers._grid import TOP_ROWS, find_header, from_grid
from rarebird.data.readers._text import LARGE, read_utf8
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, count
from rarebird.findings import Finding
from rarebird.spelling import key

_SAMPLE = 8_000  # characters shown to the sniffer
_TOP = 8 * limits.CELL_LENGTH  # bytes searched for the header
_PROGRAM_BLANKS = {"NA", "NULL", "NaN", "nan", "?", ".", "\\N"}  # of R, SQL, NumPy, WEKA and SAS
_NO_DELIMITER = "\x1f"
_PROBES = 200  # places in a large file that show which columns are plain numbers


def read(path: Path, options: ReadOptions) -> Table:
    content = read_utf8(path, options.encoding)
    beginning = str(content[:_TOP].data, "utf-8", "ignore")
    delimiter = _NO_DELIMITER if _one_column(beginning, options) else _delimiter(beginning)
    lines = _Lines(beginning)
    top, ends = [], []
    for row in islice(_rows(lines, delimiter, strict=False), TOP_ROWS):
        limits.check_shape(0, len(row))
        top.append(row)
        ends.append(lines.at)
    header, start, lines_above = find_header(top)
    # R's write.table gives its column of row numbers no cell in the header.
    numbered = [
        len(r) == len(header) + 1 and r[0] == str(i) and r[-1]
        for i, r in enumerate(top[start : start + 3], start=1)
    ]
    header = ["", *header] if numbered and all(numbered) else header

    body = content[len(beginning[: ends[start - 1]].encode()) :]
    quotes = sum(
        np.count_nonzero(part == ord('"')) for part in np.array_split(body, 1 + (len(body) >> 19))
    )
    columns = None
    # An odd quotation mark may be an inch sign, or may swallow every later row. Arrow cannot tell.
    if quotes % 2 == 0:
        read_as = partial(_even_rows, body, len(header), delimiter, quoted=bool(quotes))
        if len(body) > LARGE and options.decimal != "comma":
            numbers, blanks = _plain_numbers(body, header, delimiter, options)
            columns = read_as(numbers, blanks) if numbers else None
        # As text, also where a stray cell lay between the probes.
        columns = columns or read_as(set(), set())
    findings: list[Finding] = []
    if columns is None:
        columns = _uneven_rows(str(content.data, "utf-8"), start, header, delimiter, findings)
    if quotes:
        _check_swallowed(columns, delimiter)
    # Where commas part the cells, "1.234" is not a European thousand.
    implied = "point" if delimiter == "," else None
    return from_grid(lines_above, header, columns, findings=findings, implied_decimal=implied)


class _Lines:
    """A text's lines, one at a time and without copying the rest."""

    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    def __iter__(self) -> Iterator[str]:
        for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", self.text):
            self.at = line.end()
            yield line[0]


def _plain_numbers(
    body: Array, header: list[str], delimiter: str, options: ReadOptions
) -> tuple[set[int], set[str]]:
    """The columns that Arrow may turn straight into numbers, and the file's words for a blank."""
    reach = max(1024, 64 * len(header))
    rows = []
    for at in np.linspace(0, len(body) - reach, min(_PROBES, len(body) // reach)).astype(int):
        whole = str(body[at : at + reach].data, "utf-8", "ignore").splitlines()[1:-1]
        rows += [row for row in csv.reader(whole, delimiter=delimiter) if len(row) == len(header)]
    as_typed = options.as_typed()
    blanks = _PROGRAM_BLANKS.intersection(cell for row in rows for cell in row)
    # Elsewhere than in a comma-separated file, whole numbers may be followed by a "1.234".
    plain = np.flatnonzero(plainly_numbers(rows, blanks, whole=delimiter == ",")) if rows else ()
    return {int(i) for i in plain if not as_typed(header[i])}, blanks


def _one_column(text: str, options: ReadOptions) -> bool:
    """Whether the first line is only a wanted column's name. Commas below are then text."""
    first, *rest = [key(line).strip('"') for line in text[:_SAMPLE].splitlines()[:TOP_ROWS]] or [""]
    if (
        not first
        or set(first) & set(",;|")
        or not options.as_typed()(first)
        or "\t" in text[:_SAMPLE]
    ):
        return False
    # Otherwise it is a title, above a header that names the column again.
    return not any(first in map(str.strip, re.split('[,;|"]', line)) for line in rest)


def _delimiter(text: str) -> str:
    sample = text[:_SAMPLE]
    if sample.count("\n") > 1:
        sample = sample[: sample.rindex("\n")]
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"], method="consistency")
    return (dialect and dialect.delimiter) or ","


def _rows(lines: _Lines, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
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
        if (
            not gaps
            or not is_text(cells)
            or (pc.max(pc.binary_length(cells)).as_py() or 0) <= 2 * gaps
        ):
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


def _even_rows(
    body: Array, width: int, delimiter: str, numbers: set[int], blanks: set[str], *, quoted: bool
) -> list[Cells] | None:
    """The columns, at Arrow's speed, or None if some row does not fit them."""
    names = [str(i) for i in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(body),
            # Each block makes an array for each column, so a wide file needs few, large blocks.
            arrow_csv.ReadOptions(
                column_names=names, block_size=min(max(_TOP, width << 16), 1 << 30)
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=quoted, ignore_empty_lines=width > 1
            ),
            arrow_csv.ConvertOptions(
                column_types={
                    n: pa.float64() if int(n) in numbers else pa.large_string() for n in names
                },
                null_values=["", *blanks],
                strings_can_be_null=not blanks,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    limits.check_shape(table.num_rows, width)
    if not all(np.isfinite(pc.sum(table.column(i)).as_py() or 0) for i in numbers):
        return None  # Arrow takes "inf" for a number; as text, it is reported.
    return [blank_out(c, pc.equal(c, "")) if blanks and is_text(c) else c for c in table.columns]


def _uneven_rows(
    text: str, skip: int, header: list[str], delimiter: str, findings: list[Finding]
) -> list[Cells]:
    """Pad the rows that stop early; refuse one with more cells than the header has names."""
    width, rows, short = len(header), [], []
    lines = _Lines(text)
    for row in islice(_rows(lines, delimiter, strict=True), skip, None):
        if any(map(str.strip, row[width:])):
            line = len(text[: lines.at].splitlines())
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
