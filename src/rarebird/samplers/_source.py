from functools import partial

import numpy as np
from scipy import sparse

from rarebird.arrays import Ints, Matrix
from rarebird.samplers._job import Job
from rarebird.samplers._space import Made, Space
from rarebird.samplers._sparse import SparseSpace


class SmoteSource:
    """Fresh SMOTE rows for each member of an ensemble, from neighbours that are found once."""

    def __init__(self, X: Matrix, y: Ints, k: int, rng: np.random.Generator) -> None:
        thin = sparse.issparse(X)
        space = partial(SparseSpace, X, dense=False) if thin else partial(Space, X, y, slice(None))
        self._job, self._k = Job(y, [], rng, space), k
        self._neighbours: dict[int, tuple[Ints, Ints]] = {}

    def draw(self, real: Ints, wanted: Ints) -> tuple[Matrix, Ints]:
        """The `real` rows and `wanted[c]` new ones of each class, and the row behind each."""
        parts = [self._make(label, n) for label, n in enumerate(wanted.tolist()) if n]
        parents = np.concatenate([real, *(made.donors for made in parts)])
        return self._job.space.build(real, parts, self._job.rng), parents

    def _make(self, label: int, n: int) -> Made:
        job = self._job
        if label not in self._neighbours:
            rows = job.rows_of(label)
            varies = job.space.points.shape[1]
            self._neighbours[label] = (
                rows,
                job.own_neighbours(rows, self._k) if varies else rows[:, None],
            )
        return job.between(*self._neighbours[label], n)
