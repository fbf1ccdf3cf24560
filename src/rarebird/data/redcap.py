"""Recognising a REDCap export, whose first field identifies the record."""

import numpy as np

from rarebird.data.dependence import looks_like_serial_numbers
from rarebird.data.kinds import is_checkbox
from rarebird.data.numbers import read_numbers
from rarebird.data.table import Table
from rarebird.spelling import key

#: The columns that REDCap adds where a record has several rows, in an export with labels.
_LABELS = {"event name", "repeat instrument", "repeat instance"}
_RECORDS = 15


def record_id(table: Table) -> str | None:
    """The column of record ids, if this is a REDCap export with several rows to a record."""
    names = [name for name in table.columns if not name.startswith("Unnamed: ")]
    added = [key(name).startswith("redcap_") or key(name) in _LABELS for name in names]
    has_forms = any(is_checkbox(n) or key(n).endswith(("_complete", "complete?")) for n in names)
    if not any(added) and not has_forms:
        return None
    called_so = [name for name in names if key(name) in ("record_id", "record id")]
    record = (called_so or names)[0]
    cells = table.columns[record].drop_null()
    if len(cells.unique()) == len(cells) or added[names.index(record)]:
        return None
    # Other files have a column such as `task_complete` too, and may begin with an age.
    return record if called_so or any(added[1:2]) or _numbers_records(table, record) else None


def _numbers_records(table: Table, name: str) -> bool:
    values = read_numbers(table.columns[name].drop_null()).likeliest()
    seen, rows = np.unique(values, return_counts=True)
    from_one = len(seen) >= _RECORDS and seen[0] == 1 and not np.isnan(seen).any()
    return bool(from_one and looks_like_serial_numbers(seen, rows))
