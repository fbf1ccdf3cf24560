"""Runs the checks that keep a table's rows together, and words what they find."""

from collections.abc import Iterator, Mapping

import numpy as np

from rarebird.arrays import Floats, Ints
from rarebird.data.dataset import Dataset
from rarebird.data.dependence._controls import as_points
from rarebird.data.dependence._fixed_measurements import shared_values
from rarebird.data.dependence._measurements import (
    as_matrix,
    centre_and_scale,
    measurements,
    standardised,
)
from rarebird.data.dependence._near_copies import near_copies
from rarebird.data.dependence._sets import keep_together, pairs_within
from rarebird.data.dependence._synthetic_rows import (
    Reduced,
    refuse_leftovers,
    without_surplus_copies,
)
from rarebird.data.dependence._texts import similar_texts
from rarebird.data.dependence._time_blocks import runs_in_time, time_blocks
from rarebird.data.folds import join_groups
from rarebird.data.frames import text_columns
from rarebird.errors import count, listing

_COLUMNS = 100  # The most columns on which rows are compared.
_FEW_MEASUREMENTS = 6
_MANY_ITEMS = 12  # With no measurement, a row needs this many answers to be recognisable.
_OVERRULE = "If the rows are unrelated, add --groups none."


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
    reduced, kept = without_surplus_copies(data, join_groups([data.copies, near]))
    refuse_leftovers(reduced.data, sizes_as_read)
    _group_subjects(reduced.data)
    if near is not None and _mostly_together(reduced.data, near[kept]):
        # These are further rows of the subjects that were found, and need no finding of their own.
        keep_together(reduced.data, near[kept], None)
    elif near is not None:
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


def _group_subjects(data: Dataset) -> None:
    if not (found := shared_values(data, measurements(data, _COLUMNS, ("number", "date")))):
        return
    names, codes = found
    if keep_together(data, codes, f"rows that share their {listing(names, 3)}"):
        data.subject_columns = tuple(names)
        subjects = len(np.unique(codes[codes >= 0]))
        message = (
            f"{count(int((codes >= 0).sum()), 'row')} seem to come from "
            f"{count(subjects, 'subject')}, since they share their {listing(names)}. "
            "Each subject's rows are kept together, so the model is tested on "
            f"subjects that it has not seen. {_OVERRULE}"
        )
        data.note("repeated-subjects", None, message)


def _mostly_together(data: Dataset, codes: Ints) -> bool:
    """Whether the groups so far already join most of the rows of these sets."""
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
