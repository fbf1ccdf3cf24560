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
from rarebird.decision import Aim, shift_odds
from rarebird.findings import Finding
from rarebird.forms import Points, columns_read
from rarebird.parallel import Progress, as_task
from rarebird.study.dominant_column import dominant_column
from rarebird.study.fair_rule import FairRule
from rarebird.study.model import AnyModel, Model, joined
from rarebird.study.photos import familiar
from rarebird.study.recipe import Recipe
from rarebird.study.shortlist import shortlist
from rarebird.study.training import Training, train
from rarebird.workflows._fair import check_fair, make_fair
from rarebird.workflows._for_pretraining import prepare_pretraining
from rarebird.workflows._history import write_history
from rarebird.workflows._options import FitOptions
from rarebird.workflows._overlap import training_indexes, training_prints
from rarebird.workflows._scoring import (
    actual_labels,
    id_columns,
    prediction_table,
    resampling,
    score,
    score_new,
)
from rarebird.workflows._setup import Setup, described_columns, set_up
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
    #: The model that never saw the held-out rows. With --split-by, `model` was refitted on them.
    scored_model: AnyModel

    def importance(self, progress: Progress) -> list[list[Importance]]:
        seed, jobs = self.options.seed, self.options.jobs
        return [
            column_importance(data, own.fold_scorers, own.fold, seed, jobs, progress)
            for data, own in zip(self.setup.data.each(), self.trainings, strict=True)
        ]

    def predictions(self) -> pd.DataFrame:
        """A line for each row of the table, from a model that was not trained on that row."""
        setup, schema, inner = self.setup, self.scored_model.schema, self.trainings[0].fold
        n, trained = setup.table.n_rows, setup.data.rows
        fold = np.full(n, "unused", dtype=object)
        fold[trained] = np.arange(1, inner.max() + 2).astype(str)[inner]
        if setup.held is not None:
            fold[setup.labelled.rows[setup.held]] = "holdout"
        # A copy that was set aside gets the result of its original, which no model had seen either.
        copies, originals = setup.copies
        fold[copies] = fold[originals]
        unread = np.zeros(n, bool)
        if len(rest := np.flatnonzero(fold == "unused")):
            features = take_rows(schema.features(setup.table, self.options)[0], rest)
            unread[rest] = without_photo(features)
            groups = self.scored_model.each[0].groups_in(setup.table, self.options)[0]
            groups = None if groups is None else groups.iloc[rest]
        answers = []
        for model, own, judged in zip(
            self.scored_model.each, self.trainings, self.verdict.scored, strict=True
        ):
            p, decided = np.empty((n, own.scored.n_classes)), np.empty(n, int)
            for rows, scored in (trained, own.everyone), (trained[own.judged], own.scored):
                p[rows], decided[rows] = scored.p, scored.decided
            if setup.held is not None:
                held = setup.labelled.rows[setup.held]
                p[held], decided[held] = judged.p, judged.decided
            if len(rest):
                p[rest] = model.probabilities(features, self.options.jobs)
                decided[rest] = model.decide(p[rest], features, groups)
            p[copies], decided[copies] = p[originals], decided[originals]
            answers.append((p, decided))
        more = actual_labels(setup.as_read, n) | {"fold": fold}
        return prediction_table(
            self.model,
            setup.table,
            id_columns(self.model, setup.table, None),
            answers,
            more,
            unread,
        )


@dataclass(eq=False)
class _Trained:
    """A model for each label, trained on `data` less any columns that it never reads."""

    models: tuple[Model, ...]
    data: Dataset
    trainings: list[Training]
    extras: list[Extras]


