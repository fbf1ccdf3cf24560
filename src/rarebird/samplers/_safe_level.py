import numpy as np

from rarebird.arrays import Ints, ratio
from rarebird.method import whole
from rarebird.samplers._base import Synthesizer
from rarebird.samplers._job import Job, Stuck
from rarebird.samplers._space import Made


class SafeLevelSmote(Synthesizer):
    """Safe-Level-SMOTE (Bunkhumpornpat, 2009): new rows lie towards the safer of two parents.

    A row's safe level is how many of its `k` nearest rows are of its class. Two rows whose levels
    are both 0 make no row. Ours: partners are always of the same class.

    Parameters
    ----------
    k : int
    """

    k: int = 5

    _rules = {"k": whole(1)}

    def _grow(self, job: Job, rows: Ints, n: int) -> Made:
        tiny = job.is_tiny(rows, self.k, ", and every row counts as safe")
        level = np.zeros(len(job.y))
        level[rows] = 1 if tiny else job.company(rows, self.k)
        partners = job.own_neighbours(rows, self.k)
        seeds, partners = rows.repeat(partners.shape[1]), partners.ravel()
        own, other = level[seeds], level[partners]
        usable = np.flatnonzero(own + other)
        if not len(usable):
            raise Stuck(
                f"none of its rows has another of its class among the {self.k} nearest, so no "
                "place is safe. Raise k, or use 'smote'."
            )
        reach = ratio(np.minimum(own, other), np.maximum(own, other), 0.0)
        pair = job.pick(usable, n)
        start = np.where(own < other, 1 - reach, 0)[pair, None]
        return Made(seeds[pair], partners[pair], start + job.gaps(n) * reach[pair, None])
