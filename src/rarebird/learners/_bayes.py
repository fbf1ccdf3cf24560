import numpy as np
from scipy import sparse
from sklearn.naive_bayes import GaussianNB, MultinomialNB

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.forms import Chain, Expand, Form, Linear
from rarebird.learners._base import Learner
from rarebird.method import POSITIVE


class NaiveBayes(Learner):
    """Naive Bayes: Gaussian for a dense matrix, and multinomial for a sparse one such as text.

    Parameters
    ----------
    smoothing : float
        Gaussian: the share of each column's variance that is added to each class's, so that a
        column that is constant in one class does not decide alone. Multinomial: the count added.
    """

    smoothing: float = 0.05

    _rules = {"smoothing": POSITIVE}

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        weights = weights + 1e-12
        if sparse.issparse(X):
            parts = Expand("signs").apply(X)
            used = np.asarray(parts.sum(axis=0)).ravel() > 0
            used[0] |= not used.any()
            model = MultinomialNB(alpha=self.smoothing).fit(parts[:, used], y, weights)
            slopes = np.zeros((len(used), len(model.classes_)))
            slopes[used] = model.feature_log_prob_.T
            return Chain((Expand("signs"), Linear(slopes, model.class_log_prior_, "softmax")))
        X = X.astype(np.float64)
        model, spread = GaussianNB(var_smoothing=0).fit(X, y, weights), X.var(axis=0)
        means = model.theta_
        variances = model.var_ + np.where(np.ptp(X, axis=0) > 0, self.smoothing * spread, 1)
        bias = np.log(model.class_prior_) - (means**2 / variances + np.log(variances)).sum(1) / 2
        slopes = np.hstack([means / variances, -0.5 / variances]).T
        return Chain((Expand("squares"), Linear(slopes, bias, "softmax")))
