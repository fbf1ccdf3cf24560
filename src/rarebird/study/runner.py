"""The only place where a recipe is fitted, and only ever on the rows given for training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from threading import Lock

import numpy as np

from rarebird.arrays import Floats, Ints, Rows, ratio, take_rows
from rarebird.catalog import Step
from rarebird.data.dataset import Dataset
from rarebird.forms import Chain, ClassMap, Form, Linear
from rarebird.parallel import Progress, run_all
from rarebird.study.recipe import Recipe

BLOCK = 20_000  # rows scored at once


@dataclass(frozen=True, eq=False)
class _Stage:
    """The training rows after some steps, with the forms that take new rows to the same place."""

    X: Rows
    y: Ints
    weights: Floats | None
    forms: tuple[Form, ...]
    test: Rows | None


@dataclass(frozen=True, eq=False)
class Fitted:
    #: Gives probabilities of all the classes, at their real shares.
    form: Form
    #: Those probabilities for the test rows.
    p: Floats | None


class _Trainer:
    """Fits recipes to one set of training rows, running each shared run of first steps once."""

    def __init__(self, data: Dataset, train: Ints, test: Ints | None, seed: int, uses: int) -> None:
        self._data, self._train, self._test, self._seed = data, train, test, seed
        self._stages: dict[tuple[Step, ...], _Stage] = {}
        self._locks: dict[tuple[Step, ...], Lock] = {}
        self._uses, self._counter = uses, Lock()

    def fit(self, recipe: Recipe) -> Fitted:
        stage = self._stage(recipe.steps[:-1])
        width = len(self._data.target.classes)
        classes = np.unique(stage.y)
        if len(classes) == 1:
            certain = Linear(np.zeros((stage.X.shape[1], 1)), np.ones(1))
            head: tuple[Form, ...] = certain, ClassMap(classes, np.ones(1), width)
        else:
            learner = recipe.steps[-1].make(self._seed).fit(stage.X, stage.y, stage.weights)
            real = np.bincount(self._data.y[self._train], minlength=width)
            seen = np.bincount(stage.y, stage.weights, width)
            factors = ratio(real, seen, 1.0)[classes] / learner.tilt_
            head = learner.form_, ClassMap(classes, factors / factors.max(), width)
        p = None
        if stage.test is not None:
            p = np.vstack([Chain(head).apply(block) for block in blocks_of(stage.test)])
        with self._counter:
            self._uses -= 1
            if not self._uses:
                self._stages.clear()
        return Fitted(Chain((*stage.forms, *head)), p)

    def _stage(self, steps: tuple[Step, ...]) -> _Stage:
        with self._locks.setdefault(steps, Lock()):
            if steps not in self._stages:
                self._stages[steps] = (
                    self._run(steps[-1], self._stage(steps[:-1])) if steps else self._start()
                )
            return self._stages[steps]

    def _start(self) -> _Stage:
        data, train = self._data, self._train
        weights = None if data.weights is None else data.weights[train]
        test = None if self._test is None else take_rows(data.features, self._test)
        X = data.features if len(train) == len(data.y) else take_rows(data.features, train)
        return _Stage(X, data.y[train], weights, (), test)

    def _run(self, step: Step, stage: _Stage) -> _Stage:
        method = step.make(self._seed)
        if step.slot == "sampler":
            X, y = method.fit_resample(stage.X, stage.y)
            weights = None if stage.weights is None else stage.weights[method.sample_indices_]
            return replace(stage, X=X, y=y, weights=weights)
        X = method.fit_transform(stage.X, stage.y)
        test = None if stage.test is None else method.form_.apply(stage.test)
        return replace(stage, X=X, forms=(*stage.forms, method.form_), test=test)


def fit_recipes(
    data: Dataset,
    recipes: Sequence[Recipe],
    splits: Sequence[tuple[Ints, Ints | None]],
    seed: int,
    jobs: int | None,
    progress: Progress,
    stage: str,
) -> list[list[Fitted]]:
    """Fit every recipe to each split's training rows and score its test rows."""
    seeds = np.random.default_rng([seed, 6]).integers(2**31 - 1, size=len(splits)).tolist()
    trainers = [
        _Trainer(data, *split, s, len(recipes)) for split, s in zip(splits, seeds, strict=True)
    ]
    tasks = [(trainer, recipe) for trainer in trainers for recipe in recipes]
    fitted = run_all(lambda task: task[0].fit(task[1]), tasks, jobs, progress, stage)
    return [fitted[start : start + len(recipes)] for start in range(0, len(fitted), len(recipes))]


def blocks_of(X: Rows) -> list[Rows]:
    if X.shape[0] <= BLOCK:
        return [X]
    return [take_rows(X, slice(start, start + BLOCK)) for start in range(0, X.shape[0], BLOCK)]
