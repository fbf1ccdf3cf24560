"""Columns that cannot help, whatever the labels: constants, identifiers and row numbers."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from rarebird.arrays import Floats
from rarebird.data.dataset import Dataset
from rarebird.data.dependence import (
    Evidence,
    is_together,
    keep_together,
    measurements,
    partial_ids,
    repeats,
    shares_label,
    subject_evidence,
)
from rarebird.data.folds import join_groups
from rarebird.data.names import id_likeness, words
from rarebird.errors import count
from rarebird.findings import Code
from rarebird.photos import ENDINGS

_FEW_ROWS = 20  # Below this, any column may happen to be all different.
_CANDIDATES = 200  # The most columns whose values are tested for coding subjects.
_MEASUREMENTS = 40


def check_columns(
    data: Dataset, others: Mapping[str, pd.Series], order: Sequence[str], *, named: bool
) -> None:
    """Leave such columns out, and keep together the rows that share an identifier.

    `others` holds the columns that are not features. Leaving a patient's number out does not stop
    a model from recognising the patient. `order` has all the names, as the table has them.
    """
    reasons: dict[str, tuple[Code, str]] = {}
    identifiers = {n: v for n, v in others.items() if _identifies(v, id_likeness(n))}
    unknown = {name: values for name, values in others.items() if name not in identifiers}
    for name, column in data.columns.items():
        values, likeness = data.features[name], id_likeness(name) if named else 0
        if _constant(values):
            state = "is empty" if values.isna().all() else "has the same value"
            reasons[name] = "constant-column", f"it {state} in every labelled row."
        elif column.kind in ("number", "category") and name not in data.insisted and _whole(values):
            if _identifies(values, likeness):
                identifiers[name] = values
                reasons[name] = "identifier", "it is an identifier."
                continue
            if len(unknown) < _CANDIDATES:
                unknown[name] = values
            if _numbers_rows(values, name):
                reasons[name] = (
                    "identifier",
                    (
                        "nearly every row has its own value, like an identifier or a row number. "
                        "If it is a measurement, write it as plain numbers and add --keep. "
                        f"If it is text, add --kind {name + '=text'!r}."
                    ),
                )
    notes = {
        name: _group_by(data, name, identifiers[name])
        for name in sorted(identifiers, key=id_likeness, reverse=True)
    }
    for name, evidence in _subject_codes(data, unknown):
        notes[name] = _group_by(data, name, unknown[name])
        if name in data.columns and evidence.in_features:
            reasons[name] = "identifier", f"it identifies subjects, since {evidence.reason}."
        elif name in data.columns:
            reasons[name] = (
                "leak-code",
                (
                    f"{evidence.reason}, so it identifies subjects or gives the label away. "
                    "If it does neither, bring it back with --keep."
                ),
            )
    if data.groups is None:
        every = identifiers | unknown
        for name, how, values in partial_ids({n: every[n] for n in order if n in every}):
            if _is_subject(data, values):
                notes[name] = _group_by(data, name, values)
                if name in data.columns:
                    reasons[name] = "identifier", f"{how}, it identifies subjects."
                break
    for name, reason in reasons.items():
        if notes.get(name) and reason[0] == "identifier":
            reasons[name] = "repeating-id", f"{reason[1]} {notes.pop(name)}"
    for name, (code, _) in reasons.items():
        if str(data.features[name].iloc[0]).lower().endswith(ENDINGS):
            reasons[name] = (
                code,
                f"its photos were not found. Add --photos DIR --photo-id {name!r}.",
            )
    data.leave_out(reasons)
    for name, note in notes.items():
        if note:
            data.note("repeating-id", name, f"{name!r} may identify subjects. {note}")


def _subject_codes(
    data: Dataset, columns: Mapping[str, pd.Series]
) -> Iterator[tuple[str, Evidence]]:
    """The columns whose values show them to code subjects, the surest first, with the evidence.

    Each is judged again after the caller has grouped by the one before, which may explain it.
    """
    if not columns:
        return
    measured = measurements(data, _MEASUREMENTS, ("number", "date"))
    found = {name: subject_evidence(values, data, measured) for name, values in columns.items()}
    # Where two are as sure, a number is the likelier to be a measurement, so it comes last.
    order = {
        name: (not evidence.in_features, -round(evidence.kappa, 1), columns[name].dtype == float)
        for name, evidence in found.items()
        if evidence
    }
    for name in sorted(order, key=order.__getitem__):
        if evidence := subject_evidence(columns[name], data, measured):
            yield name, evidence
    for name, values in columns.items():
        if name in data.columns and name != data.groups_column and _renames_groups(data, values):
            yield name, Evidence(True, 0.0, f"it has one value for each {data.groups_column!r}")


def _is_subject(data: Dataset, values: pd.Series) -> bool:
    """A reading that was only guessed at needs the evidence of both the features and the labels."""
    if not shares_label(values, data):
        return False
    evidence = subject_evidence(values, data, measurements(data, _MEASUREMENTS, ("number", "date")))
    return evidence is not None and evidence.in_features


def _renames_groups(data: Dataset, values: pd.Series) -> bool:
    """Whether a category is a second name for the groups, as a surname is beside a number."""
    if data.groups is None or values.dtype != "category":
        return False
    codes, groups = values.cat.codes.to_numpy(np.intp), len(np.unique(data.groups))
    close = _FEW_ROWS <= 0.8 * groups <= values.nunique() <= 1.2 * groups
    return close and len(np.unique(data.groups * (codes.max() + 2) + codes)) <= 1.05 * groups


def _group_by(data: Dataset, name: str, values: pd.Series) -> str | None:
    """If the identifier repeats, keep its rows together and say so."""
    codes = pd.factorize(values)[0]
    if not data.grouping or not (repeated := repeats(codes)):
        return None
    said = f"It repeats in {count(repeated, 'row')}"
    keep_together(data, codes, same_value(name))
    if not is_together(data, codes):
        return f"{said}. Add --groups {name!r} if those are one person or source."
    if data.groups is not None:
        return f"{said}, and rows that share it stay on one side of every split."
    data.groups, data.groups_column = join_groups([codes]), name
    return (
        f"{said}, and those rows are kept together, as with --groups {name!r}. The model is then "
        f"tested on subjects that it has not seen. If it identifies no one, add --keep {name!r}."
    )


def same_value(column: str) -> str:
    """How the summary describes the groups of a column."""
    return f"rows with the same {column!r}"


def _constant(values: pd.Series) -> bool:
    return all(part.nunique(dropna=False) == 1 for part in (values.iloc[:100], values))


def _whole(values: pd.Series) -> bool:
    numbers = values.to_numpy() if values.dtype.kind == "f" else np.zeros(0)
    return not any((part % 1 > 0).any() for part in (numbers[:100], numbers))


def _identifies(values: pd.Series, likeness: int) -> bool:
    """Whether the values bear out a name that sounds like an identifier."""
    if not likeness:
        return False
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
    """Whole numbers, nearly all different, that run on with few gaps or are as long as serials."""
    n = len(numbers)
    if len(np.unique(numbers[:2000])) < 0.95 * min(n, 2000):
        return False
    low, span = numbers.min(), np.ptp(numbers)
    # Chance would repeat a value about n² / 2·span times.
    crowded = span < n * max(1.0, n / 20)
    serial = in_order and low >= 1e8 and numbers.max() < 10 * low
    if not crowded and not serial:
        return False
    # A row may have been entered twice, but chance would repeat far more values than that.
    return n - len(np.unique(numbers)) <= min(0.05 * n, 0.1 * n * n / (2 * float(span) + 1))
