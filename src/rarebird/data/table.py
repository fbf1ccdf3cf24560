"""A table as it was read: named columns whose cells have not been interpreted yet."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rarebird.arrays import Flags, Floats, Matrix
from rarebird.data import limits
from rarebird.data.cells import Cells, as_text, blank_out, is_number, is_text
from rarebird.data.options import Names, as_list
from rarebird.errors import RarebirdError, suggest
from rarebird.findings import Finding
from rarebird.spelling import key, number_key

#: The column in which `rarebird.read` returns an ARFF file's row weights.
WEIGHT_COLUMN = "(weight)"


@dataclass(eq=False)
class Table:
    """Columns of text, numbers, timestamps, or categories that the source declared as such."""

    columns: dict[str, Cells]
    n_rows: int
    findings: list[Finding] = field(default_factory=list)
    name: str = "the data"
    #: False for an array, whose columns are matched by position.
    named: bool = True
    #: A wide sparse matrix, which stands in for the columns.
    matrix: Matrix | None = None
    default_target: tuple[str, ...] = ()
    weights: Floats | None = None
    #: SPSS and Stata: for each column, the label of each code.
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    #: The decimal mark that the file's layout implies, where no value shows it.
    implied_decimal: str | None = None
    path: Path | None = None
    #: A file's rows with nothing in any cell, other than those at its end.
    spacers: Flags | None = None
    #: For a column of photos' paths, the folder or zip that they are in, if not the table's own.
    photos: dict[str, Path] = field(default_factory=dict)
    #: Whether it lists a folder of photos, and which of them are in its test folder.
    of_photos: bool = False
    held: Flags | None = None
    #: The column by which photos were joined.
    photo_id: str | None = None
    #: For a long file that was made wide: each measure's column in each period.
    measures: dict[str, dict[float, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, names: Sequence[object], columns: Iterable[Cells], **details: Any) -> Table:
        """Give columns tidy, distinct names and one of the types above."""
        limits.check_shape(0, len(names))
        table = cls({}, 0, **details)
        taken: Counter[str] = Counter()
        for position, (given, cells) in enumerate(zip(names, columns, strict=True), start=1):
            name = "" if given is None else " ".join(str(given).lstrip("\ufeff").split())
            limits.check_cell(len(name), f"The name of column {position}")
            cells = _standard(cells, name)
            table.n_rows = len(cells)
            if not name and as_text(cells).null_count == len(cells):
                continue
            name = first = name or f"Unnamed: {position}"
            while name in table.columns:
                taken[first] += 1
                name = f"{first}.{taken[first]}"
            if name != first:
                message = f"Two columns are called {first!r}; the later one is read as {name!r}."
                table.findings.append(Finding("renamed-column", name, message))
            table.columns[name] = cells
        return table

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(key(name), []).append(name)
        return names

    def find(self, name: str) -> str | None:
        """The column called `name`, whatever its case or spacing."""
        if name in self.columns:
            return name
        matches = self._by_key.get(key(name), [])
        if len(matches) > 1:
            raise RarebirdError(
                f"{name!r} could be {matches[0]!r} or {matches[1]!r}. Spell it exactly."
            )
        return matches[0] if matches else None

    def require(self, name: str, flag: str) -> str:
        found = self.find(str(name))
        if found is None:
            raise RarebirdError(
                f"{flag}: there is no column {name!r} in {self.name}. {suggest(name, self.columns)}"
            )
        return found

    def require_all(self, names: Names, flag: str) -> list[str]:
        """The columns that a flag names. A comma separates names unless it is part of one."""
        found: list[str] = []
        for text in as_list(names):
            parts = [part for part in text.split(",") if part.strip()]
            while parts:
                sizes = range(len(parts), 1, -1)
                size = next((n for n in sizes if self.find(",".join(parts[:n]))), 1)
                name = ",".join(parts[:size]).strip()
                wide = next((own for m, own in self.measures.items() if key(m) == key(name)), {})
                found += wide.values() or [self.require(name, flag)]
                parts = parts[size:]
        return list(dict.fromkeys(found))

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the file, or of the values where there was no file."""
        if self.path:
            with self.path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        digest = hashlib.sha256()
        if self.matrix is not None:
            for part in (self.matrix.indptr, self.matrix.indices, self.matrix.data):
                digest.update(part.tobytes())
        for name, cells in self.columns.items():
            digest.update(name.encode())
            if is_number(cells):
                digest.update(cells.to_numpy(zero_copy_only=False).tobytes())
            else:
                digest.update("\n".join(as_text(cells).fill_null("").to_pylist()).encode())
        return digest.hexdigest()


def relabel(text: Cells, labels: dict[str, str]) -> Cells:
    """Replace the codes that have a value label."""
    if not labels:
        return text
    coded = pc.dictionary_encode(pa.chunked_array(text)).combine_chunks()
    names = [labels.get(number_key(code), code) for code in coded.dictionary.to_pylist()]
    return pa.array(names, text.type).take(coded.indices)


def _standard(cells: Cells, name: str) -> Cells:
    kind = cells.type
    if pa.types.is_floating(kind):
        cells = cells.cast(pa.float64())
        return blank_out(cells, pc.is_nan(cells))
    if pa.types.is_integer(kind):
        return cells
    if pa.types.is_decimal(kind):
        return cells.cast(pa.float64())
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return cells.cast(pa.timestamp("s"), safe=False)
    if pa.types.is_duration(kind):
        return cells.cast(pa.duration("s"), safe=False).cast(pa.int64())
    try:
        text = cells.cast(pa.large_string())
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:  # lists, records, raw bytes
        text = pa.array([v if v is None else str(v) for v in cells.to_pylist()], pa.large_string())
    if (
        text.nbytes > limits.CELL_LENGTH
        and (pc.max(pc.binary_length(text)).as_py() or 0) > limits.CELL_LENGTH
    ):
        limits.check_cell(pc.max(pc.utf8_length(text)).as_py(), f"A cell of {name!r}")
    declared = pa.types.is_dictionary(kind) or pa.types.is_boolean(kind)
    return pc.dictionary_encode(text) if declared and is_text(text) else text
