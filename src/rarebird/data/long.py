"""Long files, with a row for each case and period, made into a row for each case."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from rarebird.arrays import Flags, Floats, Ints, as_numbers
from rarebird.data.cells import MISSING_WORDS, Cells, as_text, blank_out, is_word, without_codes
from rarebird.data.columns import Column, apply_columns, learn_columns, missing_codes
from rarebird.data.kinds import infer_kind
from rarebird.data.levels import find_levels
from rarebird.data.options import ReadOptions
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, count
from rarebird.findings import Finding
from rarebird.forms import Record

_MOST_PERIODS, _FIRST_YEAR = 60, 1900
_ELAPSED = "time elapsed"


class Long(Record, stored_as="long"):
    """How a long file is made wide."""

    ids: tuple[str, ...]
    time: Column
    #: The columns of numbers that change from period to period.
    measures: tuple[str, ...]
    periods: tuple[float, ...]
    #: Whether the periods are each case's first row, second and so on, rather than the times.
    by_order: bool

    def widen(self, table: Table, options: ReadOptions, fixed: Collection[str] = ()) -> Table:
        """Other columns take their last value. Those that are `fixed` must have only one."""
        case, time = _cases(table, self.ids), _times(table, self.time, options)
        order, n = np.lexsort((time, case)), int(case.max()) + 1
        if len(twice := np.flatnonzero((np.diff(case[order]) == 0) & (np.diff(time[order]) == 0))):
            first, second = sorted(order[twice[0] : twice[0] + 2] + 1)
            raise RarebirdError(
                f"Rows {first:,} and {second:,} have the same --id and {self.time.name!r}. "
                "A long file needs one row for each case and period."
            )
        start, findings = np.searchsorted(case[order], np.arange(n + 1)), list(table.findings)
        period, cells = time, dict(table.columns)
        if self.by_order:
            cells[_ELAPSED] = pa.array(time - time[order[start[case]]])
            skipped = np.maximum(np.diff(start) - len(self.periods), 0)
            period = (np.argsort(order) - start[case] - skipped[case] + 1).astype(float)
        place = pd.Index(self.periods).get_indexer(period)
        if (place < 0).all():
            raise RarebirdError(
                f"No {self.time.name!r} is one of the model's periods, which run from "
                f"{self.periods[0]:g} to {self.periods[-1]:g}. Number them as in training."
            )
        if outside := int((place < 0).sum()):
            message = f"{count(outside, 'row')} fell outside the model's periods, and went unread."
            findings.append(Finding("sequences", self.time.name, message))
        source = np.full((n, len(self.periods)), -1)
        source[case[place >= 0], place[place >= 0]] = np.flatnonzero(place >= 0)
        moving = {table.find(m) or m: m for m in (*self.measures, *[_ELAPSED] * self.by_order)}
        wide = replace(table, columns={}, n_rows=n, findings=findings, spacers=None, measures={})
        wide.weights = None if table.weights is None else table.weights[order[start[:-1]]]
        for name in (name for name in cells if name != table.find(self.time.name)):
            if name in moving:
                own = wide.measures[moving[name]] = {
                    at: f"{moving[name]} [{at:.10g}]" for at in self.periods
                }
                for column, rows in zip(own.values(), source.T, strict=True):
                    wide.columns[column] = cells[name].take(pa.array(rows, mask=rows < 0))
                continue
            codes = _codes(cells[name], options)
            if (row := _first_change(codes, case)) is not None and name not in fixed:
                message = f"{name!r} changes within an id, and only its last value is read."
                findings.append(Finding("sequences", name, message))
            elif row is not None:
                raise RarebirdError(
                    f"{name!r} changes within one --id (see row {row + 1:,}), but a case has one "
                    "label. Put it in every row of the case, or in one."
                )
            last, filled = order[start[1:] - 1], order[codes[order] >= 0]
            last[case[filled]] = filled
            wide.columns[name] = cells[name].take(last)
        return wide


def learn_long(
    table: Table, ids: Sequence[str], time: str, options: ReadOptions, static: Collection[str]
) -> Long:
    if not ids:
        raise RarebirdError("--time needs --id, the column that says whose row each is.")
    column = learn_columns(table, [time], options, {}).columns[time]
    case, times = _cases(table, ids), _times(table, column, options)
    periods, firsts = np.unique(times), pd.Series(times).groupby(case).min()
    longest = int(np.bincount(case).max())
    if longest < 2:
        raise RarebirdError("No --id has two rows, so this is no long file. Leave out --time.")
    # Calendar times mean something else for each case, and for the next cohort.
    by_order = bool(
        column.kind == "date"
        or periods[0] >= _FIRST_YEAR
        or (column.kind == "category" and (periods % 1).any())
        or len(periods) > min(_MOST_PERIODS, 3 * longest)
        or (firsts == periods[0]).mean() < 0.5
    )
    if by_order:
        periods = np.arange(1.0, min(longest, _MOST_PERIODS) + 1)
    measures = tuple(
        name
        for name, cells in table.columns.items()
        if name not in (*ids, time, *static)
        and _first_change(_codes(cells, options), case) is not None
        and infer_kind(name, cells, table.value_labels.get(name, {}))[0] == "number"
    )
    return Long(tuple(ids), column, measures, tuple(periods.tolist()), by_order)


def _codes(cells: Cells, options: ReadOptions) -> Ints:
    text = as_text(without_codes(cells, missing_codes(options), {}))
    return find_levels(blank_out(text, is_word(text, MISSING_WORDS - {"-"}))).codes


def _first_change(codes: Ints, case: Ints) -> int | None:
    filled = np.flatnonzero(codes >= 0)
    one = np.zeros(case.max() + 1, int)
    one[case[filled]] = codes[filled]
    return next(map(int, filled[codes[filled] != one[case[filled]]]), None)


def _cases(table: Table, ids: Sequence[str]) -> Ints:
    """Numbered in the order in which they first appear."""
    case = np.zeros(table.n_rows, np.int64)
    for name in ids:
        codes = find_levels(as_text(table.columns[table.require(name, "--id")])).codes
        _refuse_blanks(name, codes < 0)
        case = pd.factorize(case * (codes.max() + 1) + codes)[0]
    return case


def _times(table: Table, column: Column, options: ReadOptions) -> Floats:
    """Numbers, dates in days, or for a label such as "Sem 2" or "2019/20-1" its numbers in turn."""
    parsed = apply_columns(table, [column], [table.require(column.name, "--time")], options)
    values = parsed.frame([column.name])[column.name]
    if column.kind in ("number", "date"):
        times = as_numbers(values) / (86_400 if column.kind == "date" else 1)
    else:
        codes, labels = pd.factorize(values)
        numbers = [_largest_unit_first(label) for label in labels]
        rising = [sum(n / 10_000**at for at, n in enumerate(own)) for own in numbers]
        if not all(numbers) or len(set(rising)) < len(labels):
            raise RarebirdError(
                f"--time: the order of the periods in {column.name!r} is unclear. Give them as "
                "numbers or dates, or as labels such as 'Term 2' or 'Term 2 2024'."
            )
        times = np.append(rising, np.nan)[codes]
    _refuse_blanks(column.name, np.isnan(times))
    return times


def _largest_unit_first(label: str) -> list[int]:
    """A label's numbers. Of several, one must be the year.

    >>> [_largest_unit_first(own) for own in ("Sem 2 2019", "Term 1, Year 3", "11/19")]
    [[2019, 2], [3, 1], []]
    """
    year = re.search(r"(?i)(?<!\d)\d{4}(?!\d)|\b(?:year|y|grade|kelas|class) ?\d+", label)
    ordered = f"{year[0]} {label[: year.start()]} {label[year.end() :]}" if year else label
    numbers = [int(run) for run in re.findall(r"\d{1,6}", ordered)]
    return numbers if year or len(numbers) < 2 else []


def _refuse_blanks(name: str, blank: Flags) -> None:
    if blank.any():
        raise RarebirdError(
            f"{name!r} is blank or unreadable in row {blank.argmax() + 1:,}. In a long file, every "
            "row needs its --id and its --time."
        )