def fit_model(
    source: Any, options: FitOptions, progress: Progress, y: Any = None, groups: Any = None
) -> Fit:
    progress("Reading and checking", 0, 1)
    setup = set_up(source, options, progress, y, groups)
    recipes = _recipes(setup.data, options)
    prepare_pretraining(setup, options, recipes)
    progress("Reading and checking", 1, 1)
    check_fair(setup.data, setup.aims, options)
    first = final = _train(setup, setup.data, setup.schema, recipes, options, progress)
    judged, tested, results = _judge(setup, first, options, progress)

    validation = setup.validation | resampling(judged)
    validation["folds"] = int(first.trainings[0].fold.max()) + 1
    if judged is first.data and len(first.trainings[0].judged) < len(judged.y):
        validation["kind"] = "one-fold"
    if validation["kind"] == "split-by":
        # The latest rows have been scored, and they are the ones most like the rows to come.
        data = setup.all_rows()
        schema = replace(setup.schema, columns=described_columns(data))
        final = _train(setup, data, schema, _recipes(data, options), options, progress)
        validation["refitted_rows"] = len(data.y)

    models, findings = [], []
    for label, (scored, more) in enumerate(results):
        model, data, aim = final.models[label], final.data.each()[label], setup.aims[label]
        _align(scored, first.models[label].threshold, model.threshold)
        models.append(replace(model, outcomes=Outcomes.of(scored, model.threshold)))
        extras, training = first.extras[label], first.trainings[label]
        extras.returning = setup.returning
        extras.one_column = dominant_column(
            setup.data.each()[label], training, aim, _pins(options), options.seed, options.jobs
        )
        findings.append(
            [
                *dict.fromkeys(final.data.findings),
                *check_sizes(data, training=True),
                *more,
                *_missed(aim, scored),
                *_about_methods(final.trainings[label]),
                *([extras.one_column.finding] if extras.one_column else []),
            ]
        )
    scores = [scored for scored, _ in results]
    verdict = Verdict(setup.table.name, scores, validation, findings, first.extras)
    return Fit(
        joined(tuple(models)),
        verdict,
        options,
        setup,
        first.trainings,
        tested,
        joined(first.models),
    )


def _pins(options: FitOptions) -> dict[str, str | None]:
    return {flag: getattr(options, flag) for flag in (*SLOTS, "recipe")}


def _recipes(data: Dataset, options: FitOptions) -> list[Recipe]:
    return shortlist(data, options.effort, _pins(options), options.recipe)


def _train(
    setup: Setup,
    data: Dataset,
    schema: Schema,
    recipes: list[Recipe],
    options: FitOptions,
    progress: Progress,
) -> _Trained:
    aims = setup.aims
    trainings = train(data, recipes, aims, options.folds, options.seed, options.jobs, progress)
    if not options.fair_blind:  # whose guess at the groups reads every column
        data, schema = _without_unread(data, schema, trainings)
    extras = [Extras(own.losses) for own in trainings]
    rules: list[FairRule | None] = [None] * len(aims)
    for label, own in enumerate(data.each() if options.fair else ()):
        rules[label], extras[label].trade_off = make_fair(
            own, aims[label], trainings[label], options, progress
        )
    prints, group_prints = training_prints(setup.table, data, schema)
    with as_task(options.jobs, progress):
        indexes = training_indexes(data, setup.network)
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
            indexes=indexes,
        )
        for own, aim, training, fair in zip(data.each(), aims, trainings, rules, strict=True)
    )
    return _Trained(models, data, trainings, extras)


def _judge(
    setup: Setup, trained: _Trained, options: FitOptions, progress: Progress
) -> tuple[Dataset, list[Floats] | None, list[tuple[Scored, list[Finding]]]]:
    """The rows that the figures come from, any --test probabilities, and each label's result."""
    jobs = options.jobs
    if (new := setup.new) is not None:
        tested, results = score_new(joined(trained.models), new, jobs, progress, setup.data)
        return new.labelled, tested, [(scored, new.about(more)) for scored, more in results]
    if setup.held is not None:
        held = setup.labelled.take(setup.held)
        results = [
            score(model, rows, model.probabilities(rows.features, jobs, progress), rows.sensitive)
            for model, rows in zip(trained.models, held.each(), strict=True)
        ]
        return held, None, results
    results = []
    for model, training in zip(trained.models, trained.trainings, strict=True):
        sensitive = trained.data.take(training.judged).sensitive
        notices = model.fair.notices(sensitive) if model.fair else []
        results.append((replace(training.scored, sensitive=sensitive), notices))
    return trained.data, None, results


def _align(scored: Scored, used: float | None, saved: float | None) -> None:
    """After a refit, line the curves up so that the saved threshold gives the decisions scored."""
    if used is not None and saved is not None and used != saved:
        scored.aligned = shift_odds(scored.p[:, scored.positive], used, saved)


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
