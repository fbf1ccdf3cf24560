from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rarebird.arrays import Flags, Floats, Ints, Matrix, narrowed
from rarebird.errors import RarebirdError, count
from rarebird.forms import Pick
from rarebird.method import Method, generator, whole
from rarebird.parallel import fixed_budget


def standardised(X: Matrix) -> Matrix:
    """So that a feature's unit has no say. A sparse matrix is taken to have one scale."""
    if sparse.issparse(X):
        return X
    return (X - X.mean(axis=0)) / np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)


class Selector(SelectorMixin, Method):
    """Keeps the features that score highest, in their order. A subclass supplies `_score`.

    Parameters
    ----------
    k : int or None
        The features kept. None is half of them, and at most 1,000.

    Attributes
    ----------
    scores_ : array of shape (features,)
    form_ : Form
    notes_ : list of str
    """

    k: int | None = None
    random_state: Any = None

    _rules = {"k": whole(1).or_none()}
    _most: ClassVar[int] = 1_000

    def fit(self, X: Matrix, y: Any, groups: Any = None) -> Self:
        self.check_parameters()
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=(np.float64, np.float32))
        check_classification_targets(y)
        X = narrowed(X)
        classes, y = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise RarebirdError("A selector needs two or more classes, but y has one class.")
        width = X.shape[1]
        k = min(self.k or min(-(-width // 2), self._most), width)
        self.notes_ = [
            f"In {self.title}, k is {self.k}, but there were only {count(width, 'feature')}."
        ] * ((self.k or 0) > width)
        with fixed_budget():
            self.scores_ = self._score(X, y, k, groups, generator(self.random_state))
        self.form_ = Pick(np.sort(self._best(k)))
        return self

    def _score(self, X: Matrix, y: Ints, k: int, groups: Any, rng: np.random.Generator) -> Floats:
        raise NotImplementedError

    def _best(self, k: int) -> Ints:
        return np.argsort(-self.scores_, kind="stable")[:k]

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.form_.columns)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
