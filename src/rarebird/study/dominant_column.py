"""Whether one column carries most of a model's skill, as a leak that no check knows would."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from rarebird.arrays import Floats, Ints, thin_classes
from rarebird.assess.importance import shuffled_probabilities
from rarebird.assess.metrics import Scored
from rarebird.data.checks import column_strength
from rarebird.data.dataset import Dataset
from rarebird.data.folds import splits_of
from rarebird.decision import Aim
from rarebird.errors import RarebirdError
from rarebird.findings import Finding
from rarebird.parallel import run_all, silent
from rarebird.photos import photo_columns
from rarebird.study.recipe import Recipe, thin
from rarebird.study.runner import Task, run_tasks, seeded
from rarebird.study.shortlist import shortlist
from rarebird.study.stage import restored
from rarebird.study.training import Training

_LEAST_AUC = 0.65  # Below this, there is too little skill to share out.
_SCREENED_ROWS, _SCREENED_COLUMNS = 600, 500
_REFITTED_ROWS = 10_000


@dataclass(frozen=True)
class DominantColumn:
    """A column without which the ROC AUC falls over half of the way to chance."""

    column: str
    #: Both figures are from cross-validation on the training rows.
    roc_auc: float
    roc_auc_without: float

    @property
    def sentence(self) -> str:
        return (
            f"Most of the model's skill comes from {self.column!r}: without that column, the "
            f"cross-validated ROC AUC falls from {self.roc_auc:.2f} to {self.roc_auc_without:.2f}."
        )

    @property
    def finding(self) -> Finding:
        advice = f"If it is only known after the outcome, add --drop {self.column!r}."
        return Finding("one-column", self.column, f"{self.sentence} {advice}")


def dominant_column(
    data: Dataset,
    training: Training,
    aim: Aim,
    pins: Mapping[str, str | None],
    seed: int,
    jobs: int | None,
) -> DominantColumn | None:
    """Find such a column for one label, and cross-validate quick learners without it.

    Training again is costly, so a column must first be strong alone, and then be missed when it is
    shuffled. Shuffling overstates a column's part, since no other column can take its place.
    """
    if len(data.columns) < 2:
        return None
    rows = thin_classes(data.y, _SCREENED_ROWS, np.random.default_rng([seed, 8]))[0]
    auc = _roc_auc(data.y, training.everyone.p, aim)
    if not auc >= _LEAST_AUC or not (names := _strongest(data.take(rows), auc)):
        return None
    shuffled = _with_each_shuffled(data, rows, names, training, aim, seed, jobs)
    if shuffled[1:].min() - 0.5 > 0.6 * (shuffled[0] - 0.5):
        return None
    name, halfway = names[int(shuffled[1:].argmin())], (auc + 0.5) / 2
    rest = _without(data, name)
    scored = thin_classes(data.y, 2 * _REFITTED_ROWS, np.random.default_rng([seed, 10]))[0]

    def without(recipes: list[Recipe]) -> float:
        """The quickest learner goes first. If it does well enough, the others need not run."""
        total = np.zeros((len(scored), len(data.target.classes)))
        for recipe in reversed(recipes):
            total += _out_of_fold(rest, recipe, training.fold, scored, aim, seed, jobs)
            if (figure := _roc_auc(data.y[scored], total, aim)) >= halfway:
                break
        return figure

    # The pinned steps may need that very column, and the default ones a network that is not there.
    for steps in (pins, dict.fromkeys(pins)):
        with suppress(RarebirdError):
            figure = without(_members(data, rest, steps))
            return DominantColumn(name, auc, figure) if figure < halfway else None
    return None


def _roc_auc(y: Ints, p: Floats, aim: Aim) -> float:
    return Scored(y, p, y, aim.positive).points()["roc_auc"]


def _strongest(sample: Dataset, auc: float) -> list[str]:
    """Any texts and photos, and up to two other columns that alone give much of the skill."""
    whole = [name for name, column in sample.columns.items() if column.kind in ("text", "image")]
    others = [name for name in sample.columns if name not in whole]
    if len(others) > _SCREENED_COLUMNS:
        numbers = sample.features[others].select_dtypes("number")
        gaps = numbers.groupby(sample.y).mean().std() / numbers.std()
        others = [
            *gaps.nlargest(_SCREENED_COLUMNS // 10).index,
            *(n for n in others if n not in gaps),
        ]
    chance = 1 / len(np.unique(sample.y))
    skill = {
        n: (column_strength(sample.features[n], sample.y) - chance) / (1 - chance) for n in others
    }
    best = sorted(skill, key=skill.__getitem__, reverse=True)[:2]
    return [*whole[:2], *(name for name in best if skill[name] >= 0.4 * (auc - 0.5))]


def _with_each_shuffled(
    data: Dataset,
    rows: Ints,
    names: list[str],
    training: Training,
    aim: Aim,
    seed: int,
    jobs: int | None,
) -> Floats:
    """The out-of-fold ROC AUC of these rows as they are, and then with each column shuffled."""
    frame, fold = data.features.iloc[rows], training.fold[rows]
    donors = data.features.iloc[
        np.random.default_rng([seed, 9]).integers(len(data.y), size=len(rows))
    ]
    folds = np.unique(fold).tolist()
    parts = run_all(
        lambda k: shuffled_probabilities(
            training.fold_scorers[k], frame[fold == k], donors[fold == k], names
        ),
        folds,
        jobs,
    )
    y = data.y[rows][np.argsort(fold, kind="stable")]
    return np.array([_roc_auc(y, p, aim) for p in np.concatenate(parts, axis=1)])


def _without(data: Dataset, name: str) -> Dataset:
    columns = {other: column for other, column in data.columns.items() if other != name}
    features, every = data.features[list(columns)], frozenset(columns)
    return replace(data, features=features, columns=columns, insisted=every, findings=[])


def _members(data: Dataset, rest: Dataset, pins: Mapping[str, str | None]) -> list[Recipe]:
    """The pinned recipe or else the quick ones, for the columns of `rest`. The slowest is first."""
    if pins["pretrain"] or any(c.kind in ("text", "image") for c in data.columns.values()):
        # The pinned steps may need the very column that is missing, or be far too slow.
        encode = pins["encode"] if photo_columns(rest.features) else None
        pins = dict.fromkeys(pins) | {"encode": encode}
    members = shortlist(rest, "quick", pins, pins["recipe"])
    return [Recipe.of(thin(_REFITTED_ROWS, len(data.y)), *member.steps) for member in members]


def _out_of_fold(
    data: Dataset, recipe: Recipe, fold: Ints, scored: Ints, aim: Aim, seed: int, jobs: int | None
) -> Floats:
    """The probabilities of the rows `scored`, each from the recipe as fitted to the other folds."""
    parts = ((train, np.intersect1d(test, scored)) for train, test in splits_of(fold))
    splits = seeded([(train, test) for train, test in parts if len(test)], seed)
    tasks = [Task(split, recipe, 0) for split in splits]
    results = run_tasks(data, [aim.positive], tasks, lambda _, fit: fit(), jobs, silent, "")
    p = np.zeros((len(data.y), len(data.target.classes)))
    for split, fitted in zip(splits, results, strict=True):
        p[split.test] = restored(np.asarray(fitted.plain), fitted.factors)
    return p[scored]
