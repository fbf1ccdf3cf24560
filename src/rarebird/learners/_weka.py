"""Classifiers as WEKA 3.9 defines them by default, which Rani et al. (2021) used."""

from itertools import combinations
from threading import Lock

import numpy as np
from scipy import sparse

from rarebird.arrays import Floats, Ints, Matrix, narrowed, ratio, scaled
from rarebird.forms import Bells, Chain, Form, Linear, Nearest, PairVotes, Points
from rarebird.learners._base import Learner
from rarebird.learners._forests import RandomForest
from rarebird.method import POSITIVE, new_seed

_EXACT_ROWS = 1_500  # in a pair of classes, beyond which LIBSVM is slow
_LIBLINEAR = Lock()  # Its random numbers are shared by all threads.


def _range(X: Matrix) -> tuple[Floats, Floats]:
    """Each column's least value and its span."""
    low, high = (
        np.ravel(end.toarray() if sparse.issparse(X) else end).astype(float)
        for end in (X.min(axis=0), X.max(axis=0))
    )
    return low, high - low


class WekaNaiveBayes(Learner):
    """Gaussian naive Bayes on values rounded to each column's precision.

    The precision is the mean gap between a column's distinct values, which is 1 for a word. No
    deviation is under a sixth of it, and the priors are Laplace-smoothed.
    """

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        X = sparse.csc_matrix(X, dtype=np.float64, copy=True)
        X.eliminate_zeros()
        filled = np.diff(X.indptr)
        column = np.arange(X.shape[1]).repeat(filled)
        distinct = np.bincount(
            np.unique(column + 1j * X.data).real.astype(int), minlength=len(filled)
        )
        precision = ratio(_range(X)[1], distinct + (filled < len(y)) - 1, 0.01)
        X.data = np.rint(X.data / precision[column]) * precision[column]
        mass = np.bincount(y, weights)
        share = np.eye(len(mass))[y] * ratio(weights, mass[y], 0.0)[:, None]
        means = X.T @ share
        deviations = np.sqrt(abs(X.multiply(X).T @ share - means**2))
        prior = np.log((mass + 1) / (mass + 1).sum())
        return Bells(precision, means, np.maximum(deviations, precision[:, None] / 6), prior)


class WekaSmo(Learner):
    """A linear support vector machine for each pair of classes, on columns scaled from 0 to 1.

    Its probabilities are shares of the pairs' votes. A pair of over 1,500 rows is solved by
    LIBLINEAR with the same hinge loss and an all but free intercept, and a smaller one by LIBSVM.

    Parameters
    ----------
    c : float
        The inverse strength of the penalty.
    """

    c: float = 1.0
    _rules = {"c": POSITIVE}

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        from sklearn.svm import SVC, LinearSVC

        scale, classes = ratio(np.ones(1), _range(X)[1], 0.0), int(y.max()) + 1
        # Centring changes only the intercept, and so spares LIBLINEAR's penalty on it.
        centre = np.zeros(X.shape[1]) if sparse.issparse(X) else X.mean(axis=0, dtype=float)
        X = narrowed(scaled(X if sparse.issparse(X) else X - centre, scale))
        slopes, biases = [], []
        for first, second in combinations(range(classes), 2):
            rows = np.flatnonzero((y == first) | (y == second))
            model = SVC(kernel="linear", C=self.c)
            if len(rows) > _EXACT_ROWS:
                model = LinearSVC(
                    loss="hinge",
                    C=self.c,
                    tol=0.005,
                    intercept_scaling=3,
                    max_iter=20_000,
                    random_state=new_seed(rng),
                )
            with _LIBLINEAR:
                model.fit(X[rows], y[rows] == first, weights[rows] + 1e-9)
            slopes.append(sparse.csr_matrix(model.coef_).toarray()[0] * scale)
            biases.append(model.intercept_[0] - slopes[-1] @ centre)
        return Chain((Linear(np.array(slopes).T, np.array(biases)), PairVotes(classes)))


class WekaIbk(Learner):
    """The nearest row, on columns scaled from 0 to 1. Every row that is as near has a vote too.

    The model holds every training row.
    """

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        scale = ratio(np.ones(1), _range(X)[1], 0.0)
        votes = np.eye(y.max() + 1)[y] * weights[:, None]
        return Nearest(Points.of(scaled(X, scale)), scale, votes, 1 / len(y))


class WekaForest(RandomForest):
    """Unpruned information-gain trees, which try ⌊log₂ p⌋ + 1 of the p columns at each split."""

    leaf: int | None = 1

    def _usual_tried(self, columns: int) -> int:
        return columns.bit_length()
