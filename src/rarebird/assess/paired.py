"""Whether one recipe really does better than another on the same rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from rarebird.arrays import Floats
from rarebird.assess.resample import Estimate


@dataclass(frozen=True)
class Difference:
    estimate: Estimate
    #: Two-sided, and not yet corrected for the number of comparisons.
    p: float


def _t_test(value: float, error: float, freedom: float) -> Difference:
    reach = float(stdtrit(freedom, 0.975)) * error
    p = float(2 * stdtr(freedom, -abs(value) / error)) if error > 0 else 1.0
    return Difference(Estimate(value, value - reach, value + reach), p)


def across_splits(differences: Floats, overlap: float, draws: Floats) -> Difference | None:
    """The corrected resampled t-test (Nadeau and Bengio, 2003).

    Training sets overlap, so the splits' differences vary less than new data would. `overlap`, the
    test rows over the training rows, makes up for that. `draws` is the difference as observed,
    and then in each resample of the rows, which gives its error if all the splits agree exactly.
    """
    differences = differences[~np.isnan(differences)]
    if (n := len(differences)) < 2:
        return None
    error = float(np.sqrt((1 / n + overlap) * differences.var(ddof=1)))
    if error < 1e-12:
        error = float(np.nanstd(draws))
    return _t_test(float(draws[0]), error, n - 1)


def across_rows(draws: Floats, units: int) -> Difference | None:
    """From the difference on one test set, and then in each resample of its `units`."""
    if np.isnan(draws[0]) or units < 2:
        return None
    error = float(np.nanstd(draws[1:]) * np.sqrt((units + 1) / (units - 1)))
    return _t_test(float(draws[0]), error, units - 1)


def holm(p: Floats) -> Floats:
    """Holm's (1979) correction, which bounds the chance of even one false claim.

    >>> holm(np.array([0.04, 0.01, 0.03])).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p, kind="stable")
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def winners_optimism(scores: Floats, winner: int) -> float:
    """How far the winner's lead comes from being picked on the folds that score it.

    `scores` is (recipes, repeats, folds), and higher is better. Each fold is given to the recipe
    that is best on the other folds of its repeat.
    """
    usable = ~np.isnan(scores).any(axis=0)
    scores = np.where(usable, scores, 0)
    picks = (scores.sum(axis=2, keepdims=True) - scores).argmax(axis=0)
    picked = np.take_along_axis(scores, picks[None], axis=0)[0]
    return float((scores[winner] - picked).sum() / max(usable.sum(), 1))
