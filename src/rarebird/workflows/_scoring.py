"""Scoring a model on labelled rows from another table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Array, Flags, Floats, Ints, Rows
from rarebird.assess.metrics import Scored
from rarebird.data.cells import as_text
from rarebird.data.checks import (
    SYNTHETIC,
    check_sizes,
    refuse_resampled,
)
from rarebird.data.dataset import Dataset
from rarebird.data.dependence import without_synthetic_rows
from rarebird.data.options import Names, ReadOptions, as_list
from rarebird.data.prepare import group_codes, labelled_rows, ungrouped
from rarebird.data.schema import Schema
from rarebird.data.sensitive import learn_attributes, named_sensitive, read_groups
from rarebird.data.table import Table
from rarebird.data.target import Target, known_labels
from rarebird.errors import count
from rarebird.findings import Finding
from rarebird.parallel import Progress
from rarebird.study.model import AnyModel, Model
from rarebird.workflows._overlap import find_matches, seen_in_training


@dataclass(eq=False)
class NewRows:
    """A table read as a model's training table was."""

    table: Table
    #: The features of every row, labelled or not.
    features: pd.DataFrame
    sensitive: pd.DataFrame | None
    labelled: Dataset

    @classmethod
    def read(
        cls,
        source: Any,
        schema: Schema,
        targets: Sequence[Target],
        options: ReadOptions,
        groups: str | None = None,
        ids: Names = None,
        *,
        needs_groups: bool = False,
        sensitive: Names = None,
    ) -> NewRows:
        """The groups are those of `sensitive` for the audit, or else the model's own."""
        names = [own.column.name for own in targets]
        table = schema.read(source, options, groups, ids, sensitive, labels=names)
        every = [known_labels(target, table, schema.options(options)) for target in targets]
        features, findings = schema.features(table, options)
        columns = {column.name: column for column in schema.columns}
        data = Dataset(features, columns, every[0].y, targets[0], np.arange(table.n_rows))
        data.findings = findings + [finding for labels in every for finding in labels.findings]
        if SYNTHETIC not in (*schema.inputs, *(own.column.name for own in targets)):
            refuse_resampled(table)
        data.grouping = not ungrouped(table, groups or getattr(options, "groups", None))
        name = schema.groups and table.find(schema.groups)
        if groups and data.grouping:
            name = table.require(groups, "--groups")
        if name and data.grouping:
            data.groups_column, data.groups = name, group_codes(table, name, data.findings)
        data.sensitive = own = schema.groups_in(table, options, needed=needs_groups)
        if as_list(sensitive):
            # The model's own bands, unless others are asked for.
            asked = named_sensitive(table, sensitive)
            known = {a.column.name: a for a in schema.sensitive}
            attributes = learn_attributes(table, sensitive, schema.options(options), {})
            attributes = tuple(
                a if asked[a.column.name] else known.get(a.column.name, a) for a in attributes
            )
            data.sensitive = read_groups(table, attributes, schema.options(options))
        data = labelled_rows(data, every)
        return cls(table, features, own, without_synthetic_rows(data) if data.grouping else data)

    def about(self, findings: list[Finding]) -> list[Finding]:
        """The findings, saying that they concern this table."""
        return [replace(f, message=f"In {self.table.name}: {f.message}") for f in findings]

    @property
    def validation(self) -> dict[str, Any]:
        about = {"kind": "test", "source": self.table.name, "hash": self.table.digest}
        return about | resampling(self.labelled)


def resampling(data: Dataset) -> dict[str, Any]:
    """For a report: the column of groups, and whether the intervals resample sets of rows."""
    return {"groups": data.resampled_by, "resampled_sets": data.units is not None}


def score(model: Model, data: Dataset, p: Floats, sensitive: Any) -> tuple[Scored, list[Finding]]:
    """Judge the probabilities `p` that `model` gave to `data`. Its rule goes by `sensitive`."""
    decided = model.decide(p, data.features, sensitive)
    scored = Scored(
        data.y, p, decided, model.positive, data.units, model.history.seed, sensitive=data.sensitive
    )
    findings = check_sizes(data, training=False)
    if model.fair:
        scored.before = model.rule.apply(p)
        findings += model.fair.notices(sensitive if model.needs_groups else None)
    return scored, findings


