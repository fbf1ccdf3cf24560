import numpy as np
from sklearn.linear_model import LogisticRegression

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.forms import Form, Linear
from rarebird.learners._base import Learner
from rarebird.method import POSITIVE

_WIDE = 5_000


class Logistic(Learner):
    """Multinomial logistic regression with a ridge penalty.

    Parameters
    ----------
    c : float
        The inverse strength of the penalty.

    Examples
    --------
    >>> Logistic().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"]).predict([[6]]).tolist()
    ['b']
    """

    c: float = 1.0

    _rules = {"c": POSITIVE}

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        return fit_logistic(X, y, weights, self.c)


def fit_logistic(X: Matrix, y: Ints, weights: Floats, c: float) -> Linear:
    # The tolerance is on the mean gradient, to which a rare class adds less as the rows grow.
    tolerance = max(1e-3 / (1 + len(y) / 500), 2e-5)
    # With very many columns, L-BFGS spends longer on its own history than on the rows.
    solver = "newton-cg" if X.shape[1] > _WIDE else "lbfgs"
    model = LogisticRegression(C=c, tol=tolerance, max_iter=100, solver=solver)
    if solver == "newton-cg":
        model.set_params(tol=8 * tolerance, max_iter=20)
    model.fit(X, y, weights)
    link = "logistic" if len(model.classes_) == 2 else "softmax"
    return Linear(model.coef_.T.astype(np.float64), model.intercept_.astype(np.float64), link)
