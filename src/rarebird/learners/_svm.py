import numpy as np
from scipy import sparse

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.forms import Chain, Duels, Form, Kernel, Linear, Points
from rarebird.learners._base import Learner
from rarebird.method import POSITIVE, among
from rarebird.neighbours import squared_lengths

_SHARPNESS = 3.0  # log-odds at the margin


class SupportVectors(Learner):
    """A support vector machine (Cortes, 1995) for each pair of classes, by LIBSVM.

    A class's probability follows the product of a sigmoid of each of its pairs' margins. With the
    Gaussian kernel, the model holds its support vectors, which are training rows. Its time grows
    with the square of the rows.

    Parameters
    ----------
    c : float
        The inverse strength of the penalty.
    gamma : float
        The Gaussian kernel's narrowness, relative to the rows' total variance.
    kernel : str
        "rbf" or "linear".
    """

    c: float = 1.0
    kernel: str = "rbf"
    gamma: float = 1.0

    _rules = {"c": POSITIVE, "kernel": among("rbf", "linear"), "gamma": POSITIVE}

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        from sklearn.svm import SVC

        X = X.astype(np.float64)
        variance = squared_lengths(X).mean() - np.square(X.mean(axis=0)).sum()
        gamma = float(self.gamma / (variance if variance > 1e-9 else 1))
        model = SVC(C=self.c, kernel=self.kernel, gamma=gamma).fit(X, y, weights + 1e-9)
        support, classes = X[model.support_], len(model.classes_)
        dual = model.dual_coef_.toarray() if sparse.issparse(X) else model.dual_coef_
        first, second = np.triu_indices(classes, 1)
        # LIBSVM gives each support vector one coefficient for each class other than its own.
        own = y[model.support_, None]
        pairs = dual[second - 1].T * (own == first) + dual[first].T * (own == second)
        # With two classes, scikit-learn turns the signs to favour the second.
        scale = _SHARPNESS * (-1 if classes == 2 else 1)
        pairs, bias = pairs * scale, model.intercept_ * scale
        margins: Form = Kernel(Points.of(support), gamma, pairs, bias)
        if self.kernel == "linear":
            margins = Linear(np.asarray(support.T @ pairs), bias)
        return Chain((margins, Duels(classes)))
