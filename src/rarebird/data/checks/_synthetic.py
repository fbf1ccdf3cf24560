"""Rows that `rarebird resample` made, on which a model must never be scored."""

import numpy as np

from rarebird.arrays import Flags
from rarebird.data.cells import as_text, is_word
from rarebird.data.table import Table
from rarebird.errors import count
from rarebird.findings import Finding

SYNTHETIC = "synthetic"


def synthetic_rows(table: Table, findings: list[Finding]) -> Flags | None:
    """The rows marked as made up, if the table ends with the column that `resample` adds."""
    if list(table.columns)[-1:] != [SYNTHETIC]:
        return None
    text = as_text(table.columns[SYNTHETIC])
    made, real = (np.asarray(is_word(text, [word]), bool) for word in ("true", "false"))
    if not (made | real).all() or not made.any():
        return None
    message = (
        f"Set aside {count(int(made.sum()), 'row')} marked {SYNTHETIC!r}: scoring made-up rows, or "
        "rows that they were made from, flatters a model. --sampler resamples inside each fold. "
        f"If the column means something else, add --keep {SYNTHETIC}."
    )
    findings.append(Finding("synthetic-rows", SYNTHETIC, message))
    return made
