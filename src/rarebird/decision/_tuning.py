"""Fitting thresholds without fitting noise.

A few rare rows put a metric's peak almost anywhere. Calibrated probabilities say where it should
be, so each label is mixed with its probability, the more so the fewer rows its class has.
"""

import numpy as np

from rarebird.arrays import Flags, Floats, Ints
from rarebird.assess.scores import CountMetric

_TRUST = 200  # rows of the rarest class at which labels and probabilities count equally
_GRID = np.linspace(-8, 8, 321)  # log weights tried


def _soften(labels: Floats, p: Floats, rare_rows: float) -> Floats:
    trust = rare_rows / (rare_rows + _TRUST)
    return trust * labels + (1 - trust) * p


def tune_weights(p: Floats, y: Ints, weights: Floats, metric: CountMetric) -> Floats:
    """Class weights for `argmax(weights * p)` that maximise `metric`, one class at a time."""
    n, k = p.shape
    truth = _soften(np.eye(k)[y], p, int(np.bincount(y, minlength=k).min())) * weights[:, None]
    actual = truth.sum(axis=0)[:, None]
    logs, offsets = np.log(p + 1e-300), np.zeros(k)
    for label in [1] if k == 2 else [*range(k)] * (2 if k <= 20 else 1):
        scores = logs + offsets
        scores[:, label] = -np.inf
        rival = scores.argmax(axis=1)
        # The first weight on the grid at which `label` takes each row from its rival.
        taken_at = np.searchsorted(_GRID, scores[np.arange(n), rival] - logs[:, label])
        cell, cells = rival * (len(_GRID) + 1) + taken_at, k * (len(_GRID) + 1)
        kept_right, own_right, rows = (
            np.bincount(cell, values, cells).reshape(k, -1).cumsum(axis=1)
            for values in (truth[np.arange(n), rival], truth[:, label], weights)
        )
        right, given = (total[:, -1:] - total[:, :-1] for total in (kept_right, rows))
        right[label], given[label] = own_right[:, :-1].sum(axis=0), rows[:, :-1].sum(axis=0)
        value = metric(right, given, actual)
        best = np.flatnonzero(value >= np.nanmax(value) - 1e-12)
        offsets[label] = _GRID[best[len(best) // 2]]
    return np.exp(offsets)


def at_precision(p: Floats, members: Flags, weights: Floats, level: float) -> float:
    """The lowest threshold that keeps precision at `level`, or else the most precise one."""
    cuts, place = np.unique(-p, return_inverse=True)
    truth = _soften(members.astype(float), p, 4 * int(members.sum()))
    precision = np.bincount(place, truth * weights).cumsum() / np.bincount(place, weights).cumsum()
    enough = np.flatnonzero(precision >= level)
    last = enough[-1] if len(enough) else precision.argmax()
    return float(-cuts[last : last + 2].mean())


def at_recall(p: Floats, members: Flags, weights: Floats, level: float) -> float:
    """The highest threshold that a new member is expected to reach with probability `level`."""
    ordered = np.sort(p[members])
    allowed = int((len(ordered) + 1) * (1 - level) + 1e-9)
    if not len(ordered):
        return 0.0
    # With too few members to vouch for the level, go well below the lowest of them.
    return float(ordered[allowed - 1] * (1 - 1e-9) if allowed else ordered[0] / 2)
