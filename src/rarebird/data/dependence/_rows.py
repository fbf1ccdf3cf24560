"""Runs the checks on a table's rows, and words what they find."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints
from rarebird.data.dataset import Dataset
from rarebird.data.dependence._controls import as_points
from rarebird.data.dependence._fixed_measurements import shared_values
from rarebird.data.dependence._interpolation import InseparableError, interpolated_rows
from rarebird.data.dependence._measurements import (
    as_matrix,
    centre_and_scale,
    measurements,
    standardised,
)
from rarebird.data.dependence._near_copies import near_copies
from rarebird.data.dependence._oversampling import oversampled_class, surplus_copies
from rarebird.data.dependence._sets import keep_together, pairs_within
from rarebird.data.dependence._texts import similar_texts
from rarebird.data.dependence._time_blocks import runs_in_time, time_blocks
from rarebird.data.folds import join_groups
from rarebird.data.frames import text_columns
from rarebird.errors import RarebirdError, count, listing

_COLUMNS = 100  # The most columns on which rows are compared.
_FEW_MEASUREMENTS = 6
_MANY_ITEMS = 12  # With no measurement, a row needs this many answers to be recognisable.
_OVERRULE = "If the rows are unrelated, add --groups none."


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


def _refuse_leftovers(data: Dataset, sizes_as_read: Ints) -> None:
    """Stop if the classes were evened out, and one of them still holds synthetic rows."""
    balanced = np.flatnonzero(sizes_as_read >= 0.95 * sizes_as_read.max())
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


def group_related_rows(data: Dataset, sizes_as_read: Ints) -> Reduced:
    """Keep subjects and near copies together, and set aside copies that enlarged a rare class.

    `sizes_as_read` has the rows of each class before any were set aside.
    """
    expected = data.synthetic_rows > 0
    near = join_groups(
        [
            near_copies(data, points, expected=expected, measured=measured)
            for points, measured in _spaces(data)
        ]
    )
    originals, copies = np.full(len(data.y), -1), join_groups([data.copies, near])
    if data.labels is None and copies is not None:
        originals = _surplus(data, copies)
        if data.groups is not None:  # The ill may well be seen more often.
            originals[(originals >= 0) & (data.groups == data.groups[originals])] = -1
    surplus, kept = np.flatnonzero(originals >= 0), np.flatnonzero(originals < 0)
    reduced = Reduced(data.take(kept), data.rows[surplus], data.rows[originals[surplus]])
    if len(surplus):
        _note_surplus(reduced.data, data.y[surplus])
    _refuse_leftovers(reduced.data, sizes_as_read)
    _group_subjects(reduced.data)
    if near is not None and not _mostly_together(reduced.data, near[kept]):
        _group_copies(reduced.data, near[kept], None, "near copies of a row")
    for name in text_columns(data.features):
        codes = similar_texts(reduced.data, reduced.data.features[name])
        _group_copies(reduced.data, codes, name, "near copies of a text")
    return reduced


def _spaces(data: Dataset) -> Iterator[tuple[Floats, bool]]:
    """The rows as points, and whether these are of measurements alone.

    Where measurements are few, flags and categories help to tell copies.
    """
    names = measurements(data, _COLUMNS)
    if len(names) >= 2:
        values = as_matrix(data.features[names])
        yield standardised(values, *centre_and_scale(values)), True
    every = [name for name, c in data.columns.items() if c.kind in ("number", "category")]
    if len(names) < min(len(every), _FEW_MEASUREMENTS) and (names or len(every) >= _MANY_ITEMS):
        answers = {name: "category" for name in every[:_COLUMNS] if name not in names}
        yield as_points(data.features[every[:_COLUMNS]].astype(answers)), False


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


def _group_subjects(data: Dataset) -> None:
    if not (found := shared_values(data, measurements(data, _COLUMNS, ("number", "date")))):
        return
    names, codes = found
    if keep_together(data, codes, f"rows that share their {listing(names, 3)}"):
        data.subject_columns = tuple(names)
        subjects = len(np.unique(codes[codes >= 0]))
        message = (
            f"{count(int((codes >= 0).sum()), 'row')} seem to come from "
            f"{count(subjects, 'subject')}, since they share their {listing(names)} and tend to "
            "share their label. Each subject's rows are kept together, so the model is tested on "
            f"subjects that it has not seen. {_OVERRULE}"
        )
        data.note("repeated-subjects", None, message)


def _mostly_together(data: Dataset, codes: Ints) -> bool:
    """Whether the groups so far explain these sets, so that what is left of them is chance."""
    pairs = pairs_within(codes, np.random.default_rng(0))
    return len(pairs.not_yet_together(data).rows) < 0.5 * len(pairs.rows)


def _group_copies(data: Dataset, codes: Ints, column: str | None, description: str) -> None:
    if joined := keep_together(data, codes, description):
        what = "nearly the same measurements as another"
        what = f"most of the wording of another in {column!r}" if column else what
        message = (
            f"{count(joined, 'row')} had {what}. Near copies stay on one side of every "
            f"split. {_OVERRULE}"
        )
        data.note("near-copies", column, message)


def find_time_blocks(data: Dataset, clocks: Mapping[str, Floats], folds: int) -> None:
    """Note the blocks of time, so that neighbours in time are not then taken for copies."""
    if runs := runs_in_time(data, clocks):
        data.blocks = time_blocks(runs, data.together, folds)


def group_by_time(data: Dataset, clocks: Mapping[str, Floats], folds: int) -> None:
    """If labels still come in runs along one of `clocks`, make the groups blocks of time."""
    if data.blocks is None or (runs := runs_in_time(data, clocks)) is None:
        return
    blocks = time_blocks(runs, data.together, folds)
    if keep_together(data, blocks, f"rows that are close in {runs.column!r}"):
        message = (
            f"Labels come in runs along {runs.column!r}, so a row's neighbours would give its "
            f"label away. The rows were cut into {blocks.max() + 1} blocks along it, "
            f"and each block stays on one side of every split. {_OVERRULE}"
        )
        data.note("runs-in-time", runs.column, message)
