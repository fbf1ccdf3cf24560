"""The splits that every recipe of a comparison faces, and a recipe's predictions for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from rarebird.arrays import Floats, Ints
from rarebird.assess.metrics import Scored
from rarebird.data.dataset import Dataset
from rarebird.data.folds import make_folds, splits_of
from rarebird.decision import Aim, cross_fit, fit_layer
from rarebird.study.fair_rule import Cases
from rarebird.study.grid import Contender
from rarebird.study.mitigation import Mitigation
from rarebird.study.outcomes import Outcome
from rarebird.study.runner import Split, Task, seeded
from rarebird.study.stage import restored


@dataclass(frozen=True, eq=False)
class Trial:
    """One repeat: folds of the training rows, and perhaps other rows to be scored instead."""

    rows: Ints
    fold: Ints
    folds: list[Split]
    final: Split | None
    #: The labels of the scored rows, and their places among all rows that any repeat may score.
    truth: Ints
    places: Ints
    seed: int
    #: The dataset in which `places` count.
    judged: Dataset

    @classmethod
    def plan(
        cls, data: Dataset, rows: Ints, held: Ints | Dataset | None, folds: int, seed: int
    ) -> Self:
        """The very splits and seeds that `fit` would use."""
        together = None if data.together is None else data.together[rows]
        fold = make_folds(data.Y[rows], together, folds, seed)
        inner = seeded([(rows[train], rows[test]) for train, test in splits_of(fold)], seed)
        if held is None:
            return cls(rows, fold, inner, None, data.Y[rows], rows, seed, data)
        (final,) = seeded([(rows, None)], seed)
        if isinstance(held, Dataset):
            final, places = replace(final, outside=held.features), np.arange(len(held.y))
            return cls(rows, fold, inner, final, held.Y, places, seed, held)
        return cls(rows, fold, inner, replace(final, test=held), data.Y[held], held, seed, data)

    def splits(self, contender: Contender) -> list[Split]:
        """With rows held out, the folds serve only to fit the decision layer."""
        if self.final is None:
            return self.folds
        return [*self.folds * (contender.decisions == "tuned"), self.final]

    @property
    def parts(self) -> list[Ints]:
        """The scored rows of each split."""
        if self.final is None:
            return [test for _, test in splits_of(self.fold)]
        return [np.arange(len(self.places))]

    def score(
        self,
        data: Dataset,
        contender: Contender,
        outcomes: Mapping[Task, Outcome],
        label: int,
        aim: Aim,
        fair: Mitigation | None,
    ) -> Scored:
        """`fair` is for this label of the training rows. It applies only to tuned decisions."""
        tuned, truth = contender.decisions == "tuned", self.truth[:, label]

        def p(split: Split) -> Floats:
            own = outcomes[Task(split, contender.recipe, label)]
            return restored(own.plain, own.factors) if tuned else own.plain

        def out_of_fold() -> Floats:
            stacked = np.vstack([p(split) for split in self.folds])
            return stacked[np.argsort(np.argsort(self.fold, kind="stable"))]

        if not tuned:
            plain = out_of_fold() if self.final is None else p(self.final)
            return Scored(truth, plain, plain.argmax(axis=1), aim.positive, costs=aim.costs)
        members, y = out_of_fold().astype(np.float32)[None], data.Y[self.rows, label]
        if self.final is None:
            among = [train for train, _ in splits_of(self.fold)]
            layers = [fit_layer(members, y, rows, aim, self.seed) for rows in among]
            scored = cross_fit(members, y, self.fold, layers, layers[0], aim)
            if fair:
                rules = [layer.rule for layer in layers]
                scored = fair.cross_fit(scored, np.arange(len(y)), self.fold, rules)[0]
            return replace(scored, costs=aim.costs)
        layer = fit_layer(members, y, np.arange(len(y)), aim, self.seed)
        held = layer.probabilities(p(self.final)[None])
        decided = layer.rule.apply(held)
        if fair:
            rule = fair.rule(layer.probabilities(members), np.arange(len(y)), layer.rule)
            decided = rule.decide(held, decided, Cases.of(self.judged).take(self.places))
        return Scored(truth, held, decided, aim.positive, costs=aim.costs)


def tasks_for(trials: Sequence[Trial], contenders: Sequence[Contender], labels: int) -> list[Task]:
    """Split by split, with recipes that begin alike side by side, so that few stages are held."""
    tasks = []
    ordered = sorted(contenders, key=lambda own: [str(step) for step in own.recipe.steps[:-1]])
    for trial in trials:
        for split, own, label in product([*trial.folds, trial.final], ordered, range(labels)):
            if split is not None and split in trial.splits(own):
                tasks.append(Task(split, own.recipe, label))
    return list(dict.fromkeys(tasks))
