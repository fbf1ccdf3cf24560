"""Cross-validate recipes, fit the decision layer on top, and refit the chosen members."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from rarebird.arrays import Floats, Ints
from rarebird.assess.metrics import Scored
from rarebird.data.dataset import Dataset
from rarebird.data.folds import make_folds, splits_of
from rarebird.decision import Aim, Layer, cross_fit, fit_layer
from rarebird.forms import Form
from rarebird.neural import Losses
from rarebird.parallel import Progress, run_all
from rarebird.study.heats import idle, on_trial
from rarebird.study.model import Standing
from rarebird.study.recipe import Recipe
from rarebird.study.runner import Split, Task, run_tasks, seeded
from rarebird.study.stage import Fitted, restored

#: The learners that are costly, and the rows up to which they are trained for every fold even so.
_AFFORDABLE = {"fine-tune": 1_500, "cnn": 300}


@dataclass(eq=False)
class Training:
    scorer: Form
    layer: Layer
    #: The rows `judged`, each as predicted by members and a decision layer fitted without it.
    scored: Scored
    #: Every row, or only the first fold's where a member is too costly for the others.
    judged: Ints
    #: Likewise for every row, without such a member. `fold_scorers` gave these.
    everyone: Scored
    fold: Ints
    fold_scorers: list[Form]
    leaderboard: tuple[Standing, ...]
    notes: list[str]
    #: The parts into which the rows `judged` were cut for the decision layer, and their layers.
    parts: Ints
    layers: list[Layer]
    #: A network's, in each fold.
    losses: list[Losses]
    #: The members that added nothing in the first fold, and were trained for no other.
    dropped: list[Recipe]


@dataclass(eq=False)
class _Blend:
    recipes: list[Recipe]
    #: One for each fold, and then that for all the rows.
    layers: list[Layer]
    scored: Scored
    leaderboard: tuple[Standing, ...]

    def chosen(self, at: int = -1) -> list[Recipe]:
        return [
            r for r, weight in zip(self.recipes, self.layers[at].weights, strict=True) if weight
        ]

    def scorer(self, at: int, split: Split, label: int, fitted: Mapping[Task, Fitted]) -> Form:
        return self.layers[at].scorer([fitted[Task(split, r, label)].form for r in self.chosen(at)])


def train(
    data: Dataset,
    recipes: list[Recipe],
    aims: Sequence[Aim],
    folds: int,
    seed: int,
    jobs: int | None,
    progress: Progress,
) -> list[Training]:
    """A model for each of the data's labels, all on the same folds."""

    def fit(tasks: list[Task], stage: str) -> dict[Task, Fitted]:
        positives = [aim.positive for aim in aims]
        fitted = run_tasks(data, positives, tasks, lambda _, fit: fit(), jobs, progress, stage)
        return dict(zip(tasks, fitted, strict=True))

    everything, labels = np.arange(len(data.y)), range(len(aims))
    fold = make_folds(data.Y, data.together, folds, seed)
    splits, (whole,) = seeded(splits_of(fold), seed), seeded([(everything, None)], seed)
    costly = _too_costly(data, recipes, fold)
    cheap = [recipe for recipe in recipes if recipe not in costly]
    fitted, dropped = dict[Task, Fitted](), list[Recipe]()
    if tried := on_trial(cheap, first := data.Y[fold == 0]):
        fitted = fit(
            [Task(*task) for task in product(splits[:1], cheap, labels)], "Trying learners"
        )
        dropped = idle(
            tried,
            [
                {r: _likelihood(fitted[Task(splits[0], r, n)], y) for r in cheap}
                for n, y in enumerate(first.T)
            ],
        )
        recipes, cheap = ([r for r in own if r not in dropped] for own in (recipes, cheap))
    tasks = (Task(*task) for task in product(splits, cheap, labels))
    fitted |= fit([task for task in tasks if task not in fitted], "Cross-validating")
    if costly:
        fitted |= fit([Task(*task) for task in product([whole, splits[0]], costly, labels)], "")

    def blend(label: int, among: list[Recipe], rows: Ints, parts: Ints) -> _Blend:
        own, aim = data.each()[label], aims[label]
        members = np.empty((len(among), len(own.y), len(own.target.classes)), np.float32)
        for split, (m, recipe) in product(splits, enumerate(among)):
            if result := fitted.get(Task(split, recipe, label)):
                members[m, split.test] = restored(np.asarray(result.plain), result.factors)
        members, y = members[:, rows], own.y[rows]
        subsets = [*(train for train, _ in splits_of(parts)), np.arange(len(y))]
        layers = run_all(
            lambda some: fit_layer(members, y, some, aim, seed), subsets, jobs, progress, "Blending"
        )
        scored = cross_fit(members, y, parts, layers[:-1], layers[-1], aim)
        groups = None if data.units is None else data.units[rows]
        scored = replace(scored, groups=groups, seed=seed)
        board = _leaderboard(among, members, layers[-1].weights, scored, jobs)
        return _Blend(among, layers, scored, board)

    judged, parts = everything, fold
    blends = crossed = [blend(label, cheap, everything, fold) for label in labels]
    if costly:
        judged = np.flatnonzero(fold == 0)
        parts = make_folds(data.Y[judged], data.take(judged).together, folds, seed)
        blends = [blend(label, recipes, judged, parts) for label in labels]
    final = [Task(whole, recipe, label) for label in labels for recipe in blends[label].chosen()]
    fitted |= fit([task for task in final if task not in fitted], "Fitting the model")
    return [
        Training(
            own.scorer(-1, whole, label, fitted),
            own.layers[-1],
            own.scored,
            judged,
            every.scored,
            fold,
            [every.scorer(k, split, label, fitted) for k, split in enumerate(splits)],
            own.leaderboard,
            list(
                dict.fromkeys(
                    n for task in final if task.label == label for n in fitted[task].notes
                )
            ),
            parts,
            own.layers[:-1],
            [
                found
                for split, r in product(splits, cheap)
                if (found := fitted[Task(split, r, label)].losses)
            ],
            dropped,
        )
        for label, (own, every) in enumerate(zip(blends, crossed, strict=True))
    ]


