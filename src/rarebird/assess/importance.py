"""Which columns matter: how much worse the predictions get when one is shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rarebird.arrays import Flags, Floats, Ints, thin_classes
from rarebird.assess.resample import Estimate, Resampler
from rarebird.data.checks import column_strength
from rarebird.data.dataset import Dataset
from rarebird.forms import Form
from rarebird.parallel import Progress, run_all
from rarebird.photos import photo_columns

_ROWS = 1_500
_COLUMNS, _OF_WIDE, _WIDE = 60, 20, 1_000  # the columns tested, and those of a wider table
_CELLS = 5_000_000  # in one batch of shuffled copies


@dataclass(frozen=True)
class Importance:
    column: str
    #: The rise in log loss, with every class counting equally.
    loss: Estimate


def column_importance(
    data: Dataset,
    scorers: Sequence[Form],
    fold: Ints,
    seed: int,
    jobs: int | None,
    progress: Progress,
) -> list[Importance]:
    """Score each row with `scorers[fold[row]]`, which must not have been trained on it."""
    if not data.columns or photo_columns(data.features) == [*data.columns]:
        return []
    rng = np.random.default_rng([seed, 4])
    budget = int(np.clip(_CELLS // 20 // len(data.columns), 200, _ROWS))
    index, stands_for = thin_classes(data.y, budget, rng)
    frame, y, fold = data.features.iloc[index], data.y[index], fold[index]
    # The shuffled-in values follow the real class shares, not the sample's.
    donors = data.features.iloc[rng.integers(len(data.y), size=len(index))]
    names = list(data.columns)
    if len(names) > _COLUMNS:
        names.sort(key=lambda name: -column_strength(frame[name], y))
        names = names[: _OF_WIDE if len(names) > _WIDE else _COLUMNS]
    shares = np.bincount(y, stands_for, len(data.target.classes)) / len(data.y)

    def losses(k: int) -> Floats:
        rows = fold == k
        p = shuffled_probabilities(scorers[k], frame[rows], donors[rows], names) / np.maximum(
            shares, 1e-12
        )
        own = np.take_along_axis(p, y[rows][None, :, None], axis=2)[..., 0]
        return -np.log(np.maximum(own / (p * (shares > 0)).sum(axis=2), 1e-6))

    folds = np.unique(fold).tolist()
    loss = np.empty((1 + len(names), len(y)))
    for k, part in zip(
        folds, run_all(losses, folds, jobs, progress, "Weighing the columns"), strict=True
    ):
        loss[:, fold == k] = part
    draws = Resampler(len(y), None if data.units is None else data.units[index], seed)
    classes = np.unique(y, return_inverse=True)[1]
    rows = draws.totals(classes, int(classes.max()) + 1)
    found = []
    for name, rise in zip(names, loss[1:] - loss[0], strict=True):
        mean = (draws.totals(classes, len(rows), rise) / rows).mean(axis=0)
        found.append(Importance(name, draws.estimate(mean, -np.inf, np.inf)))
    return sorted(found, key=lambda item: -(item.loss.value or 0))


def shuffled_probabilities(
    scorer: Form, frame: pd.DataFrame, donors: pd.DataFrame, names: list[str]
) -> Floats:
    """Probabilities for the rows as they are, then with each named column taken from `donors`."""
    swapped = np.vstack(
        [np.zeros(frame.shape[1], bool), np.equal.outer(names, frame.columns.to_numpy(str))]
    )
    parts = []
    for batch in np.array_split(
        swapped, min(len(swapped), 1 + swapped.size * len(frame) // _CELLS)
    ):
        parts.append(
            scorer.apply(mixtures(frame, donors, batch)).reshape(len(batch), len(frame), -1)
        )
    return np.concatenate(parts)


def mixtures(frame: pd.DataFrame, donors: pd.DataFrame, swapped: Flags) -> pd.DataFrame:
    """`frame` once for each row of `swapped`, with the columns that it marks from `donors`."""
    n, numeric = len(frame), (frame.dtypes == np.float64).to_numpy()
    own, given = (part.loc[:, numeric].to_numpy(float).T[:, None] for part in (frame, donors))
    numbers = np.where(swapped.T[numeric, :, None], given, own).reshape(-1, n * len(swapped))
    mixed = pd.DataFrame(numbers.T, columns=frame.columns[numeric], copy=False)
    both = pd.concat([frame.loc[:, ~numeric], donors.loc[:, ~numeric]])
    others = {
        name: values.array.take((np.arange(n) + n * marks[:, None]).ravel())
        for (name, values), marks in zip(both.items(), swapped.T[~numeric], strict=True)
    }
    return pd.concat([mixed, pd.DataFrame(others, index=mixed.index)], axis=1)
