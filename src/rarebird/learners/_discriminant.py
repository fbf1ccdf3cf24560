import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.forms import Chain, Clouds, Form, Linear
from rarebird.learners._base import Learner
from rarebird.method import POSITIVE, new_seed

_COLUMNS = 100  # A wider table is first projected onto this many leading directions.
_FREEDOM = 10.0
_RIDGE = 0.03
_BLUR = 0.3  # standard deviations


class Discriminant(Learner):
    """Regularised discriminant analysis (after Friedman, 1989), with heavy-tailed classes.

    Each class's covariance is shrunk towards the pooled one, so a class of two rows gets little
    more than its own centre. That makes it a useful partner to learners that need more rows. The
    densities are Student's, and over 100 columns are projected onto 100.

    Parameters
    ----------
    pooling : float
        The pooled covariance counts as this many rows for each column.
    """

    pooling: float = 5.0

    _rules = {"pooling": POSITIVE}

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        steps: list[Form] = []
        if sparse.issparse(X) or X.shape[1] > _COLUMNS:
            axes = randomized_svd(X, min(_COLUMNS, *X.shape), random_state=new_seed(rng))[2]
            steps.append(Linear(axes.T, np.zeros(len(axes))))
            X = steps[0].apply(X)
        rows, mass, width = np.bincount(y), np.bincount(y, weights) + 1e-12, X.shape[1]
        centres, spreads = [], []
        for k in range(len(rows)):
            own, share = X[y == k].astype(np.float64), weights[y == k] / mass[k]
            centres.append(share @ own)
            spreads.append((own - centres[-1]).T * share @ (own - centres[-1]))
        pooled = np.average(spreads, axis=0, weights=np.sqrt(rows))
        floor = _RIDGE * (np.trace(pooled) / width + 1e-9) * np.eye(width)
        # The centre of one row, or the covariance of a few, would put those rows in the model.
        trust = ((rows >= 10) * rows / (rows + self.pooling * width))[:, None, None]
        for k in map(int, np.flatnonzero(rows == 1)):
            centres[k] = centres[k] + _BLUR * np.sqrt(np.diag(pooled)) * rng.standard_normal(width)
        # A centre estimated from few rows is itself uncertain.
        wider = (1 + 1 / rows)[:, None, None]
        roots = np.linalg.cholesky(
            (trust * np.array(spreads) + (1 - trust) * pooled) * wider + floor
        )
        offsets = np.log(mass) - np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
        whiteners = np.linalg.inv(roots).transpose(0, 2, 1)
        return Chain((*steps, Clouds(np.array(centres), whiteners, offsets, _FREEDOM)))
