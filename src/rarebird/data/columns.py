"""Interpreting a table's cells, at training and then in the same way at prediction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rarebird.arrays import Array, Floats, Ints, as_numbers, rounded
from rarebird.data.cells import (
    MISSING_WORDS,
    NO_NUMBER_WORDS,
    Cells,
    as_text,
    blank_out,
    counts,
    is_number,
    is_word,
    without_codes,
)
from rarebird.data.dates import as_datetimes, read_dates
from rarebird.data.formats import settle_formats
from rarebird.data.images import holds_photos, read_photos
from rarebird.data.kinds import KINDS, infer_kind
from rarebird.data.levels import case_matters, find_levels
from rarebird.data.numbers import BOUND, read_numbers
from rarebird.data.options import ReadOptions, as_list
from rarebird.data.privacy import public_levels
from rarebird.data.readings import CONVENTIONS, Readings
from rarebird.data.table import Table, relabel
from rarebird.errors import RarebirdError, count, listing
from rarebird.findings import Finding
from rarebird.forms import Record, require
from rarebird.spelling import hash_values, key

_WIDE = 100  # columns


class Column(Record, stored_as="column"):
    """How one column is read."""

    name: str
    kind: str
    #: The convention for numbers or dates, where the training data showed one.
    convention: str | None = None
    #: What "1%" is worth.
    percent: float = 1.0
    levels: tuple[str, ...] = ()
    exact_case: bool = False
    value_labels: tuple[tuple[str, str], ...] = ()
    #: The rounded median or the commonest level, against which single predictions are explained.
    typical: float | str | None = None

    #: Hashes of the levels that are not among `levels`, because they may identify someone.
    hidden: Array | None = None

    def check(self) -> None:
        require(self.kind in KINDS, "unknown kind of column")


@dataclass(eq=False)
class Parsed:
    """Columns as float64, datetime64, Categorical or str, with what was noticed on the way."""

    columns: dict[str, Column] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def frame(self, names: Iterable[str]) -> pd.DataFrame:
        columns = {name: self.values[name] for name in names}
        # A copy joins like columns into one block, without which a wide frame is slow to index.
        return pd.DataFrame(columns, copy=len(columns) > _WIDE)


def missing_codes(options: ReadOptions) -> list[str]:
    return [code.strip() for given in as_list(options.missing) for code in given.split(",")]


def learn_columns(
    table: Table, names: Sequence[str], options: ReadOptions, kinds: Mapping[str, str]
) -> Parsed:
    """Work out each column's kind and format, and read it."""
    missing = missing_codes(options)
    cells = {
        name: without_codes(table.columns[name], missing, table.value_labels.get(name, {}))
        for name in names
    }
    columns, readings = [], {}
    for name in names:
        labels = table.value_labels.get(name, {})
        if name not in kinds and holds_photos(table, name):
            columns.append(Column(name, "image"))
            continue
        kind, found = (
            (kinds[name], None) if name in kinds else infer_kind(name, cells[name], labels)
        )
        columns.append(Column(name, kind, value_labels=tuple(labels.items())))
        if kind in CONVENTIONS:
            readings[name] = found or _readings(columns[-1], cells[name], options)
    return _parse(table, columns, cells, readings, options, learning=True)


def apply_columns(
    table: Table, columns: Sequence[Column], sources: Sequence[str], options: ReadOptions
) -> Parsed:
    """Read the `sources` of a new table as `columns` were read in training."""
    missing = missing_codes(options)
    cells, readings, current = {}, {}, []
    roots = {
        c.name: table.photos[s] for c, s in zip(columns, sources, strict=True) if s in table.photos
    }
    table = replace(table, photos=roots)
    for column, source in zip(columns, sources, strict=True):
        labels = tuple(table.value_labels.get(source, {}).items()) or column.value_labels
        cells[column.name] = without_codes(table.columns[source], missing, dict(labels))
        current.append(replace(column, value_labels=labels))
        if column.kind in CONVENTIONS:
            readings[column.name] = _readings(column, cells[column.name], options)
    return _parse(table, current, cells, readings, options, learning=False)


def _readings(column: Column, cells: Cells, options: ReadOptions) -> Readings:
    if column.kind == "date":
        return read_dates(cells)
    if column.value_labels and not is_number(cells):
        cells = relabel(as_text(cells), {label: code for code, label in column.value_labels})
    if column.value_labels:  # 999, labelled "Missing", is no age.
        cells = without_codes(cells, MISSING_WORDS | NO_NUMBER_WORDS, dict(column.value_labels))
    comma = (options.decimal or column.convention) == "comma"
    return read_numbers(cells, comma=comma, percent=column.percent)


def _parse(
    table: Table,
    columns: list[Column],
    cells: dict[str, Cells],
    readings: dict[str, Readings],
    options: ReadOptions,
    *,
    learning: bool,
) -> Parsed:
    fitted = {column.name: column.convention for column in columns}
    conventions, findings = settle_formats(readings, fitted, options, table.implied_decimal)
    parsed = Parsed(findings=findings)
    for column in columns:
        name = column.name
        if name in readings:
            column = replace(column, convention=conventions[name])
            column, values = _measure(column, readings[name], parsed.findings, learning)
        elif column.kind == "category":
            column, values = _categories(column, cells[name], parsed.findings, learning)
        elif column.kind == "image":
            values = read_photos(table, name, cells[name], parsed.findings)
        else:
            values = pd.Series(pd.arrays.ArrowExtensionArray(as_text(cells[name]).fill_null("")))
        parsed.columns[name], parsed.values[name] = column, values
    return parsed