def _likelihood(fitted: Fitted, y: Ints) -> Floats:
    return restored(np.asarray(fitted.plain), fitted.factors)[np.arange(len(y)), y]


def _too_costly(data: Dataset, recipes: list[Recipe], fold: Ints) -> list[Recipe]:
    """The members to train for the first fold only, if that fold can judge the whole blend."""
    costly = [r for r in recipes if len(data.y) > _AFFORDABLE.get(r.steps[-1].name, np.inf)]
    if len(costly) in (0, len(recipes)):
        return []
    first = data.take(np.flatnonzero(fold == 0))
    whole = all(
        (own.class_counts > 0).sum() == (every.class_counts > 0).sum()
        for own, every in zip(first.each(), data.each(), strict=True)
    )
    return costly if whole and (first.together is None or np.ptp(first.together)) else []


def _leaderboard(
    recipes: list[Recipe], members: Floats, weights: Floats, blend: Scored, jobs: int | None
) -> tuple[Standing, ...]:
    shares = np.maximum(np.bincount(blend.y, minlength=blend.n_classes), 1e-9)

    def standing(line: tuple[str, float | None, Floats]) -> Standing:
        name, weight, p = line
        # One plain rule for every line, so that they can be compared whatever the aim.
        points = Scored(blend.y, p, (p / shares).argmax(axis=1), blend.positive).points()
        shown = ("balanced_accuracy", "roc_auc", "average_precision", "brier")
        return Standing(
            name, weight, tuple((n, None if np.isnan(points[n]) else points[n]) for n in shown)
        )

    lines = [(r.name, float(w), p) for r, w, p in zip(recipes, weights, members, strict=True)]
    top = "calibrated blend" if len(recipes) > 1 else "after calibration"
    return tuple(
        run_all(standing, [(top, None, blend.p), *sorted(lines, key=lambda line: -line[1])], jobs)
    )
