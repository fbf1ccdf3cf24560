"""Selectors that go by the weights of a fitted model."""

from typing import Any

import numpy as np

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.method import FRACTION, among, new_seed
from rarebird.selectors._base import Selector, standardised


def _model(name: str, rng: np.random.Generator) -> Any:
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.linear_model import LogisticRegression

    if name == "trees":
        return ExtraTreesClassifier(50, class_weight="balanced", random_state=new_seed(rng))
    return LogisticRegression(class_weight="balanced", tol=1e-3)


def _weights(model: Any) -> Floats:
    if hasattr(model, "coef_"):
        return np.abs(np.atleast_2d(model.coef_)).sum(axis=0)
    return model.feature_importances_


class RecursiveElimination(Selector):
    """RFE (Guyon, 2002): fit a model, drop its weakest features, and fit again.

    Parameters
    ----------
    model : "ridge" or "trees"
        Logistic regression or extra trees, with balanced class weights.
    step : float or None
        The share of the features dropped each time. None drops one at a time from up to 100,
        and otherwise 5%.
    """

    model: str = "ridge"
    step: float | None = None

    _rules = {"model": among("ridge", "trees"), "step": FRACTION.or_none()}

    def _score(self, X: Matrix, y: Ints, k: int, groups: Any, rng: np.random.Generator) -> Floats:
        from sklearn.feature_selection import RFE

        width = X.shape[1]
        if k == width:
            return np.zeros(width)
        step = max(1, int(width * (self.step or (0.05 if width > 100 else 0))))
        search = RFE(_model(self.model, rng), n_features_to_select=k, step=step)
        return -search.fit(standardised(X), y).ranking_.astype(float)


class Embedded(Selector):
    """Keep the features to which one fitted model gives large weights.

    With `k` at None, those are the lasso's weights that are not zero, or else those above the mean.

    Parameters
    ----------
    model : "lasso", "ridge" or "trees"
        The lasso is least squares on each class's indicator. All have balanced class weights.
    penalty : float
        The lasso's, as a share of the penalty that would leave no feature.
    """

    model: str = "lasso"
    penalty: float = 0.05

    _rules = {"model": among("lasso", "ridge", "trees"), "penalty": FRACTION}

    def _score(self, X: Matrix, y: Ints, k: int, groups: Any, rng: np.random.Generator) -> Floats:
        from sklearn.linear_model import Lasso

        X, counts = standardised(X), np.bincount(y)
        if self.model != "lasso":
            return _weights(_model(self.model, rng).fit(X, y))
        mass = 1 / (counts[y] * len(counts))
        targets = np.eye(len(counts))[y][:, int(len(counts) == 2) :] - 1 / len(counts)
        pull = np.abs(X.T @ (targets * mass[:, None])).max(axis=1)
        lasso = Lasso(self.penalty * pull.max() + 1e-12, tol=1e-3).fit(X, targets, mass)
        weights = _weights(lasso)
        # Should `k` ask for more than the lasso kept, the others follow by their correlation.
        return np.where(weights > 0, weights, pull - pull.max() - 1)

    def _best(self, k: int) -> Ints:
        if self.k is None:
            least = 0 if self.model == "lasso" else self.scores_.mean()
            k = max(1, int((self.scores_ > least).sum()))
        return super()._best(k)
