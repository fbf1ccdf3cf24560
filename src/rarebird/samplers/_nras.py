import numpy as np
from scipy import sparse
from scipy.special import expit

from rarebird.arrays import Floats, Ints, Matrix, thin_classes
from rarebird.errors import count
from rarebird.method import whole
from rarebird.parallel import fixed_budget
from rarebird.samplers._base import OverSampler
from rarebird.samplers._job import Job, Stuck
from rarebird.samplers._space import Made

_ROWS = 3_000  # that are enough to fit the propensity, or four times the class if that is more


class Nras(OverSampler):
    """NRAS (Rivera, 2017): delete a class's stray rows, then SMOTE among the others.

    Neighbours are found with each column scaled from 0 to 1, and with a logistic model's
    probability of the class as one more coordinate. Ours: partners are rows that stay.

    Parameters
    ----------
    k : int
    least : int
        A row stays if this many of its `k` nearest rows are of its class.
    """

    k: int = 5
    least: int = 3

    _rules = {"k": whole(1), "least": whole(0)}

    def _grow(self, job: Job, rows: Ints, n: int) -> Made:
        if job.is_tiny(rows, self.k, ", and none is deleted"):
            return job.between(rows, job.own_neighbours(rows, self.k), n)
        points = _with_propensity(job, rows)
        sound = job.company(rows, self.k, points) >= self.least
        if sound.sum() < 2:
            raise Stuck(
                f"it would keep only {count(int(sound.sum()), 'row')}, with {self.least} of its "
                f"class among the {self.k} nearest. Lower `least`, or use 'smote'."
            )
        job.keep[rows[~sound]] = False
        neighbours = job.own_neighbours(rows[sound], self.k, points)
        return job.between(rows[sound], neighbours, n + int((~sound).sum()))


def _with_propensity(job: Job, rows: Ints) -> Matrix:
    from sklearn.linear_model import LogisticRegression

    points, own = job.points, (job.y == job.y[rows[0]]).astype(int)
    if not sparse.issparse(points):
        columns = np.ascontiguousarray(points.T)
        span = np.ptp(columns, axis=1, keepdims=True)
        points = ((columns - columns.mean(axis=1, keepdims=True)) / np.where(span > 0, span, 1)).T
    some, stands_for = thin_classes(own, max(_ROWS, 4 * len(rows)), job.rng)
    with fixed_budget():
        model = LogisticRegression().fit(points[some], own[some], stands_for)
    propensity: Floats = expit(points @ model.coef_.T + model.intercept_)
    if sparse.issparse(points):
        return sparse.hstack([points, propensity], format="csr", dtype=np.float32)
    return np.hstack([points, propensity], dtype=np.float32)
