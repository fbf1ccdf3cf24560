import numpy as np
from scipy import sparse

from rarebird.arrays import Ints
from rarebird.method import whole
from rarebird.samplers._base import Synthesizer
from rarebird.samplers._job import Job
from rarebird.samplers._space import Made


class SmoteNC(Synthesizer):
    """SMOTE-NC (Chawla, 2002): each category of a new row is the commonest among the neighbours.

    A mismatch counts in the distance as the median standard deviation of the class's numbers.
    `Smote` takes categories too, from the nearer parent, which keeps rare ones at their share.

    Parameters
    ----------
    k : int
        The neighbours to choose from, who also vote.
    """

    k: int = 5

    _rules = {"k": whole(1)}

    def _grow(self, job: Job, rows: Ints, n: int) -> Made:
        job.is_tiny(rows, self.k)
        points, free = job.points, job.space.free
        if free and not sparse.issparse(points):
            points = points.copy()
            points[:, free:] *= np.median(points[rows, :free].std(axis=0)) or 1
        neighbours = job.own_neighbours(rows, self.k, points)
        made = job.between(rows, neighbours, n)
        made.voters = neighbours[np.searchsorted(rows, made.seeds)]
        return made
