import numpy as np
from scipy import sparse

from rarebird.arrays import Ints
from rarebird.method import FLAG, new_seed, whole
from rarebird.parallel import fixed_budget
from rarebird.samplers._base import BALANCED, Sampler
from rarebird.samplers._job import Job

_FITTED_ROWS = 5_000
_COLUMNS = 50  # Wider rows are projected onto this many leading directions.
_ROWS_PER_CLUSTER = 10


class Scut(Sampler):
    """SCUT (Agrawal, 2015): bring every class to the mean class size.

    A smaller class gets SMOTE. A larger one is clustered by a Gaussian mixture and keeps as many
    rows from each cluster, so that its small clusters survive. Ours: the mixture has a fixed size,
    and is fitted to up to 5,000 rows.

    Parameters
    ----------
    k : int
        SMOTE's neighbours.
    clusters : int
        The most components, each with a diagonal covariance.
    scale : bool
        Measure each column of numbers in its standard deviations.
    """

    k: int = 5
    clusters: int = 8
    scale: bool = True

    _rules = {"k": whole(1), "clusters": whole(1), "scale": FLAG}

    def _plan(self, job: Job) -> None:
        size = round(float(job.counts[job.counts > 0].mean()))
        for label in np.flatnonzero(job.counts).tolist():
            rows = job.rows_of(label)
            if len(rows) < size:
                job.is_tiny(rows, self.k)
                neighbours = job.own_neighbours(rows, self.k)
                job.made.append(job.between(rows, neighbours, size - len(rows)))
            elif len(rows) > size:
                rows = job.rng.permutation(rows)
                cluster = self._cluster(job, rows)
                # Dealing one row from each cluster in turn takes all of a cluster that runs out.
                order = np.argsort(cluster, kind="stable")
                turn = np.arange(len(rows)) - np.searchsorted(cluster[order], cluster[order])
                job.keep[rows[order[np.argsort(turn, kind="stable")[size:]]]] = False
        if job.keep.all() and not job.made:
            job.notes.append(BALANCED)

    def _cluster(self, job: Job, rows: Ints) -> Ints:
        from sklearn.mixture import GaussianMixture
        from sklearn.utils.extmath import randomized_svd

        points, seed = job.points[rows].astype(np.float64), new_seed(job.rng)
        if sparse.issparse(points) or points.shape[1] > _COLUMNS:
            some = points[:_FITTED_ROWS]
            points = (
                points @ randomized_svd(some, min(_COLUMNS, *some.shape), random_state=seed)[2].T
            )
        mixture = GaussianMixture(
            int(np.clip(len(rows) // _ROWS_PER_CLUSTER, 1, self.clusters)),
            covariance_type="diag",
            # Without a floor, components collapse onto copies and onto categories.
            reg_covar=0.01 * points.var(axis=0).mean() + 1e-9,
            tol=0.01,
            init_params="k-means++",
            random_state=seed,
        )
        with fixed_budget():
            return mixture.fit(points[:_FITTED_ROWS]).predict(points)
