"""SimCLR twice, with the most useful rows of an outside pool added in between."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin_min
from torch import Tensor

from rarebird.arrays import Floats, Ints
from rarebird.errors import RarebirdError, count
from rarebird.method import whole
from rarebird.neural import losses, ranks
from rarebird.neural.health import unit
from rarebird.neural.student import Student
from rarebird.parallel import one_thread, tick
from rarebird.pretraining._run import Run
from rarebird.pretraining._shared import SimClr

_CENTRES, _REPEATS = 10, 10


def choose(seeds: Floats, pool: Floats, difficulty: Floats, budget: int, seed: int = 0) -> Ints:
    """Hard rows near the seed set, far apart from it and from each other. Rows are unit vectors."""
    search = KMeans(min(_CENTRES, len(np.unique(seeds, axis=0))), random_state=seed).fit(seeds)
    distance = 1 - (pool @ unit(search.cluster_centers_).T).max(axis=1)
    worth = sum(
        sign * (v - v.mean()) / (v.std() or 1) for sign, v in [(1, difficulty), (-1, distance)]
    )
    best = np.argsort(-worth, kind="stable")[: round(1.5 * budget)]
    own, chosen = pool[best].astype(np.float32), list[int]()
    apart = pairwise_distances_argmin_min(own, seeds)[1] ** 2 / 2
    while len(chosen) < budget and apart.max() > 1e-5:  # greedy k-centre, which takes no copy
        chosen.append(apart.argmax())
        apart = np.minimum(apart, 1 - own @ own[chosen[-1]])
    return best[np.array(chosen, int)]


class Mak(SimClr):
    """Model-aware k-centre (Jiang et al., 2021).

    SimCLR, and again after adding hard, near and varied rows from the pool of `--unlabelled`.

    Parameters
    ----------
    budget : int or None
        The rows to add. None is half the pool, up to the size of the seed set.
    """

    budget: int | None = None
    _rules = {"budget": whole(1).or_none()}

    def check_inputs(self, *, photos: bool, groups: bool, unlabelled: bool) -> None:
        if not unlabelled:
            raise RarebirdError(
                f"{self.title} picks from a pool of further rows. Give --unlabelled."
            )

    def _train(self, run: Run) -> Student:
        seeds, kept = np.setdiff1d(run.rows, run.pool), run.checkpoint
        run.rows = seeds
        if not len(run.pool):
            return super()._train(run)
        first = replace(run, checkpoint=kept and kept.earlier())
        s = super()._train(first)
        budget = self.budget or max(1, min(len(run.pool) // 2, len(seeds)))
        with torch.no_grad(), one_thread():
            own, pool = (unit(_each(s, first, rows, self._features)) for rows in (seeds, run.pool))
            mixed = [
                np.random.default_rng([run.seed, n]).permutation(run.pool) for n in range(_REPEATS)
            ]
            difficulty = np.mean([_each(s, first, r, self._losses)[r.argsort()] for r in mixed], 0)
            chosen = ranks.from_first(choose(own, pool, difficulty, budget, run.seed))
        run.rows = np.r_[seeds, run.pool[chosen]]
        self.notes_.append(
            f"{self.title} added {len(chosen):,} of {count(len(run.pool), 'unlabelled row')}."
        )
        return super()._train(run)

    def _features(self, s: Student, rows: Ints) -> Tensor:
        return s.encode(*s.views("none", rows))[0]

    def _losses(self, s: Student, rows: Ints) -> Tensor:
        a, b = s.embed(*s.views(self.views, rows, rows))
        return losses.nt_xent(a, b, self.temperature, reduce=False).view(2, -1).mean(0)


def _each(s: Student, run: Run, rows: Ints, measure: Any) -> Floats:
    """In batches of one size, since a row's loss depends on the number of negatives."""
    size = -(-min(run.batch, len(rows)) // ranks.size()) * ranks.size()
    found = []
    for n, batch in enumerate(batches := np.resize(rows, (-(-len(rows) // size), size))):
        tick("Choosing from the pool", n, len(batches))
        s.reseed(run.seed, *batch[:8])
        found.append(measure(s, batch))
    return torch.cat(found)[: len(rows)].cpu().numpy()