def score_new(
    model: AnyModel,
    new: NewRows,
    jobs: int | None,
    progress: Progress,
    training: Dataset | None = None,
) -> tuple[list[Floats], list[tuple[Scored, list[Finding]]]]:
    """For each label, every row's probabilities, and the judgement of the labelled rows."""
    every, results = [own.probabilities(new.features, jobs, progress) for own in model.each], []
    first = model.each[0]
    groups = None if new.sensitive is None else new.sensitive.iloc[new.labelled.rows]
    seen = find_matches(
        model.schema, first.prints, first.group_prints, first.indexes, new, training
    )
    for own, data, p in zip(model.each, new.labelled.each(), every, strict=True):
        scored, sizes = score(own, data, p[data.rows], groups)
        alone = scored if len(every) == 1 else None
        results.append((scored, [*data.findings, *sizes, *seen_in_training(seen, alone)]))
    return every, results


def decide(
    model: AnyModel, every: Sequence[Floats], features: Rows, sensitive: Any
) -> list[tuple[Floats, Ints]]:
    """Each label's probabilities with the classes that its rule chooses."""
    pairs = zip(model.each, every, strict=True)
    return [(p, own.decide(p, features, sensitive)) for own, p in pairs]


def prediction_table(
    model: AnyModel,
    table: Table,
    ids: list[str],
    answers: Sequence[tuple[Floats, Ints]],
    more: Mapping[str, Array],
    unread: Flags,
) -> pd.DataFrame:
    """The id columns as typed, the prediction, each class's or label's probability, and `more`."""
    if isinstance(model, Model):
        ((p, decided),) = answers
        columns = {"prediction": model.target.labels()[decided]}
        columns |= {f"p_{label}": p[:, k] for k, label in enumerate(model.target.classes)}
    else:
        pairs = [(own, *answer) for own, answer in zip(model.each, answers, strict=True)]
        given = np.column_stack([decided == own.positive for own, _, decided in pairs])
        sets, which = np.unique(given, axis=0, return_inverse=True)
        names = np.array([own.target.name for own in model.each])
        columns = {"prediction": np.array(["; ".join(names[s]) for s in sets], object)[which]}
        columns |= {f"prediction_{m.target.name}": m.target.labels()[d] for m, _, d in pairs}
        columns |= {f"p_{own.target.name}": p[:, own.positive] for own, p, _ in pairs}
    if unread.any():  # With no photo there is no answer.
        columns = {
            name: pd.Series(own, dtype=float if own.dtype.kind == "f" else object).mask(unread)
            for name, own in columns.items()
        }
    columns |= more
    copied = {f"id_{n}" if n in columns else n: as_text(table.columns[n]).to_pandas() for n in ids}
    return pd.DataFrame(copied | columns)


def actual_labels(data: Dataset, n_rows: int) -> dict[str, Array]:
    """A column for each label, with None where a row has none."""
    columns = {}
    for own in data.each():
        actual = np.full(n_rows, None, dtype=object)
        actual[data.rows] = own.target.labels()[own.y]
        columns["actual" if data.labels is None else f"actual_{own.target.name}"] = actual
    return columns


def id_columns(model: AnyModel, table: Table, wanted: Names) -> list[str]:
    """The columns asked for, or else those of training that this table has."""
    given = (table.find(name) for name in model.schema.ids)
    names = table.require_all(wanted, "--id") if wanted else list(filter(None, given))
    paths = (table.find(own.name) for own in model.schema.columns if own.kind == "image")
    return list(dict.fromkeys(filter(None, [*names, table.photo_id, *table.photos, *paths])))


def unfamiliar(model: AnyModel, features: Rows) -> tuple[dict[str, Any], list[Finding]]:
    """For a model of photos, the column that marks those unlike any in training."""
    if (familiar := model.each[0].familiar) is None:
        return {}, []
    marked = familiar.strangers(features)
    message = (
        f"{int(marked.sum()):,} of {count(len(marked), 'photo')} looked unlike anything in "
        "training, so do not trust their predictions. About 1 in 100 ordinary photos is marked too."
    )
    column = pd.arrays.BooleanArray(marked, features[familiar.column].isna().to_numpy())
    found = [Finding("unfamiliar-photos", familiar.column, message)] if marked.any() else []
    return {"unfamiliar": column}, found
