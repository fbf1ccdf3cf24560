"""From a table to a trained model and the rows that judge it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, take_rows
from rarebird.assess.importance import Importance, column_importance
from rarebird.assess.metrics import Scored
from rarebird.data.checks import (
    check_leaks,
    check_sizes,
    fingerprints,
    group_prints,
    require_columns,
)
from rarebird.data.columns import describe, missing_codes
from rarebird.data.dataset import Dataset
from rarebird.data.folds import hold_out, hold_out_latest
from rarebird.data.prepare import prepare
from rarebird.data.readers import read_table
from rarebird.data.schema import Schema
from rarebird.data.table import Table
from rarebird.decision import Aim
from rarebird.errors import RarebirdError, count, listing
from rarebird.findings import Finding
from rarebird.parallel import Progress
from rarebird.report import Report, build_report
from rarebird.study.model import Model
from rarebird.study.shortlist import shortlist
from rarebird.study.training import Training, train
from rarebird.workflows._history import write_history
from rarebird.workflows._options import LATEST, FitOptions, check_options
from rarebird.workflows._scoring import NewRows, actual_labels, prediction_table, score, score_new


@dataclass(eq=False)
class Verdict:
    """What a report needs beside the model. It holds none of the features."""

    source: str
    scored: Scored
    validation: dict[str, Any]
    findings: list[Finding]

    def report(
        self, model: Model, prevalence: float | None, importance: list[Importance]
    ) -> Report:
        return build_report(
            model,
            self.scored,
            data=self.source,
            validation=self.validation,
            findings=self.findings,
            importance=importance,
            prevalence=prevalence,
        )


@dataclass(eq=False)
class Fit:
    model: Model
    verdict: Verdict
    options: FitOptions
    table: Table
    labelled: Dataset
    data: Dataset
    training: Training
    held: Dataset | None
    test: tuple[NewRows, Floats] | None

    def importance(self, progress: Progress) -> list[Importance]:
        training, options = self.training, self.options
        return column_importance(
            self.data, training.fold_scorers, training.fold, options.seed, options.jobs, progress
        )

    def predictions(self) -> pd.DataFrame:
        """A line for each row of the table, from a model that was not trained on that row."""
        model, n, own = self.model, self.table.n_rows, self.training.scored
        p, decided = np.empty((n, own.n_classes)), np.empty(n, int)
        fold = np.full(n, "unused", dtype=object)
        rows = self.data.rows
        p[rows], decided[rows] = own.p, own.decided
        fold[rows] = np.arange(1, self.training.fold.max() + 2).astype(str)[self.training.fold]
        if self.held is not None:
            rows, held = self.held.rows, self.verdict.scored
            p[rows], decided[rows], fold[rows] = held.p, held.decided, "holdout"
        if len(rest := np.flatnonzero(fold == "unused")):
            features = take_rows(model.schema.features(self.table, self.options)[0], rest)
            p[rest] = model.probabilities(features, self.options.jobs)
            decided[rest] = model.rule.apply(p[rest])
        actual = actual_labels(self.labelled, n)
        return prediction_table(
            model, self.table, list(model.schema.ids), p, decided, actual=actual, fold=fold
        )


def fit_model(
    source: Any, options: FitOptions, progress: Progress, y: Any = None, groups: Any = None
) -> Fit:
    check_options(options)
    progress("Reading and checking", 0, 1)
    table = read_table(source, options)
    digest = table.digest  # now, while the file is still what was read
    labelled = prepare(table, options, y, groups)
    data, held, validation = _set_aside(labelled, options)
    check_leaks(data)
    require_columns(data)
    aim = Aim.parse(options.optimize, data.target, _positive(data, options.positive))
    recipes = shortlist(data, options.effort, options.encode, options.sampler, options.learner)
    schema = _schema(table, data, options, labels_apart=y is not None)
    # Read before training, so that a fault in it costs no wait.
    new = None if options.test is None else NewRows.read(options.test, schema, data.target, options)
    progress("Reading and checking", 1, 1)

    training = train(data, recipes, aim, options.folds, options.seed, options.jobs, progress)
    prints = np.unique(fingerprints(data.features, data.columns))
    known = group_prints(table.columns[schema.groups])[data.rows] if schema.groups else prints[:0]
    model = Model(
        schema=schema,
        target=data.target,
        positive=aim.positive,
        class_counts=data.class_counts,
        scorer=training.scorer,
        rule=training.layer.rule,
        prints=prints,
        group_prints=np.unique(known[known > 0]),
        history=write_history(data, recipes, aim, training, options, digest),
    )

    test = None
    if new is not None:
        p, scored, more = score_new(model, new, options.jobs, progress)
        test, judged = (new, p), new.labelled
        more = [replace(f, message=f"In {new.table.name}: {f.message}") for f in more]
        validation = new.validation
    elif held is not None:
        judged, p = held, model.probabilities(held.features, options.jobs, progress)
        scored, more = score(model, held, p)
    else:
        judged, scored, more = data, training.scored, []
    validation |= {"folds": int(training.fold.max()) + 1, "groups": judged.resampled_by}
    findings = [*data.findings, *check_sizes(data, training=True), *more, *_missed(aim, scored)]
    verdict = Verdict(table.name, scored, validation, findings)
    return Fit(model, verdict, options, table, labelled, data, training, held, test)


def _positive(data: Dataset, wanted: object) -> int:
    rows = data.class_counts
    if wanted is None:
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


def _set_aside(
    data: Dataset, options: FitOptions
) -> tuple[Dataset, Dataset | None, dict[str, Any]]:
    """The training rows, those held out, and how they were chosen."""
    if data.dates is not None:
        held, kept = hold_out_latest(data.dates, data.together, options.holdout or LATEST)
        validation = {"kind": "split-by", "column": options.split_by}
        if unused := int((~held & ~kept).sum()):
            message = (
                f"{count(unused, 'row')} went into neither training nor the test: they have no "
                "date, or are late but share a group or a copy with an earlier row."
            )
            data.note("undated-rows", options.split_by, message)
    elif options.holdout is not None:
        held = hold_out(data.y, data.together, options.holdout, options.seed)
        kept, validation = ~held, {"kind": "holdout"}
    else:
        return data, None, {"kind": "cross-validation"}
    if not held.any():
        name = data.groups_column
        group = f"a group of {name!r} (--keep {name!r} if it is none)" if name else "copies"
        raise RarebirdError(
            f"No row can be held out without taking a whole class or parting {group}. "
            "Change --holdout or --split-by, or leave them out to cross-validate."
        )
    if len(taught := np.unique(data.y[kept])) < 2:
        raise RarebirdError(
            "The rows left for training are all "
            f"{listing(data.target.classes[k] for k in taught)}. "
            "Hold out fewer rows, with a smaller --holdout."
        )
    return data.take(np.flatnonzero(kept)), data.take(np.flatnonzero(held)), validation


def _schema(table: Table, data: Dataset, options: FitOptions, *, labels_apart: bool) -> Schema:
    inputs = tuple(n for n in table.columns if labels_apart or n != data.target.column.name)
    return Schema(
        tuple(describe(column, data.features[name]) for name, column in data.columns.items()),
        inputs,
        len(inputs) if table.matrix is None else table.matrix.shape[1],
        table.named,
        tuple(missing_codes(options)),
        tuple(table.require_all(options.id, "--id")),
        data.groups_column if data.groups_column in table.columns else None,
    )


def _missed(aim: Aim, scored: Scored) -> list[Finding]:
    if aim.level is None or not scored.confusion[aim.positive].any():
        return []
    what, table, k = aim.name.partition("@")[2], scored.confusion, aim.positive
    rows = int((table[:, k] if what == "precision" else table[k]).sum())
    reached = table[k, k] / max(rows, 1)
    message = (
        f"The aim was a {what} of {aim.level:g}, but on unseen rows it is {reached:.2f} "
        f"({table[k, k]:,} of {rows:,}). "
        "The data may not allow that level, or have too few cases to set it by."
    )
    return [Finding("aim-not-met", None, message)] if reached < aim.level - 0.02 or rows < 5 else []
