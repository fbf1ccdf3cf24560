"""imbalanced-learn's samplers.

The library is given row numbers in place of rows. For SMOTE they are one-hot, so each row that it
returns holds the weights of two parents, from which the shared layer builds a row of any type.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator

from rarebird.arrays import Ints, Matrix
from rarebird.method import FRACTION, among, new_seed, whole
from rarebird.neighbours import nearest_others
from rarebird.samplers._base import BALANCED, OverSampler, Sampler, Synthesizer
from rarebird.samplers._job import Job, Stuck
from rarebird.samplers._space import Made


def _library(name: str, job: Job, X: Matrix, y: Ints, **settings: Any) -> Matrix:
    from imblearn import over_sampling, under_sampling

    kind = getattr(over_sampling, name, None) or getattr(under_sampling, name)
    with config_context(skip_parameter_validation=True, assume_finite=True):
        return kind(random_state=new_seed(job.rng), **settings).fit_resample(X, y)[0]


class RandomOverSampler(OverSampler):
    """Repeat random rows of the smaller classes.

    The algorithm is imbalanced-learn's.

    Examples
    --------
    >>> RandomOverSampler().fit_resample([[1], [2], [9]], ["a", "a", "b"])[0].tolist()
    [[1], [2], [9], [9]]
    """

    def _grow(self, job: Job, rows: Ints, n: int) -> Made:
        given, own = _with_a_stranger(job, rows)
        sizes = {1: len(rows) + n}
        drawn = _library("RandomOverSampler", job, given[:, None], own, sampling_strategy=sizes)
        return Made(drawn[len(given) :, 0])


class RandomUnderSampler(Sampler):
    """Drop random rows of the larger classes.

    The algorithm is imbalanced-learn's.

    Parameters
    ----------
    ratio : float
        The smallest class ends with at least this share of any other's rows.
    """

    ratio: float = 1.0

    _rules = {"ratio": FRACTION}

    def _plan(self, job: Job) -> None:
        most = round(int(job.counts[job.counts > 0].min()) / self.ratio)
        sizes = {k: most for k, rows in enumerate(job.counts) if rows > most}
        if not sizes:
            job.notes.append(BALANCED)
            return
        rows = np.arange(len(job.y))
        kept = _library("RandomUnderSampler", job, rows[:, None], job.y, sampling_strategy=sizes)
        job.keep = np.isin(rows, kept)


def _with_a_stranger(job: Job, rows: Ints) -> tuple[Ints, Ints]:
    """A class and one other row, since the library wants two classes; and which are its own."""
    stranger = np.argmax(job.y != job.y[rows[0]])
    members: Ints = np.ones(len(rows), int)
    return np.append(rows, stranger), np.append(members, 0)


class _Lookup(BaseEstimator):
    """Answers the library's questions about one-hot rows from the rows that they stand for."""

    def __init__(self, n_neighbors: int, find: Callable[[Ints, Ints, int], Ints]) -> None:
        self.n_neighbors, self.find = n_neighbors, find

    def fit(self, X: Matrix, y: Any = None) -> Self:
        self.rows_ = X.indices
        return self

    def kneighbors(self, X: Matrix, return_distance: bool = False) -> Ints:
        found = self.find(X.indices, self.rows_, self.n_neighbors - 1)
        place = np.empty(X.shape[1], int)
        place[self.rows_] = np.arange(len(self.rows_))
        return place[np.column_stack([X.indices, found])]

    kneighbors_graph = None  # The library only looks for the name.


class Smote(Synthesizer):
    """SMOTE (Chawla, 2002): each new row lies between a row and a neighbour of its class.

    The algorithm is imbalanced-learn's.

    Parameters
    ----------
    k : int
        The neighbours to choose from.

    Examples
    --------
    >>> X = np.r_[np.linspace(0, 1, 30), np.linspace(5, 6, 6)][:, None]
    >>> X, y = Smote(random_state=0).fit_resample(X, [0] * 30 + [1] * 6)
    >>> len(y), bool(X[y == 1].min() >= 5)
    (60, True)
    """

    k: int = 5

    _rules = {"k": whole(1)}

    def _grow(self, job: Job, rows: Ints, n: int) -> Made:
        job.is_tiny(rows, self.k)
        return self._plain(job, rows, n)

    def _plain(self, job: Job, rows: Ints, n: int) -> Made:
        if len(rows) == 1:
            return Made(rows.repeat(n))
        given, own = _with_a_stranger(job, rows)
        return _mix(
            "SMOTE", job, given, own, n, k_neighbors=_lookup(job, min(self.k, len(rows) - 1))
        )


