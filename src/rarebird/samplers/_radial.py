"""What RBO and CCR share: a class is grown against a crowd of other rows, by L1 distance."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.spatial import KDTree

from rarebird.arrays import Floats, Ints
from rarebird.samplers._base import Synthesizer
from rarebird.samplers._job import Job
from rarebird.samplers._space import Made


def l1_nearest(tree: Any, queries: Floats, k: int, reach: float) -> tuple[Floats, Ints]:
    """Distances and positions, with infinity and position 0 for places beyond `reach`."""
    far, at = tree.query(queries, [*range(1, k + 1)], p=1, distance_upper_bound=reach)
    return far, np.where(np.isinf(far), 0, at)


def l1_tree(points: Floats) -> Any:
    return KDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)


@dataclass(eq=False)
class _Board:
    """Every row so far, real and then new, which later classes see and CCR pushes about."""

    points: Floats
    seeds: Ints


class Radial(Synthesizer):
    """A subclass supplies `_draw`. The crowd is the real rows of every other class."""

    _dense = True
    #: Whether the crowd is instead drawn evenly from the larger classes, new rows included.
    _by_rank: ClassVar[bool] = False

    def _draw(self, job: Job, own: Floats, crowd: Floats, n: int) -> tuple[Ints, Floats]:
        """Seeds among `own` and the offsets of their numbers. It may move `crowd` in place."""
        raise NotImplementedError

    def _ruler(self, y: Ints) -> Ints | slice | None:
        # The largest class alone, so that no class depends on a smaller one.
        return np.flatnonzero(y == np.bincount(y).argmax()) if self.scale else None

    def _plan(self, job: Job) -> None:
        real, free = len(job.y), job.numbers.shape[1]
        self._board = board = _Board(job.space.points.copy(), np.arange(real))
        try:
            super()._plan(job)
        finally:
            del self._board
        if job.made:
            job.made = [Made(board.seeds[real:], places=board.points[real:, :free])]
        if len(moved := np.flatnonzero((board.points[:real, :free] != job.numbers).any(axis=1))):
            job.moved = Made(moved, places=board.points[moved, :free])

    def _grow(self, job: Job, rows: Ints, n: int) -> Made:
        board, label = self._board, job.y[rows[0]]
        others = np.flatnonzero(job.y != label)
        if self._by_rank:
            order = np.argsort(-job.counts, kind="stable").tolist()
            larger = order[: order.index(label)]
            share = int(job.counts.max()) // len(larger)
            pools = (np.flatnonzero(job.y[board.seeds] == k) for k in larger)
            others = np.concatenate([job.rng.permutation(pool)[:share] for pool in pools])
        own, crowd = board.points[rows], board.points[others]
        at, offsets = self._draw(job, own, crowd, n)
        new = own[at]
        new[:, : offsets.shape[1]] += offsets
        board.points[others] = crowd
        board.points, board.seeds = np.vstack([board.points, new]), np.r_[board.seeds, rows[at]]
        return Made(rows[at])
