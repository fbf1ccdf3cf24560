import numpy as np

from rarebird.arrays import thin_classes
from rarebird.method import whole
from rarebird.samplers._base import Sampler
from rarebird.samplers._job import Job


class ThinSampler(Sampler):
    """Keep at most `rows` rows, dropping from the largest classes at random.

    Choose it to bound the training time on a large table without losing a rare row.

    Examples
    --------
    >>> _, y = ThinSampler(rows=30).fit_resample(np.zeros((100, 1)), [0] * 90 + [1] * 10)
    >>> np.bincount(y).tolist()
    [20, 10]
    """

    rows: int = 100_000

    _rules = {"rows": whole(2)}

    def _plan(self, job: Job) -> None:
        job.keep = np.isin(np.arange(len(job.y)), thin_classes(job.y, self.rows, job.rng)[0])
