"""Columns that cannot help, whatever the labels: constants, identifiers and row numbers."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints
from rarebird.data.checks._names import id_likeness, words
from rarebird.data.dataset import Dataset
from rarebird.data.folds import join_groups
from rarebird.errors import count
from rarebird.findings import Code
from rarebird.photos import ENDINGS

_FEW_ROWS = 20  # Below this, any column may happen to be all different.
_VISITS = 12  # the most rows to a value, on average, for a key that its name does not give away
_LAST_YEAR = 2100
_SAMPLE = 20_000


def check_columns(data: Dataset, others: Mapping[str, pd.Series], *, named: bool) -> None:
    """Leave such columns out, and keep together the rows that share an identifier.

    `others` holds possible identifiers that are not features: leaving a patient's
    number out does not stop a model from recognising the patient.
    """
    reasons: dict[str, tuple[Code, str]] = {}
    keys = {
        name: pd.factorize(values)[0]
        for name, values in others.items()
        if _identifies(values, id_likeness(name))
    }
    for name, column in data.columns.items():
        values, likeness = data.features[name], id_likeness(name) if named else 0
        if _constant(values):
            state = "is empty" if values.isna().all() else "has the same value"
            reasons[name] = "constant-column", f"it {state} in every labelled row."
        elif column.kind in ("number", "category") and name not in data.insisted and _whole(values):
            if likeness and _identifies(values, likeness):
                keys[name] = pd.factorize(values)[0]
                reasons[name] = "identifier", "it is an identifier."
            elif _numbers_rows(values, name):
                reasons[name] = (
                    "identifier",
                    (
                        "nearly every row has its own value, like an identifier or a row number. "
                        "If it is a measurement, write it as plain numbers and add --keep. "
                        f"If it is text, add --kind {name + '=text'!r}."
                    ),
                )
            elif named and data.dates is None and _fixes_a_measurement(values, data.features):
                keys[name] = pd.factorize(values)[0]
    notes = {
        name: _group_by(data, name, keys[name])
        for name in sorted(keys, key=id_likeness, reverse=True)
    }
    repeating = {name: note for name, note in notes.items() if note}
    for name in reasons.keys() & repeating.keys():
        reasons[name] = "repeating-id", f"it is an identifier. {repeating.pop(name)}"
    for name, (code, _) in reasons.items():
        if str(data.features[name].iloc[0]).lower().endswith(ENDINGS):
            reasons[name] = (
                code,
                f"its photos were not found. Add --photos DIR --photo-id {name!r}.",
            )
    data.leave_out(reasons)
    for name, note in repeating.items():
        data.note("repeating-id", name, f"{name!r} looks like an identifier. {note}")


def _group_by(data: Dataset, name: str, codes: Ints) -> str | None:
    """If the identifier repeats, keep its rows together and say so."""
    repeats = int((codes >= 0).sum()) - len(np.unique(codes[codes >= 0]))
    if not repeats:
        return None
    said = f"It repeats in {count(repeats, 'row')}"
    joined = join_groups([data.together, codes])
    before = 0 if data.together is None else np.bincount(data.together).max()
    # Ids that cross, such as patients' and doctors', may link every row. The first then stands.
    if joined is None or np.bincount(joined).max() > max(before, len(codes) / 2):
        return f"{said}. Add --groups {name!r} if those are one person or source."
    data.together = joined
    if data.groups is not None:
        return f"{said}, and rows that share it stay on one side of every split."
    data.groups, data.groups_column = join_groups([codes]), name
    return (
        f"{said}, so it is the group, as with --groups {name!r}: no split parts its rows. "
        f"If it identifies no one, add --keep {name!r}."
    )


def _constant(values: pd.Series) -> bool:
    return all(part.nunique(dropna=False) == 1 for part in (values.iloc[:100], values))


def _whole(values: pd.Series) -> bool:
    numbers = values.to_numpy() if values.dtype.kind == "f" else np.zeros(0)
    return not any((part % 1 > 0).any() for part in (numbers[:100], numbers))


def _identifies(values: pd.Series, likeness: int) -> bool:
    """Whether the values bear out a name that sounds like an identifier."""
    rows = values.value_counts()
    rows = rows[rows > 0]
    if likeness == 2:
        return len(rows) >= 8 or len(rows) >= max(4, rows.sum() / 5)
    # `batch_no` with a dozen values is a category; with hundreds it is an identifier.
    if len(rows) < max(_FEW_ROWS, min(rows.sum() / 50, 200)):
        return False
    numbers = pd.to_numeric(rows.index.astype(object), errors="coerce").to_numpy(float)
    if np.isnan(numbers).any():
        return True
    # In a count, such as `lymph_node_number`, neighbouring values are about as common.
    sizes = np.log(rows.to_numpy()[np.argsort(numbers)])
    smooth = np.diff(sizes).var() < sizes.var() - 1e-9
    return bool(numbers.min() >= 0 and not smooth)


def _numbers_rows(values: pd.Series, name: str) -> bool:
    filled = values.dropna()
    if len(filled) < _FEW_ROWS:
        return False
    if values.dtype.kind != "f":
        return filled.nunique() >= 0.95 * len(filled)
    numbers = filled.to_numpy()
    in_order = bool((np.diff(numbers[:2000]) > 0).all())
    return (in_order or "rank" not in words(name)) and _counts_rows(numbers, in_order)


def _counts_rows(numbers: Floats, in_order: bool) -> bool:
    """Whole numbers, each once, that run on with few gaps or are as long as a serial number."""
    n = len(numbers)
    if len(np.unique(numbers[:2000])) < min(n, 2000):
        return False
    low, span = numbers.min(), np.ptp(numbers)
    # Chance would repeat a value about n² / 2·span times.
    crowded = span < n * max(1.0, n / 20)
    serial = in_order and low >= 1e8 and numbers.max() < 10 * low
    return bool(crowded or serial) and len(np.unique(numbers)) == n


def _fixes_a_measurement(values: pd.Series, frame: pd.DataFrame) -> bool:
    """Whether rows that share this code also share a number, such as a height, but not all else."""
    if values.dtype.kind == "f" and not (
        1000 <= values.min() <= values.max() < 10 * values.min() and values.max() > _LAST_YEAR
    ):
        return False
    codes, seen = pd.factorize(values)
    if not _FEW_ROWS <= len(seen) <= (codes >= 0).sum() / 1.5 <= len(seen) * _VISITS / 1.5:
        return False
    order = np.argsort(codes, kind="stable")[-_SAMPLE:]
    same = (np.diff(codes[order]) == 0) & (codes[order[1:]] >= 0)
    first, second = order[:-1][same], order[1:][same]
    fixed = varies = False
    for name in frame.select_dtypes("float").columns.drop(values.name, errors="ignore")[:200]:
        numbers = frame[name].to_numpy()
        both = ~np.isnan(numbers[first] + numbers[second])
        if both.sum() >= _FEW_ROWS:
            agree = (numbers[first] == numbers[second])[both].mean()
            by_chance = (numbers[first] == np.roll(numbers[second], len(second) // 2))[both].mean()
            fixed |= agree > 0.98 and by_chance < 0.2
            varies |= agree < 0.5
    return bool(fixed and varies)
