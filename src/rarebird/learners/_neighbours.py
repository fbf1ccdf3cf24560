import numpy as np

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.forms import Form, Neighbours, Points
from rarebird.learners._base import Learner
from rarebird.method import whole


class NearestNeighbours(Learner):
    """The classes of the `k` nearest training rows, by Euclidean distance.

    The model holds every training row.

    Parameters
    ----------
    k : int
    """

    k: int = 5

    _rules = {"k": whole(1)}

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        # Ties go to the earlier row, which in a sorted table would favour one class.
        order = rng.permutation(np.flatnonzero(weights))
        votes = np.eye(y.max() + 1, dtype=np.float32)[y[order]] * weights[order, None].astype("f4")
        return Neighbours(Points.of(X[order]), votes, min(self.k, len(order)))
