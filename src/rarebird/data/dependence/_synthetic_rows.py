"""Runs the checks that set oversampled rows aside, and words what they find."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rarebird.arrays import Ints
from rarebird.data.dataset import Dataset
from rarebird.data.dependence._interpolation import InseparableError, interpolated_rows
from rarebird.data.dependence._measurements import (
    as_matrix,
)
from rarebird.data.dependence._oversampling import oversampled_class, surplus_copies
from rarebird.data.folds import join_groups
from rarebird.errors import RarebirdError, count, listing

_COLUMNS = 100  # The most columns on which rows are compared.


class Reduced(NamedTuple):
    """A dataset without its synthetic rows."""

    data: Dataset
    #: Positions in the table: the copies that were set aside, and the original of each.
    copies: Ints
    originals: Ints


def without_synthetic_rows(data: Dataset) -> Dataset:
    """Set aside the rows that an oversampler interpolated, or stop if they cannot be picked out."""
    if data.labels is not None or not (names := _number_columns(data)):
        return data
    try:
        made = interpolated_rows(as_matrix(data.features[names]), data.y, data.groups)
    except InseparableError as error:
        raise _ask_for_original(data, error.label) from None
    if not made.any():
        return data
    classes = listing(np.array(data.target.classes)[np.unique(data.y[made])], 4)
    data = data.take(np.flatnonzero(~made))
    data.synthetic_rows += int(made.sum())
    message = (
        f"Set aside {count(int(made.sum()), 'row')} of {classes} that an oversampler such as SMOTE "
        "seems to have made from other rows. Only the real rows are trained on and scored. Use "
        "the original file if you have it. If every row is real, add --groups none."
    )
    data.note("synthetic-rows", None, message)
    return data


def _number_columns(data: Dataset) -> list[str]:
    return [name for name, column in data.columns.items() if column.kind == "number"][:_COLUMNS]


def _ask_for_original(data: Dataset, label: int) -> RarebirdError:
    return RarebirdError(
        f"Many rows of {data.target.classes[label]!r} seem to have been made from other rows, as "
        "SMOTE makes them, and they cannot be told from the real rows. No figure would hold on new "
        "data. Give the original file, and add --sampler smote to resample inside each fold. If "
        "every row is real, add --groups none."
    )


def refuse_leftovers(data: Dataset, sizes_as_read: Ints) -> None:
    """Stop if the classes were evened out, and one of them still holds synthetic rows."""
    balanced = np.flatnonzero(sizes_as_read >= 0.92 * sizes_as_read.max())
    suspected = data.synthetic_rows > 0
    if len(balanced) < 2 or data.labels is not None or data.blocks is not None:
        return
    if data.groups is not None:
        data = data.take(np.unique(data.groups, return_index=True)[1])
    values = as_matrix(data.features[_number_columns(data)])
    if (
        values.size
        and (label := oversampled_class(values, data.y, balanced, suspected=suspected)) is not None
    ):
        raise _ask_for_original(data, label)


def without_surplus_copies(data: Dataset, copies: Ints | None) -> tuple[Reduced, Ints]:
    """Set aside the copies that enlarged a rare class. Also return which rows were kept."""
    originals = np.full(len(data.y), -1)
    if data.labels is None and copies is not None:
        originals = _surplus(data, copies)
        if data.groups is not None:  # The ill may well be seen more often.
            originals[(originals >= 0) & (data.groups == data.groups[originals])] = -1
    surplus, kept = np.flatnonzero(originals >= 0), np.flatnonzero(originals < 0)
    reduced = Reduced(data.take(kept), data.rows[surplus], data.rows[originals[surplus]])
    if len(surplus):
        _note_surplus(reduced.data, data.y[surplus])
    return reduced, kept


def _surplus(data: Dataset, copies: Ints) -> Ints:
    """Once a class is known to be enlarged, its repeats that chance might explain count too."""
    originals = surplus_copies(copies, data.y)
    rows = np.flatnonzero(np.isin(data.y, data.y[originals >= 0]))
    if not len(rows):
        return originals
    identical = np.full(len(data.y), -1)
    identical[rows] = pd.factorize(
        pd.util.hash_pandas_object(data.features.iloc[rows], index=False)
    )[0]
    return surplus_copies(np.asarray(join_groups([copies, identical])), data.y)


def _note_surplus(data: Dataset, labels: Ints) -> None:
    data.synthetic_rows += len(labels)
    message = (
        f"Set aside {count(len(labels), 'row')} of "
        f"{listing(np.array(data.target.classes)[np.unique(labels)], 4)} that copy other rows, as "
        "after oversampling. They would make that class seem commoner than it is, so each case "
        "counts once. If every row is a case of its own, add --groups none."
    )
    data.note("synthetic-rows", None, message)
