import numpy as np

from rarebird.arrays import Floats, Ints
from rarebird.method import POSITIVE
from rarebird.samplers._job import Job, apportion
from rarebird.samplers._radial import Radial, l1_nearest, l1_tree

_CELLS = 4_000_000


class Ccr(Radial):
    """Combined cleaning and resampling (Koziarski and Woźniak, 2017). It moves real rows.

    Each row of the class grows an L1 ball, paying more for its radius with each row of another
    class inside. Those rows are pushed to the surface, and the balls are filled in proportion to 1
    ÷ radius. Dense. Ours: a row identical to the centre is ignored.

    Parameters
    ----------
    energy : float
        The radius of a ball that meets no row, in the largest class's standard deviations.
    """

    energy: float = 1.0

    _rules = {"energy": POSITIVE}

    def _draw(self, job: Job, own: Floats, crowd: Floats, n: int) -> tuple[Ints, Floats]:
        free, rng = job.space.free, job.rng
        # Copies are handled as one row with a count, or thousands of them would pair up.
        (centres, ball, balls), (others, which, copies) = _distinct(own), _distinct(crowd)
        tree, radius = l1_tree(others), np.empty(len(centres))
        pushes = np.zeros((len(others), free))
        growing, k = np.arange(len(centres)), 16
        while len(growing):
            k, unsettled = min(k, len(others)), []
            for part in np.array_split(growing, 1 + len(growing) * k * free // _CELLS):
                far, near = l1_nearest(tree, centres[part], k, self.energy)
                radius[part] = _radii(far, copies[near] * (far > 0), self.energy)
                settled = (far[:, -1] >= radius[part]) | (k == len(others))
                unsettled.append(part[~settled])
                i, j = np.nonzero((far > 0) & (far < radius[part, None]) & settled[:, None])
                away = _unit(others[near[i, j], :free] - centres[part[i], :free], rng)
                force = (radius[part[i]] - far[i, j]) * balls[part[i]]
                np.add.at(pushes, near[i, j], away * force[:, None])
            growing, k = np.concatenate(unsettled), 6 * k
        crowd[:, :free] += pushes[which]
        at = apportion(1 / radius[ball], n, rng)
        depth = radius[ball][at] * rng.random(n)
        return at, _unit(rng.laplace(size=(n, free)), rng) * depth[:, None]


def _distinct(points: Floats) -> tuple[Floats, Ints, Ints]:
    """The different rows, which of them each row is, and how often each comes."""
    signature = np.einsum("ij,j->i", points, np.random.default_rng(0).random(points.shape[1]))
    _, first, which, times = np.unique(signature, True, True, True)
    return points[first], which, times


def _radii(far: Floats, copies: Ints, energy: float) -> Floats:
    """A radius r costs r + sum(r - d) over the rows inside, which is convex: take the least root.

    >>> _radii(np.array([[0.5, 2.0]]), np.array([[1, 1]]), 1.0).tolist()
    [0.75]
    """
    roots = (energy + np.cumsum(far * copies, axis=1)) / (1 + np.cumsum(copies, axis=1))
    return np.minimum(roots.min(axis=1), energy)


def _unit(vectors: Floats, rng: np.random.Generator) -> Floats:
    """Scaled to an L1 length of 1, with a random direction for those that have none."""
    flat = ~vectors.any(axis=1)
    vectors[flat] = rng.laplace(size=(int(flat.sum()), vectors.shape[1]))
    return vectors / np.abs(vectors).sum(axis=1, keepdims=True)


class MultiClassCcr(Ccr):
    """MC-CCR (Koziarski, 2020): each class faces an even sample of the larger ones, as grown.

    Dense.
    """

    _by_rank = True
