"""The columns that may put a table's rows in order of time."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rarebird.arrays import Floats, as_numbers
from rarebird.data.cells import as_text
from rarebird.data.columns import learn_columns
from rarebird.data.dataset import Dataset
from rarebird.data.kinds import infer_kind
from rarebird.data.names import names_a_time
from rarebird.data.options import ReadOptions
from rarebird.data.table import Table
from rarebird.errors import RarebirdError

_UNUSED, _MOST = 20, 8  # Unused columns that are read, and clocks that are returned.
_EPOCH = 3e8, 4e9  # The seconds since 1970 of the years from about 1980 to 2100.
_CHANGES = 20  # With fewer changes of label, a file is merely sorted by it.
_KINDS = "number", "date"
_SEARCHED = 50


def find_clocks(table: Table, data: Dataset, options: ReadOptions) -> dict[str, Floats]:
    """Dates, and numbers that count time, used or not, each for every row of the table."""
    found = {name: data.features[name] for name, c in data.columns.items() if c.kind in _KINDS}
    taken = {*data.columns, data.groups_column, *(own.target.column.name for own in data.each())}
    unused = [name for name in table.columns if name not in taken][:_UNUSED]
    for name in unused:
        if (values := _read_unused(table, name, options)) is not None:
            found[name] = values.iloc[data.rows]
    found = {name: found[name] for name in table.columns if name in found}
    clocks = {name: as_numbers(v) for name, v in found.items() if v.dtype.kind == "M"}
    numbers = {name: v.to_numpy() for name, v in found.items() if name not in clocks}
    clocks |= _dates_in_parts(numbers)
    counters = {f.column for f in data.findings if f.code == "identifier"}
    mixed = int(np.count_nonzero(np.diff(data.y))) >= _CHANGES
    for name, values in numbers.items():
        if (
            names_a_time(name)
            or _is_timestamp(values)
            or (mixed and (name in counters or _runs_one_way(values)))
        ):
            clocks[name] = values
    whole = {name: np.full(table.n_rows, np.nan) for name in list(clocks)[:_MOST]}
    for name, times in whole.items():
        times[data.rows] = clocks[name]
    return whole


def _read_unused(table: Table, name: str, options: ReadOptions) -> pd.Series | None:
    """A column of numbers, dates or times of day, or else None."""
    cells = table.columns[name]
    kind = infer_kind(name, cells, table.value_labels.get(name, {}))[0]
    if kind in _KINDS:
        # A column that the model does not use must not stop the run by being ambiguous.
        with suppress(RarebirdError):
            return learn_columns(table, [name], options, {name: kind}).frame([name])[name]
    elif pc.all(pc.match_substring_regex(as_text(cells[:100]), r"^\d\d?:\d\d:\d\d")).as_py():
        return pd.Timestamp(0) + pd.to_timedelta(as_text(cells).to_pandas(), errors="coerce")
    return None


def _dates_in_parts(numbers: dict[str, Floats]) -> dict[str, Floats]:
    """A year, a month and a day in three columns side by side, known by their ranges."""
    ranges = {name: _whole_range(values) for name, values in list(numbers.items())[:_SEARCHED]}
    names = list(ranges)
    for three in zip(names, names[1:], names[2:], strict=False):
        day, month, year = sorted(three, key=lambda name: abs(ranges[name][1] - 30))
        if 28 <= ranges[day][1] <= 31 and ranges[month][1] <= 12 and _is_year(*ranges[year]):
            return {
                f"{year}, {month}, {day}": numbers[year] * 372 + numbers[month] * 31 + numbers[day]
            }
    return {}


def _whole_range(values: Floats) -> tuple[float, float]:
    sample = values[:: 1 + len(values) // 2_000]
    sample = sample[np.isfinite(sample)]
    return (
        (float(sample.min()), float(sample.max()))
        if len(sample) and not (sample % 1).any()
        else (np.inf, np.inf)
    )


def _is_year(low: float, high: float) -> bool:
    return 1900 <= low <= high <= 2100


def _is_timestamp(values: Floats) -> bool:
    """Unix times in seconds or milliseconds, or dates written as 20240131."""
    first = values[:1_000][np.isfinite(values[:1_000])]
    if not len(first) or first.min() < 1e7:
        return False
    unix = any(
        unit * _EPOCH[0] < first.min() <= first.max() < unit * _EPOCH[1] for unit in (1, 1_000)
    )
    packed = _is_year(*_whole_range(first // 10_000)) and (first // 100 % 100).max() <= 12
    return bool(unix or packed)


def _runs_one_way(values: Floats) -> bool:
    """Whether the numbers never fall through the file, or never rise."""
    return all(
        (steps >= 0).all() or (steps <= 0).all() for steps in map(np.diff, (values[:1_000], values))
    )
