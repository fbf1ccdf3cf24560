"""The columns that measure something, as opposed to those that name or number it."""

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, as_numbers
from rarebird.data.dataset import Dataset

_DISTINCT = 10  # With fewer values, a column is a flag or a grade.
_SAMPLE = 5_000


def is_measurement(values: Floats) -> bool:
    """Whether a column has many values that are not codes.

    Whole numbers are codes if they are far apart and a few are much commoner than their neighbours.
    """
    values = values[:: 1 + len(values) // _SAMPLE]
    seen, rows = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(seen) < _DISTINCT:
        return False
    if not may_be_codes(seen):
        return True
    rows[rows.argmax()] = 1  # The commonest value is often a zero for "none".
    return bool(rows[1:] @ rows[:-1] > 0.4 * (rows @ (rows - 1)))


def may_be_codes(values: Floats) -> bool:
    """Whether the values are whole numbers with wide gaps between them."""
    seen = np.unique(values[np.isfinite(values)][:: 1 + len(values) // _SAMPLE])
    return not (seen % 1).any() and bool(np.ptp(seen) >= 10 * len(seen))


def measurements(data: Dataset, most: int, kinds: tuple[str, ...] = ("number",)) -> list[str]:
    """The names of up to `most` measurement columns, spread evenly over a wider table."""
    names = [name for name, column in data.columns.items() if column.kind in kinds]
    return [
        name
        for name in names[:: 1 + len(names) // (most + 1)]
        if data.columns[name].kind == "date" or is_measurement(as_numbers(data.features[name]))
    ]


def as_matrix(frame: pd.DataFrame) -> Floats:
    """Number and date columns as one array, with NaN for a blank or an infinite value."""
    values = np.array([as_numbers(column) for _, column in frame.items()], float)
    values[np.isinf(values)] = np.nan
    return values.reshape(frame.shape[::-1]).T


def centre_and_scale(values: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation, without the pull of its most extreme values."""
    sample = pd.DataFrame(values[:: 1 + len(values) // _SAMPLE])
    low, high = sample.quantile([0.01, 0.99]).to_numpy()
    clipped = pd.DataFrame(np.clip(sample.to_numpy(), low, high))
    scale = clipped.std().to_numpy()
    return np.nan_to_num(clipped.mean().to_numpy()), np.where(scale > 0, scale, 1.0)


def standardised(values: Floats, centre: Floats, scale: Floats) -> Floats:
    """Z-scores for measuring distances. A blank is 0, and an outlier is held at 100."""
    return np.nan_to_num((values - centre) / scale).clip(-100, 100).astype(np.float32)
