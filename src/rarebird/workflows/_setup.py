"""What `fit` and `compare` both do before any training."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from rarebird.arrays import Flags, Ints
from rarebird.catalog import Step
from rarebird.data import sequences
from rarebird.data.checks import (
    SYNTHETIC,
    check_leaks,
    fingerprints,
    refuse_resampled,
    require_columns,
)
from rarebird.data.clocks import find_clocks
from rarebird.data.columns import Column, describe, missing_codes
from rarebird.data.dataset import Dataset
from rarebird.data.dependence import (
    find_time_blocks,
    group_by_time,
    group_related_rows,
    without_synthetic_rows,
)
from rarebird.data.folds import hold_out, hold_out_latest
from rarebird.data.multilabel import present_class
from rarebird.data.options import as_list
from rarebird.data.prepare import prepare, widened
from rarebird.data.readers import read_table
from rarebird.data.schema import Schema
from rarebird.data.table import Table
from rarebird.decision import Aim
from rarebird.errors import RarebirdError, count
from rarebird.forms import Backbone
from rarebird.parallel import Progress, as_task
from rarebird.photos import photo_columns
from rarebird.study.photo_copies import copy_network, group_similar_photos
from rarebird.study.recipe import Recipe, pinned_encoding
from rarebird.workflows._options import LATEST, RunOptions, check_options
from rarebird.workflows._scoring import NewRows


@dataclass(eq=False)
class Setup:
    table: Table
    digest: str
    #: Every labelled row, and the positions among them of those trained on and those held out.
    labelled: Dataset
    kept: Ints
    held: Ints | None
    #: The training rows, with the columns that passed the checks.
    data: Dataset
    aims: list[Aim]
    schema: Schema
    #: The --test table.
    new: NewRows | None
    validation: dict[str, Any]
    #: The labels as they were read, including those of any synthetic rows.
    as_read: Dataset
    #: Positions in the table: the copies that were set aside, and the original of each.
    copies: tuple[Ints, Ints]
    #: With --split-by, which held-out rows are related to an earlier one. None if no rows are.
    returning: Flags | None
    #: The network that tells copies of a photo.
    network: Backbone | None
    #: Hashes of the photos whose labels an encoder was taught.
    taught: Ints = field(default_factory=lambda: np.zeros(0, np.uint64))

    def all_rows(self) -> Dataset:
        """Every labelled row, with the columns that passed the checks."""
        columns, findings = self.data.columns, list(self.data.findings)
        features = self.labelled.features[list(columns)] if columns else self.labelled.features
        return replace(self.labelled, features=features, columns=columns, findings=findings)


def set_up(
    source: Any, options: RunOptions, progress: Progress, y: Any = None, groups: Any = None
) -> Setup:
    check_options(options)
    table = read_table(source, options)
    digest = table.digest  # now, while the file is still what was read
    if options.time is not None and y is not None:
        raise RarebirdError("With time=, the labels must be a column of X, named by target=.")
    table, long = widened(table, options)
    labelled = prepare(table, options, y, groups)
    if SYNTHETIC not in (*labelled.insisted, *(own.target.column.name for own in labelled.each())):
        refuse_resampled(table)
    for name in photo_columns(labelled.features):
        digest = hashlib.sha256(
            digest.encode()
            + fingerprints(labelled.features, {name: labelled.columns[name]}).tobytes()
        ).hexdigest()
    as_read = labelled
    network = None
    if labelled.grouping and photo_columns(labelled.features):
        network = copy_network(labelled, _pinned_steps(options))
    labelled, copies, returning = _related_rows(table, labelled, network, options, progress)
    kept, held, validation = set_aside(labelled, options, options.seed)
    data = labelled.take(kept)
    if labelled.dates is not None and held is not None:
        _note_unused(data, len(labelled.y) - len(kept) - len(held), options)
    if validation["kind"] == "test-folder" and (
        left := len(labelled.y) - len(kept) - len(cast(Ints, held))
    ):
        data.note(
            "repeated-rows",
            None,
            f"{count(left, 'training photo')} repeated a test photo, and went unused.",
        )
    check_leaks(data)
    require_columns(data)
    data.sequences = labelled.sequences = data.sequences.among(data.columns)
    if data.sequences.measures:
        data.note("sequences", None, sequences.describe(data.sequences))
    several = data.labels is not None
    aims = [
        replace(
            Aim.parse(options.optimize, own.target, _positive(own, options.positive, several)),
            one_of_several=several,
        )
        for own in data.each()
    ]
    schema = replace(_schema(table, data, options, labels_apart=y is not None), long=long)
    # Read before training, so that a fault in it costs no wait.
    targets = [own.target for own in data.each()]
    new = (
        None
        if options.test is None
        else NewRows.read(
            options.test, schema, targets, options, needs_groups=bool(data.attributes)
        )
    )
    validation = (validation if new is None else new.validation) | {
        "kept_together": list(labelled.kept_together),
        "grouping": labelled.grouping,
        "synthetic_rows": labelled.synthetic_rows,
        "unused_sensitive": [
            a.column.name for a in data.attributes if a.column.name not in data.columns
        ],
    }
    return Setup(
        table,
        digest,
        labelled,
        kept,
        held,
        data,
        aims,
        schema,
        new,
        validation,
        as_read,
        copies,
        returning,
        network,
    )


def _related_rows(
    table: Table, data: Dataset, network: Backbone | None, options: RunOptions, progress: Progress
) -> tuple[Dataset, tuple[Ints, Ints], Flags | None]:
    """Set synthetic rows aside and group the related ones. The results are fields of `Setup`."""
    if not data.grouping or not data.columns:
        return data, (data.rows[:0], data.rows[:0]), _returning(data, options)
    with as_task(options.jobs, progress):
        sizes, data = data.class_counts, without_synthetic_rows(data)
        clocks = find_clocks(table, data, options)
        find_time_blocks(data, clocks, options.folds)
        data, copies, originals = group_related_rows(data, sizes)
        if network:
            group_similar_photos(data, network)
    returning = _returning(data, options)  # before blocks of time join unrelated rows
    group_by_time(data, clocks, options.folds)
    return data, (copies, originals), returning


def _pinned_steps(options: RunOptions) -> list[Step]:
    encodings, recipes = (as_list(getattr(options, flag, None)) for flag in ("encode", "recipe"))
    return [
        *(step for text in encodings for step in pinned_encoding(text, Step("photos"))),
        *(step for text in recipes for step in Recipe.steps_of(text)),
    ]


def _returning(data: Dataset, options: RunOptions) -> Flags | None:
    if data.dates is None or data.together is None:
        return None
    late, early = hold_out_latest(data.dates, options.holdout or LATEST)
    returning = np.isin(data.together[late], data.together[early])
    # A few repeated rows are no reason to speak of subjects.
    has_subjects = data.groups is not None or data.subject_columns or returning.mean() >= 0.05
    return returning if has_subjects else None


def _positive(data: Dataset, wanted: object, one_of_several: bool) -> int:
    rows = data.class_counts
    if wanted is None:
        if one_of_several and (present := present_class(data.target)) is not None:
            return present
        # A class of one row cannot be cross-validated, so it is the last resort. Of classes that
        # are as rare, the later one: "yes" rather than "no".
        several = (rows > 1).sum() > 1
        return min(reversed(np.flatnonzero(rows > several).tolist()), key=lambda k: rows[k])
    positive = data.target.index(wanted, "--positive")
    if not rows[positive]:
        raise RarebirdError(
            f"--positive: all the rows of {wanted!r} are held out, "
            "so it cannot be learned. Hold out fewer."
        )
    return positive


def set_aside(
    data: Dataset, options: RunOptions, seed: int
) -> tuple[Ints, Ints | None, dict[str, Any]]:
    """The training rows, those held out, and how they were chosen."""
    if data.dates is not None:
        held, kept = hold_out_latest(data.dates, options.holdout or LATEST)
        validation = {"kind": "split-by", "column": options.split_by}
    elif options.holdout is not None:
        held = hold_out(data.Y, data.together, options.holdout, seed)
        kept, validation = ~held, {"kind": "holdout"}
    elif data.preset is not None and data.preset.any() and options.test is None:
        held, validation = data.preset, {"kind": "test-folder"}
        # The folder's own split stands, but a test photo's copies must not be trained on.
        kept = ~held if data.together is None else ~np.isin(data.together, data.together[held])
    else:
        return np.arange(len(data.y)), None, {"kind": "cross-validation"}
    if not held.any():
        name = data.groups_column
        group = f"a group of {name!r} (--keep {name!r} if it is none)" if name else "related rows"
        raise RarebirdError(
            f"No row can be held out without taking a whole class or parting {group}. "
            "Change --holdout or --split-by, or leave them out to cross-validate."
        )
    for own in data.each():
        if len(taught := np.unique(own.y[kept])) < 2:
            raise RarebirdError(
                f"The rows left for training are all {own.target.classes[taught[0]]!r} "
                f"in {own.target.name!r}. Hold out fewer rows, with a smaller --holdout."
            )
    return np.flatnonzero(kept), np.flatnonzero(held), validation


def _note_unused(data: Dataset, rows: int, options: RunOptions) -> None:
    if rows:
        message = (
            f"{count(rows, 'row')} had no {options.split_by!r}, and so took no part in the test on "
            "the latest rows."
        )
        data.note("undated-rows", options.split_by, message)


def described_columns(data: Dataset) -> tuple[Column, ...]:
    return tuple(
        describe(c, data.features[name], data.together) for name, c in data.columns.items()
    )


def _schema(table: Table, data: Dataset, options: RunOptions, *, labels_apart: bool) -> Schema:
    targets = {own.target.column.name for own in data.each()}
    inputs = tuple(name for name in table.columns if labels_apart or name not in targets)
    return Schema(
        described_columns(data),
        inputs,
        len(inputs) if table.matrix is None else table.matrix.shape[1],
        table.named,
        tuple(missing_codes(options)),
        tuple(table.require_all(options.id, "--id")),
        data.groups_column if data.groups_column in table.columns else None,
        data.attributes,
        data.sequences if data.sequences.measures else None,
    )