def _measure(
    column: Column, readings: Readings, findings: list[Finding], learning: bool
) -> tuple[Column, Any]:
    second = column.convention == CONVENTIONS[column.kind][1][1]
    distinct_values = readings.choose(int(second))
    values = readings.by_row(distinct_values)
    if readings.text is not None:
        findings += _strays(column, readings, distinct_values, learning)
    if learning and column.kind == "number":
        signs = readings.text is not None and pc.any(pc.match_substring(readings.text, "%")).as_py()
        # In a column of fractions, a later "12%" means 0.12.
        fractions = not signs and not any(
            (np.abs(part) > 1).any() for part in (distinct_values[:100], distinct_values)
        )
        column = replace(column, percent=0.01 if fractions else 1.0)
    return column, as_datetimes(values) if column.kind == "date" else values


def _strays(column: Column, readings: Readings, values: Floats, learning: bool) -> list[Finding]:
    text, name = readings.text, column.name
    unread = np.isnan(values)
    strange = unread & ~np.asarray(is_word(text, MISSING_WORDS))
    if unread.all() and strange.sum() >= (1 if learning else 10):
        raise RarebirdError(
            f"{name!r} should hold {column.kind}s, but has {listing(text.filter(strange), 3)} and "
            f"not one {column.kind}. Correct the column{', or its --kind' * learning}."
        )
    bound = np.asarray(pc.match_substring_regex(text, BOUND)) & ~unread
    # Findings reach the report, so they point to a cell rather than quote it.
    parts = [
        f"{count(int(readings.rows[flags].sum()), 'cell')} {outcome} (the first is in row "
        f"{np.argmax(readings.by_row(flags.astype(float)) == 1) + 1:,})"
        for flags, outcome in (
            (unread, f"held no {column.kind} and counted as blank"),
            (bound, "gave a bound, such as <5, and counted as the bound itself"),
        )
        if flags.any()
    ]
    return [Finding("stray-values", name, f"In {name!r}, {'; '.join(parts)}.")] if parts else []


def category_text(column: Column, cells: Cells) -> Cells:
    """A category column as text, with null for the usual spellings of a missing value."""
    text = relabel(as_text(cells), dict(column.value_labels))
    if pa.types.is_dictionary(cells.type) and not column.levels:
        return text  # The source declared these values, so each is meant.
    meant = {key(level) for level in column.levels}
    if not column.levels and pc.any(pc.starts_with(text, "+")).as_py():
        meant = {"-", "--", "---"}  # test results
    return blank_out(text, is_word(text, MISSING_WORDS - meant))


def _categories(
    column: Column, cells: Cells, findings: list[Finding], learning: bool
) -> tuple[Column, pd.Categorical]:
    text, name = category_text(column, cells), column.name
    if learning:
        column = replace(column, exact_case=case_matters(pc.unique(text).drop_null()[:51].tolist()))
    levels = find_levels(text, known=column.levels, exact=column.exact_case)
    if learning:
        findings += levels.findings(name)
        return column, levels.categorical()
    known = set(column.levels)
    unseen = [i for i, level in enumerate(levels.names) if level not in known]
    if column.hidden is not None:
        hidden = np.isin(hash_values(levels.names[i] for i in unseen), column.hidden)
        unseen = [i for i, is_known in zip(unseen, hidden, strict=True) if not is_known]
    if unseen:
        rows = int(counts(levels.codes, len(levels.names))[unseen].sum())
        quoted = f" ({listing([levels.names[i] for i in unseen], 3)})" * (len(unseen) <= 10)
        message = (
            f"In {name!r}, {count(rows, 'row')} held {count(len(unseen), 'value')} that the model "
            f"does not know{quoted}, so the other columns decided."
        )
        findings.append(Finding("unseen-categories", name, message, (quoted,)))
    return column, levels.categorical()


def describe(column: Column, values: pd.Series, units: Ints | None) -> Column:
    """Add what a model remembers of a column's training rows: its levels and typical value.

    Related rows share one of `units`. Nothing is kept that may point to one person.
    """
    if column.kind == "category":
        return _describe_levels(column, values, units)
    if column.kind in ("text", "image"):
        return replace(column, typical="" if column.kind == "text" else None)
    numbers = as_numbers(values)
    numbers = numbers[np.isfinite(numbers)][:: max(1, len(numbers) // 50_000)]
    if not len(numbers):
        return replace(column, typical=None)
    low, median, high = np.quantile(numbers, [0.25, 0.5, 0.75], method="lower")
    # A value that half of the rows have is no one's own, but the only value of a column may be.
    common = low == high and len(numbers) >= 10 and column.kind == "number"
    spread = (high - low) / 4 or abs(median) / 10 or 1.0
    return replace(column, typical=float(median if common else rounded(median, spread)))


def _describe_levels(column: Column, values: pd.Series, units: Ints | None) -> Column:
    codes, names = values.cat.codes.to_numpy(np.intp), values.cat.categories
    rows, public = (
        counts(codes, len(names)),
        public_levels(column.name, names.tolist(), codes, units),
    )
    usual = rows.max(initial=0) > values.isna().sum() and public[rows.argmax()]
    shown = set(names[public])
    return replace(
        column,
        levels=tuple(names[public]),
        hidden=np.unique(hash_values(names[~public & (rows > 0)])),
        typical=names[rows.argmax()] if usual else None,
        value_labels=tuple(
            pair for pair in column.value_labels if pair[1] in shown or _is_blank(pair[1])
        ),
    )


def _is_blank(label: str) -> bool:
    return key(label) in MISSING_WORDS | NO_NUMBER_WORDS
