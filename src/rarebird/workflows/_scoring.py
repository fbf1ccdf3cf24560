"""Scoring a model on labelled rows from another table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Array, Flags, Floats, Ints
from rarebird.assess.metrics import Scored
from rarebird.data.cells import as_text
from rarebird.data.checks import check_sizes, fingerprints, group_prints
from rarebird.data.dataset import Dataset
from rarebird.data.options import Names, ReadOptions
from rarebird.data.prepare import group_codes, labelled_rows
from rarebird.data.schema import Schema
from rarebird.data.table import Table
from rarebird.data.target import Target, known_labels
from rarebird.errors import count
from rarebird.findings import Finding
from rarebird.parallel import Progress
from rarebird.study.model import Model


@dataclass(eq=False)
class NewRows:
    """A table read as a model's training table was."""

    table: Table
    #: The features of every row, labelled or not.
    features: pd.DataFrame
    labelled: Dataset

    @classmethod
    def read(
        cls,
        source: Any,
        schema: Schema,
        target: Target,
        options: ReadOptions,
        groups: str | None = None,
        ids: Names = None,
    ) -> "NewRows":
        table = schema.read(source, options, target.column.name, groups, ids)
        labels = known_labels(target, table, schema.options(options))
        features, findings = schema.features(table, options)
        columns = {column.name: column for column in schema.columns}
        data = Dataset(features, columns, labels.y, target, np.arange(table.n_rows))
        data.findings = findings + labels.findings
        name = (
            table.require(groups, "--groups")
            if groups
            else schema.groups and table.find(schema.groups)
        )
        if name:
            data.groups_column, data.groups = name, group_codes(table, name, data.findings)
        return cls(table, features, labelled_rows(data, labels))

    @property
    def validation(self) -> dict[str, Any]:
        source, groups = self.table, self.labelled.resampled_by
        return {"kind": "test", "source": source.name, "hash": source.digest, "groups": groups}


def score(model: Model, data: Dataset, p: Floats) -> tuple[Scored, list[Finding]]:
    """Judge the probabilities `p` that `model` gave to `data`."""
    groups = data.groups if data.resampled_by else None
    scored = Scored(data.y, p, model.rule.apply(p), model.positive, groups, model.history.seed)
    return scored, check_sizes(data, training=False)


def score_new(
    model: Model, new: NewRows, jobs: int | None, progress: Progress
) -> tuple[Floats, Scored, list[Finding]]:
    """Every row's probabilities, and the judgement of the labelled ones."""
    data = new.labelled
    p = model.probabilities(new.features, jobs, progress)
    scored, sizes = score(model, data, p[data.rows])
    return p, scored, [*data.findings, *sizes, *_seen_in_training(model, new, scored)]


def _seen_in_training(model: Model, new: NewRows, scored: Scored) -> list[Finding]:
    data, findings = new.labelled, []
    matches: dict[str | None, Flags] = {
        None: np.isin(fingerprints(data.features, data.columns), model.prints)
    }
    if name := model.schema.groups and new.table.find(model.schema.groups):
        matches[name] = np.isin(
            group_prints(new.table.columns[name])[data.rows], model.group_prints
        )
    for column, seen in matches.items():
        if not seen.any():
            continue
        how = (
            f"share their {column!r} with a training row"
            if column
            else "match a training row in every column used"
        )
        advice = "evaluate on new ones"
        if not seen.all():
            rest = Scored(scored.y[~seen], scored.p[~seen], scored.decided[~seen], scored.positive)
            advice = (
                f"on the other rows, balanced accuracy is {rest.points()['balanced_accuracy']:.1%}"
            )
        message = (
            f"{int(seen.sum()):,} of these {count(len(seen), 'row')} {how}. If they are the same "
            f"cases, the figures are too good: {advice}."
        )
        findings.append(Finding("seen-in-training", column, message))
    return findings


def prediction_table(
    model: Model, table: Table, ids: list[str], p: Floats, decided: Ints, **more: Array
) -> pd.DataFrame:
    """The id columns as typed, the prediction, each class's probability, and `more`."""
    columns = {"prediction": model.target.labels()[decided]}
    columns |= {f"p_{label}": p[:, k] for k, label in enumerate(model.target.classes)}
    columns |= more
    copied = {f"id_{n}" if n in columns else n: as_text(table.columns[n]).to_pandas() for n in ids}
    return pd.DataFrame(copied | columns)


def actual_labels(data: Dataset, n_rows: int) -> Array:
    """Each row's label, or None where it has none."""
    actual = np.full(n_rows, None, dtype=object)
    actual[data.rows] = data.target.labels()[data.y]
    return actual


def id_columns(model: Model, table: Table, wanted: Names) -> list[str]:
    """The columns asked for, or else those of training that this table has."""
    if wanted:
        return table.require_all(wanted, "--id")
    return [found for name in model.schema.ids if (found := table.find(name))]