def _lookup(job: Job, k: int) -> _Lookup:
    return _Lookup(k + 1, lambda rows, pool, k: nearest_others(job.points, rows, pool, k))


def _mix(name: str, job: Job, given: Ints, own: Ints, n: int, **settings: Any) -> Made:
    parts = np.ones(len(given)), given, np.arange(len(given) + 1)
    one_hot = sparse.csr_matrix(parts, shape=(len(given), len(job.y)))
    sizes = {1: int(own.sum()) + n}
    mixed = _library(name, job, one_hot, own, sampling_strategy=sizes, **settings).tocsr()
    first, last = mixed.indptr[len(given) : -1], mixed.indptr[len(given) + 1 :] - 1
    return Made(mixed.indices[first], mixed.indices[last], mixed.data[last, None])


_NO_BORDER = ", and every row is a seed"


class BorderlineSmote(Smote):
    """Borderline-SMOTE (Han, 2005): only rows in danger are seeds.

    A row is in danger when half or more of its `m` nearest rows, but not all, are of other classes.
    Variant 1 is imbalanced-learn's.

    Parameters
    ----------
    m : int
    variant : 1 or 2
        Variant 2 may also step up to half of the way to a row of another class.
    """

    m: int = 10
    variant: int = 1

    _rules = {"m": whole(2), "variant": among(1, 2)}

    def _grow(self, job: Job, rows: Ints, n: int) -> Made:
        if job.is_tiny(rows, self.k, _NO_BORDER):
            return self._plain(job, rows, n)
        m, own = min(self.m, len(job.y) - 1), (job.y == job.y[rows[0]]).astype(int)
        if self.variant == 1:
            lookups = {"k_neighbors": _lookup(job, self.k), "m_neighbors": _lookup(job, m)}
            made = _mix("BorderlineSMOTE", job, np.arange(len(own)), own, n, **lookups)
        else:
            made = self._towards_any(job, rows, m, n)
        if not len(made.seeds):
            raise Stuck(
                f"none of its rows is on a border: the {m} rows nearest to each are mostly of its "
                "own class, or all of others. Change m, or use 'smote'."
            )
        return made

    def _towards_any(self, job: Job, rows: Ints, m: int, n: int) -> Made:
        """Variant 2, which the library cannot run on sparse rows."""
        company = job.company(rows, m)
        if not len(seeds := rows[(company > 0) & (company <= m / 2)]):
            return Made(seeds)
        made = job.between(seeds, nearest_others(job.points, seeds, None, self.k), n)
        reach = np.where(job.y[made.partners] == job.y[rows[0]], 1, 0.5)
        return Made(made.seeds, made.partners, made.gaps * reach[:, None])


class Adasyn(Smote):
    """ADASYN (He, 2008): a seed's share of the new rows is that of other classes around it.

    The totals are approximate. The algorithm is imbalanced-learn's.
    """

    def _grow(self, job: Job, rows: Ints, n: int) -> Made:
        if job.is_tiny(rows, self.k, _NO_BORDER):
            return self._plain(job, rows, n)
        own = (job.y == job.y[rows[0]]).astype(int)
        try:
            return _mix(
                "ADASYN", job, np.arange(len(own)), own, n, n_neighbors=_lookup(job, self.k)
            )
        except RuntimeError as error:
            raise Stuck(
                f"no row of another class is among the {self.k} nearest to any of its rows. "
                "Raise k, or use 'smote'."
            ) from error
        except ValueError as error:
            if "No samples will be generated" not in str(error):
                raise
            raise Stuck(
                f"each seed's share of {n:,} new rows rounds to none. Use 'smote'."
            ) from error
