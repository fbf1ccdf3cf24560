"""The columns that may put a table's rows in order of time."""

from contextlib import suppress

import numpy as np

from rarebird.arrays import Floats, as_numbers
from rarebird.data.columns import learn_columns
from rarebird.data.dataset import Dataset
from rarebird.data.kinds import infer_kind
from rarebird.data.names import names_a_time
from rarebird.data.options import ReadOptions
from rarebird.data.table import Table
from rarebird.errors import RarebirdError

_UNUSED, _MOST = 20, 8  # Unused columns that are read, and clocks that are returned.
_EPOCH = 3e8, 4e9  # The seconds since 1970 of the years from about 1980 to 2100.
_CHANGES = 20


def find_clocks(table: Table, data: Dataset, options: ReadOptions) -> dict[str, Floats]:
    """Dates, and numbers that count time, used or not, each for every row of the table."""
    found = {name: (column.kind, data.features[name]) for name, column in data.columns.items()}
    targets = {own.target.column.name for own in data.each()}
    unused = [
        n for n in table.columns if n not in found and n not in (*targets, data.groups_column)
    ]
    for name in unused[:_UNUSED]:
        kind = infer_kind(name, table.columns[name], table.value_labels.get(name, {}))[0]
        if kind in ("number", "date"):
            # A column that the model does not use must not stop the run by being ambiguous.
            with suppress(RarebirdError):
                parsed = learn_columns(table, [name], options, {name: kind})
                found[name] = kind, parsed.frame([name])[name].iloc[data.rows]
    clocks = {name: as_numbers(values) for name, (kind, values) in found.items() if kind == "date"}
    in_runs = int(np.count_nonzero(np.diff(data.y))) >= _CHANGES
    for name, (kind, values) in found.items():
        if kind == "number" and (names_a_time(name) or _counts_time(as_numbers(values), in_runs)):
            clocks[name] = as_numbers(values)
    whole = {name: np.full(table.n_rows, np.nan) for name in list(clocks)[:_MOST]}
    for name, times in whole.items():
        times[data.rows] = clocks[name]
    return whole


def _counts_time(numbers: Floats, mixed_labels: bool) -> bool:
    """Unix times, or a number that never falls in a file that is not merely sorted by label."""
    first = numbers[:1_000]
    if any(((unit * _EPOCH[0] < first) & (first < unit * _EPOCH[1])).all() for unit in (1, 1_000)):
        return True
    return mixed_labels and all((np.diff(part) >= 0).all() for part in (first, numbers))
