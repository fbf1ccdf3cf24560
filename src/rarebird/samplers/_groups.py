"""Sensitive groups, as samplers see them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Ints
from rarebird.data.sensitive import BLANK, crossed
from rarebird.errors import RarebirdError, count

_LEAST = 20  # rows, below which a group would only be copied many times over


def as_groups(sensitive: Any, rows: int) -> pd.DataFrame | None:
    """From one column of group names or several."""
    if sensitive is None:
        return None
    frame = sensitive if hasattr(sensitive, "iloc") else np.asarray(sensitive, object)
    frame = pd.DataFrame(frame).reset_index(drop=True)
    if len(frame) != rows:
        raise RarebirdError(f"X has {count(rows, 'row')}, but sensitive has {len(frame):,}.")
    return frame.astype(str).mask(frame.isna(), BLANK).astype("category")


def class_by_group(
    y: Ints, names: Sequence[str], sensitive: pd.DataFrame
) -> tuple[Ints, list[str]]:
    """A number and a name for each pair that occurs. A tiny group counts with the largest."""
    group, combinations = crossed(sensitive)
    rows = np.bincount(group)
    group = np.where(rows[group] < _LEAST, rows.argmax(), group)
    pairs, cells = np.unique(y * len(rows) + group, return_inverse=True)
    return cells, [
        f"{names[int(k)]}, {', '.join(combinations[int(g)])}"
        for k, g in zip(*np.divmod(pairs, len(rows)), strict=True)
    ]
