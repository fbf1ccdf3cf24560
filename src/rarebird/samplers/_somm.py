import numpy as np

from rarebird.arrays import Ints, ratio
from rarebird.method import whole
from rarebird.neighbours import nearest
from rarebird.samplers._base import Synthesizer
from rarebird.samplers._job import Job, Stuck
from rarebird.samplers._space import Made

_PAIRS = 1_000_000_000  # of a draw and a real row, which bounds the search on a large table
_DRAWS_PER_ROW = 8
_INSIDE = 0.99  # of the way to where a row of another class becomes as near


class Somm(Synthesizer):
    """After SOMM (Khorshidi, 2020): draw across a class's whole range, not between its rows.

    Ours: a draw in the class's bounding box is rejected if none of its `k` nearest rows is of the
    class. Otherwise it moves towards the nearest that is, until no other class is nearer. Draws are
    limited to 8 for each new row and 10⁹ ÷ the table's rows, and any further rows lie along the
    same paths. Dense.

    Parameters
    ----------
    k : int
    """

    k: int = 15

    _rules = {"k": whole(1)}
    _dense = True

    def _grow(self, job: Job, rows: Ints, n: int) -> Made:
        numbers, own = job.numbers, job.y == job.y[rows[0]]
        if len(rows) == 1:
            job.is_tiny(rows, 1)
            return Made(rows.repeat(n))
        low, high = numbers[rows].min(axis=0), numbers[rows].max(axis=0)
        left = max(1_000, min(_DRAWS_PER_ROW * n, _PAIRS // len(numbers)))
        points, anchors, paths, found = numbers.astype(np.float32), [], [], 0
        while left and found < n:
            size = min(left, max(2 * (n - found), 1_000), 1 + 4_000_000 // self.k // len(low))
            draws = job.rng.uniform(low, high, (size, len(low)))
            near = nearest(draws, points, min(self.k, len(points)))
            draws, near = draws[own[near].any(axis=1)], near[own[near].any(axis=1)]
            anchor = near[np.arange(len(near)), own[near].argmax(axis=1)]
            path, rivals = draws - numbers[anchor], numbers[near] - numbers[anchor, None]
            # A row that is nearer anywhere on the path is nearer at the draw, so it is in `near`.
            pull = 2 * np.einsum("nkd,nd->nk", rivals, path) * ~own[near]
            limit = _INSIDE * ratio(np.einsum("nkd,nkd->nk", rivals, rivals), pull, np.inf)
            anchors.append(anchor)
            paths.append(path * limit.min(axis=1, initial=1)[:, None])
            left, found = left - size, found + len(anchor)
        if not found:
            raise Stuck(
                f"no draw in its range had one of its rows among the {self.k} nearest. "
                "Raise k, or use 'smote'."
            )
        at = np.arange(n) % found
        share = np.where(np.arange(n) < found, 1, job.rng.random(n))[:, None]
        seeds = np.concatenate(anchors)[at]
        return Made(seeds, places=numbers[seeds] + share * np.vstack(paths)[at])
