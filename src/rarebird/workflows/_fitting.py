"""From a table to a trained model and the rows that judge it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, take_rows
from rarebird.assess.curves import Outcomes
from rarebird.assess.importance import Importance, column_importance
from rarebird.assess.metrics import Scored
from rarebird.catalog import SLOTS
from rarebird.data.checks import check_sizes
from rarebird.data.dataset import Dataset
from rarebird.data.prepare import without_photo
from rarebird.data.schema import Schema
from rarebird.decision import Aim
from rarebird.findings import Finding
from rarebird.forms import Points, columns_read
from rarebird.parallel import Progress
from rarebird.study.fair_rule import FairRule
from rarebird.study.model import AnyModel, Model, joined
from rarebird.study.photos import familiar
from rarebird.study.shortlist import shortlist
from rarebird.study.training import Training, train
from rarebird.workflows._fair import check_fair, make_fair
from rarebird.workflows._for_pretraining import prepare_pretraining
from rarebird.workflows._history import write_history
from rarebird.workflows._options import FitOptions
from rarebird.workflows._scoring import (
    actual_labels,
    id_columns,
    prediction_table,
    score,
    score_new,
    training_prints,
)
from rarebird.workflows._setup import Setup, set_up
from rarebird.workflows._verdict import Extras, Verdict


@dataclass(eq=False)
class Fit:
    model: AnyModel
    verdict: Verdict
    options: FitOptions
    setup: Setup
    trainings: list[Training]
    #: Each label's probabilities for the --test table.
    tested: list[Floats] | None

    def importance(self, progress: Progress) -> list[list[Importance]]:
        seed, jobs = self.options.seed, self.options.jobs
        return [
            column_importance(data, own.fold_scorers, own.fold, seed, jobs, progress)
            for data, own in zip(self.setup.data.each(), self.trainings, strict=True)
        ]

    def predictions(self) -> pd.DataFrame:
        """A line for each row of the table, from a model that was not trained on that row."""
        setup, schema, inner = self.setup, self.model.schema, self.trainings[0].fold
        n, trained = setup.table.n_rows, setup.data.rows
        fold = np.full(n, "unused", dtype=object)
        fold[trained] = np.arange(1, inner.max() + 2).astype(str)[inner]
        if setup.held is not None:
            fold[setup.labelled.rows[setup.held]] = "holdout"
        unread = np.zeros(n, bool)
        if len(rest := np.flatnonzero(fold == "unused")):
            features = take_rows(schema.features(setup.table, self.options)[0], rest)
            unread[rest] = without_photo(features)
            groups = self.model.each[0].groups_in(setup.table, self.options)[0]
            groups = None if groups is None else groups.iloc[rest]
        answers = []
        for model, own, judged in zip(
            self.model.each, self.trainings, self.verdict.scored, strict=True
        ):
            p, decided = np.empty((n, own.scored.n_classes)), np.empty(n, int)
            for rows, scored in (trained, own.everyone), (trained[own.judged], own.scored):
                p[rows], decided[rows] = scored.p, scored.decided
            if setup.held is not None:
                p[fold == "holdout"], decided[fold == "holdout"] = judged.p, judged.decided
            if len(rest):
                p[rest] = model.probabilities(features, self.options.jobs)
                decided[rest] = model.decide(p[rest], features, groups)
            answers.append((p, decided))
        more = actual_labels(setup.labelled, n) | {"fold": fold}
        return prediction_table(
            self.model,
            setup.table,
            id_columns(self.model, setup.table, None),
            answers,
            more,
            unread,
        )


def fit_model(
    source: Any, options: FitOptions, progress: Progress, y: Any = None, groups: Any = None
) -> Fit:
    progress("Reading and checking", 0, 1)
    setup = set_up(source, options, y, groups)
    data, aims, schema, jobs = setup.data, setup.aims, setup.schema, options.jobs
    pins = {slot: getattr(options, slot) for slot in SLOTS}
    recipes = shortlist(data, options.effort, pins, options.recipe)
    prepare_pretraining(setup, options, recipes)
    progress("Reading and checking", 1, 1)

    check_fair(data, aims, options)
    trainings = train(data, recipes, aims, options.folds, options.seed, jobs, progress)
    if not options.fair_blind:  # whose guess at the groups reads every column
        data, schema = _without_unread(data, schema, trainings)
    extras = [Extras(own.losses) for own in trainings]
    rules: list[FairRule | None] = [None] * len(aims)
    for label, own in enumerate(data.each() if options.fair else ()):
        rules[label], extras[label].trade_off = make_fair(
            own, aims[label], trainings[label], options, progress
        )
    prints, group_prints = training_prints(setup.table, data, schema)
    models = tuple(
        Model(
            schema=schema,
            target=own.target,
            positive=aim.positive,
            class_counts=own.class_counts,
            scorer=training.scorer,
            rule=training.layer.rule,
            prints=np.union1d(prints, setup.taught),
            group_prints=group_prints,
            history=write_history(own, recipes, aim, training, options, setup.digest),
            fair=fair,
            familiar=familiar(own, training.scorer, options.seed),
        )
        for own, aim, training, fair in zip(data.each(), aims, trainings, rules, strict=True)
    )
    model = joined(models)

    tested, judged = None, data
    results: list[tuple[Scored, list[Finding]]] = []
    for own_model, training in zip(models, trainings, strict=True):
        sensitive = data.take(training.judged).sensitive
        notices = own_model.fair.notices(sensitive) if own_model.fair else []
        results.append((replace(training.scored, sensitive=sensitive), notices))
    if setup.new is not None:
        tested, results = score_new(model, setup.new, jobs, progress, setup.data)
        judged, results = setup.new.labelled, [(s, setup.new.about(more)) for s, more in results]
    elif setup.held is not None:
        judged = setup.labelled.take(setup.held)
        results = [
            score(own, rows, own.probabilities(rows.features, jobs, progress), rows.sensitive)
            for own, rows in zip(models, judged.each(), strict=True)
        ]
    models = tuple(
        replace(own, outcomes=Outcomes.of(scored, own.threshold))
        for own, (scored, _) in zip(models, results, strict=True)
    )
    model = joined(models)
    findings = [
        [
            *data.findings,
            *check_sizes(own, training=True),
            *more,
            *_missed(aim, scored),
            *_about_methods(training),
        ]
        for own, aim, training, (scored, more) in zip(
            data.each(), aims, trainings, results, strict=True
        )
    ]
    folds = int(trainings[0].fold.max()) + 1
    validation = setup.validation | {"folds": folds, "groups": judged.resampled_by}
    if judged is data and len(trainings[0].judged) < len(data.y):
        validation["kind"] = "one-fold"
    verdict = Verdict(
        setup.table.name, [scored for scored, _ in results], validation, findings, extras
    )
    return Fit(model, verdict, options, setup, trainings, tested)


def _without_unread(
    data: Dataset, schema: Schema, trainings: list[Training]
) -> tuple[Dataset, Schema]:
    """Leave out the columns that the model never looks at, so that new rows can lack them."""
    read = [columns_read(own.scorer) for own in trainings]
    unread = [name for name in data.columns if all(own and name not in own for own in read)]
    if not unread:
        return data, schema
    data = replace(data, insisted=frozenset())
    reason = "it adds nothing to this model, so new rows can do without it."
    data.leave_out(dict.fromkeys(unread, ("adds-nothing", reason)))
    return data, replace(schema, columns=tuple(c for c in schema.columns if c.name in data.columns))


def _about_methods(training: Training) -> list[Finding]:
    findings = [Finding("method-note", None, note) for note in training.notes]
    if any(isinstance(part, Points) for part in training.scorer.parts()):
        message = (
            "This learner predicts by comparing with training rows, so the model file holds them, "
            "encoded but recoverable. Share it only as you would share the data."
        )
        findings.append(Finding("model-holds-rows", None, message))
    return findings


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
