from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import manhattan_distances

from rarebird.arrays import Floats, Ints, Matrix, ratio, thin_classes
from rarebird.method import whole
from rarebird.selectors._base import Selector

_POOL = 20_000  # rows among which neighbours are sought


class ReliefF(Selector):
    """ReliefF (Kononenko, 1994), which also finds features that matter only together.

    A feature gains where it differs between a row and its nearest rows of other classes, and loses
    where it differs among the nearest of its own. Distances are L1, in each feature's range.
    Neighbours are sought among up to 20,000 rows.

    Parameters
    ----------
    neighbours : int
        Of each class.
    rows : int
        The most rows examined. Small classes are taken whole, and weighted back to their share.
    """

    neighbours: int = 10
    rows: int = 500

    _rules = {"neighbours": whole(1), "rows": whole(2)}

    def _score(self, X: Matrix, y: Ints, k: int, groups: Any, rng: np.random.Generator) -> Floats:
        span = X.max(axis=0) - X.min(axis=0)
        scale = ratio(np.ones(1), span.toarray().ravel() if sparse.issparse(X) else span, 0.0)
        shares, pool = np.bincount(y) / len(y), thin_classes(y, _POOL, rng)[0]
        X, y = X[pool], y[pool]
        X = sparse.csr_matrix(X.multiply(scale)) if sparse.issparse(X) else X * scale
        probes = thin_classes(y, self.rows, rng)[0]
        own = y[probes]
        weight = shares[own] / np.bincount(own)[own]
        far = manhattan_distances(X[probes], X)
        far[np.arange(len(probes)), probes] = np.inf
        scores = np.zeros(X.shape[1])
        for label, share in enumerate(shares):
            members = np.flatnonzero(y == label)
            n = min(self.neighbours, len(members))
            near = members[np.argpartition(far[:, members], n - 1, axis=1)[:, :n]]
            found = np.minimum(n, len(members) - (own == label)).clip(1)
            pull = weight * np.where(own == label, -1, share / (1 - shares[own])) / found
            for column in near.T:
                scores += abs(X[probes] - X[column]).T @ pull
        return scores
