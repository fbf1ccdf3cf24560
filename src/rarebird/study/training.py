"""Cross-validate recipes, fit the decision layer on top, and refit the chosen members."""

from dataclasses import dataclass, replace

import numpy as np

from rarebird.arrays import Floats, Ints
from rarebird.assess.metrics import Scored
from rarebird.data.dataset import Dataset
from rarebird.data.folds import make_folds
from rarebird.decision import Aim, Layer, cross_fit, fit_layer
from rarebird.forms import Form
from rarebird.parallel import Progress, run_all
from rarebird.study.model import Standing
from rarebird.study.recipe import Recipe
from rarebird.study.runner import fit_recipes


@dataclass(eq=False)
class Training:
    scorer: Form
    layer: Layer
    #: Each row as predicted by members and a decision layer that were fitted without it.
    scored: Scored
    fold: Ints
    fold_scorers: list[Form]
    leaderboard: tuple[Standing, ...]


def train(
    data: Dataset,
    recipes: list[Recipe],
    aim: Aim,
    folds: int,
    seed: int,
    jobs: int | None,
    progress: Progress,
) -> Training:
    y, everything = data.y, np.arange(len(data.y))
    fold = make_folds(y, data.together, folds, seed)
    splits = [(everything[fold != k], everything[fold == k]) for k in range(fold.max() + 1)]
    fitted = fit_recipes(data, recipes, splits, seed, jobs, progress, "Cross-validating")
    members = np.empty((len(recipes), len(y), len(data.target.classes)), np.float32)
    for (_, test), results in zip(splits, fitted, strict=True):
        members[:, test] = [result.p for result in results]

    among = [*(rows for rows, _ in splits), everything]
    *layers, saved = run_all(
        lambda rows: fit_layer(members, y, rows, aim, seed), among, jobs, progress, "Blending"
    )
    scored = replace(cross_fit(members, y, fold, layers, saved, aim), groups=data.groups, seed=seed)
    chosen = [recipe for recipe, weight in zip(recipes, saved.weights, strict=True) if weight]
    (final,) = fit_recipes(
        data, chosen, [(everything, None)], seed, jobs, progress, "Fitting the model"
    )
    fold_scorers = [
        layer.scorer([r.form for r, weight in zip(results, layer.weights, strict=True) if weight])
        for layer, results in zip(layers, fitted, strict=True)
    ]
    board = _leaderboard(recipes, members, saved.weights, scored, jobs)
    return Training(saved.scorer([r.form for r in final]), saved, scored, fold, fold_scorers, board)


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
