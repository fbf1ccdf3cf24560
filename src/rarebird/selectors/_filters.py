"""Selectors that score each feature alone."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from rarebird.arrays import Floats, Ints, Matrix, ratio
from rarebird.selectors._base import Selector, standardised
from rarebird.selectors._bins import binned, information


class _Binned(Selector):
    """A sum over a feature's bins, as in WEKA. A feature that earns no cut scores exactly 0."""

    def _terms(self, counts: Floats, totals: Floats) -> Floats:
        """What each bin adds to each of the sums that make up the score."""
        raise NotImplementedError

    def _combine(self, sums: Floats) -> Floats:
        return sums[:, 0]

    def _score(self, X: Matrix, y: Ints, k: int, groups: Any, rng: np.random.Generator) -> Floats:
        scores, totals = np.zeros(X.shape[1]), np.bincount(y).astype(float)
        for column, counts in binned(X, y):
            columns, starts, bins = np.unique(column, return_index=True, return_counts=True)
            sums = np.add.reduceat(self._terms(counts, totals), starts)
            scores[columns] = np.where(bins > 1, self._combine(sums), 0)
        return scores


class InfoGain(_Binned):
    """The bits of information that a feature gives about the class, once it is cut into bins.

    The cuts are Fayyad and Irani's (1993), by minimum description length, as in WEKA. A feature
    that earns no cut scores 0.

    Examples
    --------
    >>> X = np.c_[np.arange(40) % 2, np.arange(40)]
    >>> InfoGain(k=1).fit(X, np.arange(40) < 20).scores_.round(3).tolist()
    [0.0, 1.0]
    """

    def _terms(self, counts: Floats, totals: Floats) -> Floats:
        share = counts.sum(axis=1) / totals.sum()
        gain = (share * information(totals) - information(counts)) / totals.sum()
        return np.column_stack([gain, -xlogy(share, share) / np.log(2)])


class GainRatio(InfoGain):
    """`InfoGain` over the entropy of the bins themselves, which stops it favouring many bins."""

    def _combine(self, sums: Floats) -> Floats:
        return ratio(sums[:, 0], sums[:, 1], 0.0)


class ChiSquared(_Binned):
    """Pearson's statistic on the whole table of bins and classes, without Yates' correction."""

    def _terms(self, counts: Floats, totals: Floats) -> Floats:
        expected = counts.sum(axis=1, keepdims=True) * totals / totals.sum()
        return ((counts - expected) ** 2 / expected).sum(axis=1, keepdims=True)


class Anova(Selector):
    """The F statistic of a one-way analysis of variance."""

    def _score(self, X: Matrix, y: Ints, k: int, groups: Any, rng: np.random.Generator) -> Floats:
        from sklearn.feature_selection import f_classif

        span = X.max(axis=0) - X.min(axis=0)
        varies = np.flatnonzero(span.toarray() if sparse.issparse(span) else span)
        scores = np.zeros(X.shape[1])
        if len(varies):
            with np.errstate(all="ignore"):
                found = f_classif(standardised(X[:, varies].astype(np.float64)), y)[0]
            # Where a feature is constant within each class, rounding may turn the sign.
            scores[varies] = np.nan_to_num(np.abs(found))
        return scores
