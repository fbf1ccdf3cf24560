"""Cross-validate recipes, fit the decision layer on top, and refit the chosen members."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from rarebird.arrays import Floats, Ints
from rarebird.assess.metrics import Scored
from rarebird.data.dataset import Dataset
from rarebird.data.folds import make_folds, splits_of
from rarebird.decision import Aim, Layer, cross_fit, fit_layer
from rarebird.forms import Form
from rarebird.parallel import Progress, run_all
from rarebird.study.model import Standing
from rarebird.study.recipe import Recipe
from rarebird.study.runner import Task, run_tasks, seeded
from rarebird.study.stage import Fitted, restored


@dataclass(eq=False)
class Training:
    scorer: Form
    layer: Layer
    #: Each row as predicted by members and a decision layer that were fitted without it.
    scored: Scored
    fold: Ints
    fold_scorers: list[Form]
    leaderboard: tuple[Standing, ...]
    notes: list[str]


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
    fitted = fit([Task(*task) for task in product(splits, recipes, labels)], "Cross-validating")

    def blend(label: int, own: Dataset) -> tuple[list[Layer], Scored, tuple[Standing, ...]]:
        y, aim = own.y, aims[label]
        members = np.empty((len(recipes), len(y), len(own.target.classes)), np.float32)
        for split, (m, recipe) in product(splits, enumerate(recipes)):
            result = fitted[Task(split, recipe, label)]
            members[m, split.test] = restored(np.asarray(result.plain), result.factors)
        among = [split.train for split in (*splits, whole)]
        layers = run_all(
            lambda rows: fit_layer(members, y, rows, aim, seed), among, jobs, progress, "Blending"
        )
        scored = cross_fit(members, y, fold, layers[:-1], layers[-1], aim)
        scored = replace(scored, groups=data.groups, seed=seed)
        return layers, scored, _leaderboard(recipes, members, layers[-1].weights, scored, jobs)

    def chosen(layer: Layer) -> list[Recipe]:
        return [recipe for recipe, weight in zip(recipes, layer.weights, strict=True) if weight]

    blends = [blend(label, own) for label, own in enumerate(data.each())]
    final = [Task(whole, recipe, j) for j in labels for recipe in chosen(blends[j][0][-1])]
    fitted |= fit(final, "Fitting the model")
    trainings = []
    for label, (layers, scored, board) in enumerate(blends):
        *by_fold, scorer = (
            layer.scorer([fitted[Task(split, recipe, label)].form for recipe in chosen(layer)])
            for layer, split in zip(layers, (*splits, whole), strict=True)
        )
        notes = [note for task in final if task.label == label for note in fitted[task].notes]
        notes = list(dict.fromkeys(notes))
        trainings.append(Training(scorer, layers[-1], scored, fold, by_fold, board, notes))
    return trainings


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
