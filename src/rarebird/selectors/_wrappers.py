"""Selectors that try a learner on each candidate set of features."""

from typing import Any, ClassVar

import numpy as np

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.catalog import Step
from rarebird.data.folds import make_folds, splits_of
from rarebird.errors import RarebirdError
from rarebird.method import new_seed, whole
from rarebird.selectors._base import Selector, standardised

_MOST_SETS = 20_000


def _balanced_likelihood(learner: Any, X: Matrix, y: Ints) -> float:
    """The mean log probability of the right class, with each class counting equally."""
    own = (learner.predict_proba(X) * (learner.classes_ == y[:, None])).sum(axis=1)
    return float(np.average(np.log(own + 1e-3), weights=1 / np.bincount(y)[y]))


class Forward(Selector):
    """Add the feature that most helps a learner's cross-validated log loss, until there are `k`.

    It must come before any sampler, and refuses over 20,000 candidate sets.

    Parameters
    ----------
    learner : str
        A catalogued learner. It gets balanced class weights unless it sets `balance`.
    folds : int
    k : int or None
        The features kept. None is half of them, and at most 10.
    """

    learner: str = "logistic"
    folds: int = 3

    _rules = {"folds": whole(2)}
    _most = 10
    _direction: ClassVar[str] = "forward"
    cross_validates, asks = True, ("groups",)

    def check_parameters(self) -> None:
        super().check_parameters()
        Step.parse(self.learner, "learner").make()

    def _score(self, X: Matrix, y: Ints, k: int, groups: Any, rng: np.random.Generator) -> Floats:
        from sklearn.feature_selection import SequentialFeatureSelector

        width = X.shape[1]
        if k == width:
            return np.ones(width)
        steps = k if self._direction == "forward" else width - k
        if (sets := steps * (2 * width - steps + 1) // 2) > _MOST_SETS:
            raise RarebirdError(
                f"{self.title} would have to cross-validate {sets:,} sets of these {width:,} "
                f"features. Put a filter first, as in --recipe 'anova:k=50 + {self._direction} + "
                "logistic', or use 'rfe'."
            )
        together = None if groups is None else np.unique(groups, return_inverse=True)[1]
        splits = splits_of(make_folds(y, together, self.folds, new_seed(rng)))
        splits = [(train, test) for train, test in splits if np.ptp(y[train])]
        if not splits:
            raise RarebirdError(f"{self.title} has too few rows of each class to cross-validate.")
        search = SequentialFeatureSelector(
            Step.parse(self.learner).with_default("balance", 1).make(new_seed(rng)),
            n_features_to_select=k,
            direction=self._direction,
            scoring=_balanced_likelihood,
            cv=splits,
        )
        return search.fit(standardised(X), y).support_.astype(float)


class Backward(Forward):
    """Drop the feature whose loss least hurts a learner's cross-validated log loss, down to `k`.

    Parameters
    ----------
    k : int or None
        The features kept. None is half of them, and at most 1,000.
    """

    _most = 1_000
    _direction = "backward"
