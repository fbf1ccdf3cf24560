import numpy as np

from rarebird.arrays import Floats, Ints
from rarebird.method import POSITIVE, whole
from rarebird.samplers._job import Job
from rarebird.samplers._radial import Radial, l1_nearest, l1_tree

_TAIL = 6.0  # times gamma, beyond which a row adds under 1e-15 to the potential
_CELLS = 40_000  # (walker, neighbour) pairs that the cache holds


class Rbo(Radial):
    """Radial-based oversampling (Koziarski, 2019): walk from a seed to where the classes balance.

    The potential is the sum of `exp(-(d / gamma) ** 2)` over the other classes' rows less that over
    the class's own. A random step along one axis is taken if it brings that nearer to 0. Dense.
    Ours: rows too far to add 1e-15 are ignored.

    Parameters
    ----------
    gamma, step : float
        In the largest class's standard deviations.
    k : int
        The seed's nearest rows that make up the potential, beside the seed.
    tries : int
        Steps tried from each seed.
    """

    gamma: float = 0.05
    step: float = 0.001
    tries: int = 500
    k: int = 25

    _rules = {"gamma": POSITIVE, "step": POSITIVE, "tries": whole(1), "k": whole(1)}

    def _draw(self, job: Job, own: Floats, crowd: Floats, n: int) -> tuple[Ints, Floats]:
        points, free = np.vstack([own, crowd]), job.space.free
        reach = self.tries * self.step + _TAIL * self.gamma
        far, near = l1_nearest(l1_tree(points), own, min(self.k + 1, len(points)), reach)
        signs = np.where(near < len(own), -1, 1) * np.isfinite(far)
        sizes = np.isfinite(far).sum(axis=1)
        # Walkers with as many neighbours within reach go together, so none carries padding.
        at = job.pick(np.arange(len(own)), n)
        at = at[np.lexsort((at, sizes[at]))]
        ends = np.cumsum(sizes[at] + 4) // _CELLS
        walks = []
        for batch in np.split(at, np.flatnonzero(np.diff(ends)) + 1):
            seeds, seed = np.unique(batch, return_inverse=True)
            m = sizes[seeds].max()
            apart = own[seeds, None, :free] - points[near[seeds, :m], :free]
            distance = np.minimum(far[batch, :m], reach)
            walks.append(self._walk(apart, seed, distance, signs[batch, :m], job.rng))
        return at, np.vstack(walks) * self.step

    def _walk(
        self, apart: Floats, seed: Ints, distance: Floats, signs: Ints, rng: np.random.Generator
    ) -> Floats:
        """How many steps each walker ends from its seed along each axis."""
        walkers, free = len(seed), apart.shape[2]
        # Neighbours run down and walkers across, with every length in steps.
        offsets = np.ascontiguousarray(apart.transpose(1, 0, 2) / self.step, np.float32)
        offsets = offsets.reshape(len(offsets), -1)
        far = np.ascontiguousarray(distance.T / self.step, np.float32)
        sign = np.ascontiguousarray(signs.T, np.float32)
        width = np.float32(-((self.step / self.gamma) ** 2))

        def potential(far: Floats) -> Floats:
            terms = far * far
            terms *= width
            np.exp(np.maximum(terms, -80, out=terms), out=terms)
            return np.abs(np.einsum("mw,mw->w", terms, sign))

        taken, level = np.zeros(walkers * free, np.float32), potential(far)
        own_start, seed_start = np.arange(walkers) * free, seed * free
        for _ in range(self.tries):
            move = rng.integers(2 * free, size=walkers, dtype=np.int32)
            axis, way = move >> 1, ((move & 1) * 2 - 1).astype(np.float32)
            cell = own_start + axis
            so_far = taken.take(cell)
            along = offsets.take(seed_start + axis, axis=1)
            along += so_far
            change = np.abs(along + way)
            change -= np.abs(along, out=along)
            after = potential(far + change)
            better = (after < level).astype(np.float32)
            change *= better
            far += change
            np.minimum(level, after, out=level)
            taken[cell] = so_far + way * better
        return taken.reshape(walkers, free).astype(np.float64)


class MultiClassRbo(Rbo):
    """MC-RBO (Krawczyk, 2020): each class faces an even sample of the larger ones, as grown.

    Dense.
    """

    _by_rank = True
