from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from rarebird.arrays import Array, Floats, Ints, Matrix, Rows, narrowed, ratio
from rarebird.data.frames import named_table, with_photos, with_text
from rarebird.errors import RarebirdError
from rarebird.forms import Form
from rarebird.method import Method, between, generator
from rarebird.parallel import fixed_budget


class Learner(ClassifierMixin, Method):
    """Checks input, weighs the classes and predicts. A subclass supplies `_learn`.

    Parameters
    ----------
    balance : float from 0 to 1
        Class weights, as a power of each class's rarity: 0 is none, and 1 gives every class the
        same total weight.

    Attributes
    ----------
    form_ : Form
        The fitted model as plain data.
    tilt_ : array of shape (classes,)
        How much training favoured each class. Dividing the probabilities by it restores the
        class shares of the training rows.
    notes_ : list of str
        Where the method had to depart from its settings.
    """

    balance: float = 0.0
    random_state: Any = None

    _rules = {"balance": between(0, 1)}

    def fit(self, X: Matrix, y: Any, sample_weight: Any = None) -> Self:
        self.check_parameters()
        X, y = self._training_rows(X, y)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise RarebirdError("A classifier needs two or more classes, but y has one class.")
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
        if weights.shape != y.shape or weights.min() < 0 or not weights.any():
            raise RarebirdError("sample_weight needs a number for each row, not all of them zero.")
        mass = np.bincount(y, weights)
        self.tilt_ = ratio(mass.max(keepdims=True), mass, 1.0) ** self.balance
        weights = weights * self.tilt_[y]
        self.notes_: list[str] = []
        with fixed_budget():
            self.form_ = self._learn(X, y, weights / weights.mean(), generator(self.random_state))
        return self

    def _training_rows(self, X: Rows, y: Any) -> tuple[Rows, Array]:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float32, order="C")
        return narrowed(X), y

    def _new_rows(self, X: Rows) -> Rows:
        return validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=False)

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        """Fit to classes numbered from 0, with row weights whose mean is 1."""
        raise NotImplementedError

    def predict_proba(self, X: Matrix) -> Floats:
        check_is_fitted(self)
        p = self.form_.apply(self._new_rows(X))
        return p / p.sum(axis=1, keepdims=True)

    def predict(self, X: Matrix) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class TableLearner(Learner):
    """Takes the table's own columns, with no encoder before it."""

    def _training_rows(self, X: Rows, y: Any) -> tuple[Rows, Array]:
        X = named_table(self, with_text(with_photos(X), infer=True), reset=True)
        y = column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        return X, y

    def _new_rows(self, X: Rows) -> Rows:
        return named_table(self, with_text(with_photos(X), infer=False), reset=False)
