from collections.abc import Sequence

import numpy as np
import pandas as pd

from rarebird.arrays import Ints, Rows, ratio
from rarebird.errors import count
from rarebird.method import FLAG, whole
from rarebird.samplers._base import Sampler
from rarebird.samplers._job import Job
from rarebird.samplers._space import Made


class MlSmote(Sampler):
    """MLSMOTE (Charte, 2015), for `y` with a column of 0 and 1 for each label.

    A label is rare if the commonest label outnumbers it by more than it does the others on average.
    Each row with a rare label makes one new row with a neighbour that has the label too, so one
    pass does not balance. The seed and its neighbours vote on its labels and categories. Ours: a
    tie keeps the seed's label, and a single column of classes counts as one label for each class
    and each sensitive group.

    Parameters
    ----------
    scale : bool
        Measure each column of numbers in its standard deviations.
    k : int
        The neighbours who vote.
    """

    by: str = "auto"
    k: int = 5
    scale: bool = True

    _rules = {"k": whole(1), "scale": FLAG}
    multilabel = True

    def _resample_by_group(
        self, X: Rows, y: Ints, names: Sequence[str], sensitive: pd.DataFrame
    ) -> tuple[Rows, Ints]:
        columns = [
            pd.Categorical.from_codes(y, names),
            *(own.array for _, own in sensitive.items()),
        ]
        hot = [own.codes[:, None] == np.arange(len(own.categories)) for own in columns]
        every = [name for own in columns for name in own.categories]
        rows, voted = self._resample(X, np.hstack(hot).astype(int), every)
        parts = np.hsplit(voted, np.cumsum([own.shape[1] for own in hot])[:-1])
        # Where no value has a majority, the parent's stands.
        classes, *groups = (
            np.where(part.sum(axis=1) == 1, part.argmax(axis=1), own.codes[self.sample_indices_])
            for part, own in zip(parts, columns, strict=True)
        )
        self.sensitive_ = pd.DataFrame(
            {
                name: pd.Categorical.from_codes(codes, dtype=sensitive[name].dtype)
                for name, codes in zip(sensitive, groups, strict=True)
            }
        )
        return rows, classes

    def _plan(self, job: Job) -> None:
        labels = job.y if job.y.ndim == 2 else job.y[:, None] == np.arange(len(job.counts))
        sizes = labels.sum(axis=0)
        rarity = ratio(sizes.max(keepdims=True), sizes, 0.0)
        votes = []
        for label in np.flatnonzero(rarity > rarity.sum() / max((sizes > 0).sum(), 1) + 1e-9):
            rows = np.flatnonzero(labels[:, label])
            if len(rows) <= self.k:
                job.notes.append(
                    f"{job.names[int(label)]!r} has only {count(len(rows), 'row')}, so it uses "
                    f"{count(len(rows) - 1, 'neighbour')} rather than {self.k}."
                )
            near = job.own_neighbours(rows, self.k)
            partners = near[np.arange(len(rows)), job.pick(np.arange(near.shape[1]), len(rows))]
            job.made.append(Made(rows, partners, job.rng.random((len(rows), 1)), voters=near))
            support = labels[near].sum(axis=1) + 1.25 * labels[rows]
            votes.append(support > (near.shape[1] + 1) / 2)
        if not votes:
            job.notes.append("nothing was changed, as no label is rarer than the others.")
        elif job.y.ndim == 2:
            job.labels = np.vstack(votes).astype(job.y.dtype)
