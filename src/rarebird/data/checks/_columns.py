"""Columns that cannot help, whatever the labels: constants, identifiers and row numbers."""

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints
from rarebird.data.checks._names import sounds_like_id
from rarebird.data.dataset import Dataset
from rarebird.data.folds import join_groups
from rarebird.errors import count
from rarebird.findings import Code

_FEW_ROWS = 20  # Below this, any column may happen to be all different.


def check_columns(data: Dataset, ids: list[Ints], *, named: bool) -> None:
    """Leave such columns out, and keep together the rows that share one or any of `ids`."""
    for codes in ids:
        _keep_together(data, codes)
    reasons: dict[str, tuple[Code, str]] = {}
    for name, column in data.columns.items():
        values, by_name = data.features[name], named and sounds_like_id(name)
        if _constant(values):
            state = "it is empty" if values.isna().all() else "every row has the same value"
            reasons[name] = "constant-column", f"{state}."
        elif (
            column.kind != "date"
            and (found := _identifier(values, column.kind, by_name)) is not None
        ):
            repeats = int((found >= 0).sum() - (found.max() + 1))
            if not repeats or not by_name:
                reasons[name] = "identifier", "it is an identifier or a row number."
                continue
            kept = "Rows that share it stay on one side of every split. " * _keep_together(
                data, found
            )
            advice = (
                f"it is an identifier, and {count(repeats, 'row')} repeated one. {kept}If such "
                f"rows are one person or source, add --groups {name!r}, so that the intervals "
                "allow for it."
            )
            reasons[name] = "repeating-id", advice
    data.leave_out(reasons)


def _keep_together(data: Dataset, codes: Ints) -> bool:
    """Ids that cross, such as patients' and doctors', may link every row; the first then stands."""
    joined = join_groups([data.together, codes])
    before = 0 if data.together is None else np.bincount(data.together).max()
    if joined is None or np.bincount(joined).max() > max(before, len(codes) / 2):
        return False
    data.together = joined
    return True


def _constant(values: "pd.Series") -> bool:
    return all(part.nunique(dropna=False) == 1 for part in (values.iloc[:100], values))


def _identifier(values: "pd.Series", kind: str, by_name: bool) -> Ints | None:
    """Each row's code, if the column names rows rather than describing them."""
    if kind == "text":
        return None
    numeric = kind == "number"
    if numeric:
        numbers = values.to_numpy()
        if (numbers[:100] % 1 > 0).any() or not (by_name or _counts_rows(numbers)):
            return None
        if (numbers % 1 > 0).any():
            return None
    codes = pd.factorize(values)[0]
    filled, different = int((codes >= 0).sum()), int(codes.max() + 1)
    if by_name:
        # `ward_id` with a dozen values is a category; `patient_id` with hundreds is not.
        many = different >= max(_FEW_ROWS, min(filled / 50, 200)) or different >= max(4, filled / 5)
        return codes if many else None
    return codes if numeric or (filled >= _FEW_ROWS and different >= 0.95 * filled) else None


def _counts_rows(numbers: Floats) -> bool:
    """Whole numbers, each once, that run on with few gaps or are as long as a serial number."""
    n = len(numbers)
    if n < _FEW_ROWS or np.isnan(numbers).any() or len(np.unique(numbers[:2000])) < min(n, 2000):
        return False
    low, span = numbers.min(), np.ptp(numbers)
    # Chance would repeat a value about n² / 2·span times.
    crowded = span < n * max(1.0, n / 20)
    serial = low >= 1e8 and numbers.max() < 10 * low and bool((np.diff(numbers) > 0).all())
    return bool(crowded or serial) and len(np.unique(numbers)) == n
