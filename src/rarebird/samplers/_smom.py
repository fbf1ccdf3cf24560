import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import entr

from rarebird.arrays import Flags, Floats, Ints, Matrix, ratio
from rarebird.method import whole
from rarebird.neighbours import nearest_others
from rarebird.samplers._base import Synthesizer
from rarebird.samplers._job import Job
from rarebird.samplers._space import Made

_AROUND = 64  # rows of any class near a seed, among which those inside a ball are counted
_CORE_OF, _CORE, _CLUSTER = 8, 5, 10
_CLEAN = 1 + 0.2 * np.exp(-1)
_CELLS = 4_000_000


class Smom(Synthesizer):
    """SMOM (Zhu, 2017): SMOTE that avoids directions through other classes, rare ones most.

    Rows in a cluster of their class choose a neighbour at random. The others weigh each neighbour
    by the rows inside the ball between them. Ours: those are counted among the seed's 64 nearest.

    Parameters
    ----------
    k : int
        The neighbours to choose from.
    """

    k: int = 12

    _rules = {"k": whole(1)}

    def _grow(self, job: Job, rows: Ints, n: int) -> Made:
        job.is_tiny(rows, self.k)
        partners = job.own_neighbours(rows, self.k)
        around = nearest_others(job.points, rows, None, _AROUND)
        clustered = _clustered(job, rows, around[:, :_CORE_OF])
        weights = np.full(partners.shape, _CLEAN)
        trapped = np.flatnonzero(~clustered)
        size = len(trapped) * _AROUND * min(job.points.shape[1] + self.k, 500)
        for part in np.array_split(trapped, 1 + size // _CELLS) if len(trapped) else []:
            weights[part] = direction_weights(job, rows[part], partners[part], around[part])
        place = np.searchsorted(rows, partners)
        mutual = (partners[place] == rows[:, None, None]).any(axis=2)
        weights[mutual & clustered[place]] = _CLEAN
        # A seed with no safe direction may stay where it is.
        weights = np.column_stack([weights, _CLEAN * (weights.max(axis=1) <= 1)])
        shares = np.cumsum(weights, axis=1) / weights.sum(axis=1, keepdims=True)
        at = job.rng.integers(len(rows), size=n)
        which = (job.rng.random((n, 1)) > shares[at, :-1]).sum(axis=1)
        return Made(rows[at], np.column_stack([partners, rows])[at, which], job.gaps(n))


def _clustered(job: Job, rows: Ints, around: Ints) -> Flags:
    own = job.y[around] == job.y[rows[0]]
    i, j = np.nonzero(own & (own.sum(axis=1, keepdims=True) >= _CORE))
    ends = i, np.searchsorted(rows, around[i, j])
    links = sparse.coo_array((np.ones(len(i), bool), ends), shape=(len(rows), len(rows)))
    cluster = connected_components(links, directed=False)[1]
    return np.bincount(cluster)[cluster] >= _CLUSTER


def _inside(points: Matrix, seeds: Ints, ends: Ints, rows: Ints) -> Flags:
    """Whether each of a seed's `rows` is in the ball from the seed to each of its `ends`."""
    if sparse.issparse(points):
        both = np.column_stack([seeds, ends, rows])
        gram = np.array([(own @ own.T).toarray() for own in (points[line] for line in both)])
        gram = gram[:, 1:, 1:] - gram[:, :1, 1:] - gram[:, 1:, :1] + gram[:, :1, :1]
        k = ends.shape[1]
        return gram[:, :k, k:] >= np.einsum("sii->si", gram)[:, None, k:]
    to_ends, to_rows = (points[others] - points[seeds, None] for others in (ends, rows))
    lengths = np.einsum("srd,srd->sr", to_rows, to_rows)
    return to_ends @ to_rows.transpose(0, 2, 1) >= lengths[:, None]


def direction_weights(job: Job, seeds: Ints, partners: Ints, around: Ints) -> Floats:
    label, counts = job.y[seeds[0]], job.counts
    # A partner's ball can hold only those of the class that are nearer than it: other partners.
    rows = np.hstack([partners, around])
    inside = _inside(job.points, seeds, partners, rows)
    inside[:, :, partners.shape[1] :] &= job.y[around][:, None] != label
    inside &= rows[:, None] != partners[:, :, None]
    held = inside.astype(np.float32) @ np.eye(len(counts), dtype=np.float32)[job.y[rows]]
    own = held[..., label] + 2
    small, other = counts < counts[counts > 0].mean(), np.arange(len(counts)) != label
    (b, mixed_b), (m, mixed_m) = (_tally(held[..., other & side]) for side in (small, ~small))
    harm = b / (3 * own) + 0.2 * mixed_b + 0.5 * (m / (3 * own) + 0.2 * mixed_m)
    return np.exp(-harm) + 0.2 * np.exp(-own / (own + b + m))


def _tally(held: Floats) -> tuple[Floats, Floats]:
    """The rows of some classes, and their entropy as a share of the most it could be."""
    total = held.sum(axis=-1)
    entropy = entr(ratio(held, total[..., None], 0.0)).sum(axis=-1)
    return total, entropy / np.log(max(held.shape[-1], 2))
