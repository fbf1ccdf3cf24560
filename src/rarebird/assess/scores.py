"""The metrics themselves, computed from counts.

The first axis of every argument runs over classes or score bins, and further axes over anything
else, so one formula serves a point estimate, its resamples and a sweep of thresholds.
"""

from collections.abc import Callable

import numpy as np

from rarebird.arrays import Flags, Floats, Ints, ratio

#: Takes, for each class, the rows rightly given it, all the rows given it, and its actual rows.
CountMetric = Callable[[Floats, Floats, Floats], Floats]


def mean_where_defined(values: Floats) -> Floats:
    return ratio(np.nansum(values, axis=0), (~np.isnan(values)).sum(axis=0))


def accuracy(right: Floats, given: Floats, actual: Floats) -> Floats:
    return right.sum(axis=0) / actual.sum(axis=0)


def balanced_accuracy(right: Floats, given: Floats, actual: Floats) -> Floats:
    return mean_where_defined(ratio(right, actual))


def macro_f1(right: Floats, given: Floats, actual: Floats) -> Floats:
    return mean_where_defined(ratio(2 * right, given + actual))


def class_f1(k: int, right: Floats, given: Floats, actual: Floats) -> Floats:
    return ratio(2 * right[k], given[k] + actual[k], 0.0)


def kappa(right: Floats, given: Floats, actual: Floats) -> Floats:
    n, chance = actual.sum(axis=0), (given * actual).sum(axis=0)
    return ratio(right.sum(axis=0) * n - chance, n * n - chance)


def mcc(right: Floats, given: Floats, actual: Floats) -> Floats:
    n = actual.sum(axis=0)
    spread = (n * n - (given**2).sum(axis=0)) * (n * n - (actual**2).sum(axis=0))
    agreement = right.sum(axis=0) * n - (given * actual).sum(axis=0)
    return ratio(agreement, np.sqrt(np.maximum(spread, 0)) * (spread > 1e-12 * n**4), 0.0)


COUNT_METRICS: dict[str, CountMetric] = {
    metric.__name__: metric for metric in (accuracy, balanced_accuracy, macro_f1, kappa, mcc)
}


def score_bins(scores: Floats, members: Flags, most: int | None = None) -> tuple[Ints, int]:
    """Rising bins that lose nothing: each member's score, and the gaps between them.

    With `most`, only that many members' scores are used, evenly spread.
    """
    marks = np.sort(scores[members])
    if most is not None and len(marks) > most:
        marks = marks[np.linspace(0, len(marks) - 1, most).astype(int)]
    marks = np.unique(marks)
    at = np.searchsorted(marks, scores)
    return 2 * at + (marks.take(at, mode="clip") == scores), 2 * len(marks) + 1


def roc_auc(members: Floats, others: Floats) -> Floats:
    """From the rows of a class and of the rest in each rising score bin."""
    beaten = np.cumsum(others, axis=0) - others / 2
    return ratio((members * beaten).sum(axis=0), members.sum(axis=0) * others.sum(axis=0))


def average_precision(members: Floats, others: Floats) -> Floats:
    found, flagged = (np.cumsum(rows[::-1], axis=0) for rows in (members, members + others))
    return ratio((members[::-1] * ratio(found, flagged, 0.0)).sum(axis=0), found[-1])


RANK_METRICS = {"roc_auc": roc_auc, "average_precision": average_precision}


def rank_metrics(scores: Floats, members: Flags) -> dict[str, float]:
    bins, size = score_bins(scores, members)
    rows = [np.bincount(bins, side, size).astype(float) for side in (members, ~members)]
    return {name: float(metric(*rows)) for name, metric in RANK_METRICS.items()}


def brier_by_row(p: Floats, y: Ints) -> Floats:
    """The squared error of the probabilities, summed over the classes."""
    return np.einsum("nk,nk->n", p, p) - 2 * p[np.arange(len(y)), y] + 1
