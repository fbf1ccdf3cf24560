"""The points of the report's curves, thinned so that none stands for a row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rarebird.arrays import Flags, Floats, ratio
from rarebird.assess.metrics import Scored
from rarebird.forms import Record, require

_STEPS = 60
_MOST_CLASSES = 8
_BINS = 10
_LEAST_IN_BIN = 10


@dataclass(frozen=True)
class Ranking:
    """One class's precision-recall and ROC curves, and where the model's decisions fall."""

    label: int
    share: float
    recall: list[float]
    precision: list[float]
    false_positive_rate: list[float]
    #: Recall, precision and false-positive rate, the same as in the confusion matrix.
    decisions: tuple[float, float | None, float]


@dataclass(frozen=True)
class Reliability:
    predicted: list[float]
    observed: list[float]
    rows: list[int]


@dataclass(frozen=True)
class NetBenefit:
    """A decision curve (Vickers and Elkin, 2006) for the positive class."""

    threshold: list[float]
    model: list[float]
    flag_all: list[float]
    at_saved_threshold: float | None


@dataclass(frozen=True)
class Curves:
    ranking: list[Ranking]
    calibration: Reliability
    decision: NetBenefit


def curves(scored: Scored, threshold: float | None) -> Curves:
    """`threshold` is the saved one for the positive class, if the rule has one."""
    rows = scored.confusion.sum(axis=1)
    drawable = [k for k in scored.ranked_classes if rows[k] < rows.sum()]
    drawn = sorted(drawable, key=lambda k: (k != scored.positive, rows[k]))[:_MOST_CLASSES]
    return Curves(
        [_ranking(scored, k, threshold) for k in drawn],
        _reliability(scored),
        _net_benefit(scored, threshold),
    )


class Outcomes(Record, stored_as="outcomes"):
    """How many scored `cases` are `found`, and `others` `flagged`, at each of `thresholds`."""

    thresholds: Floats
    found: Floats
    flagged: Floats
    cases: int
    others: int

    def check(self) -> None:
        shapes = {own.shape for own in (self.thresholds, self.found, self.flagged)}
        require(shapes == {(self.thresholds.size,)} and self.cases + self.others, "lost threshold")

    @classmethod
    def of(cls, scored: Scored, threshold: float | None) -> Self:
        """At every threshold of two significant digits, and at the model's own."""
        usual = [n / 10**places for places in range(2, 6) for n in range(10, 100)]
        cuts = np.unique([*usual, *(n / 1_000 for n in range(991, 1_000)), threshold or 0.5])
        members = scored.y == scored.positive
        found, flagged = _at_least(_scores(scored, scored.positive), members, cuts)
        return cls(cuts, found, flagged, int(members.sum()), int((~members).sum()))

    def per_thousand(self, thresholds: Floats) -> dict[str, Floats]:
        """Between the stored thresholds, the figures lie on straight lines."""
        found, flagged = (
            np.interp(thresholds, self.thresholds, v) for v in (self.found, self.flagged)
        )
        counts = {"found": found, "missed": self.cases - found, "falsely_flagged": flagged}
        counts["cleared"] = self.others - flagged
        return {name: 1_000 * own / (self.cases + self.others) for name, own in counts.items()}


def _scores(scored: Scored, k: int) -> Floats:
    return scored.aligned if k == scored.positive and scored.aligned is not None else scored.p[:, k]


def _at_least(scores: Floats, members: Flags, cuts: Floats) -> tuple[Floats, Floats]:
    """How many members and others score at least each cut."""
    sides = np.sort(scores[members]), np.sort(scores[~members])
    found, alarms = (len(side) - np.searchsorted(side, cuts).astype(float) for side in sides)
    return found, alarms


def _ranking(scored: Scored, k: int, threshold: float | None) -> Ranking:
    scores, members = _scores(scored, k), scored.y == k
    even = np.linspace(0, 1, _STEPS)
    cuts = [
        np.quantile(scores[members], even, method="lower"),
        np.quantile(scores[~members], 1 - even**3, method="lower"),
        np.array([threshold] if threshold is not None and k == scored.positive else []),
    ]
    found, alarms = _at_least(scores, members, np.unique(np.concatenate(cuts))[::-1])
    found, alarms = found[found + alarms > 0], alarms[found + alarms > 0]
    size, rest = int(members.sum()), int((~members).sum())
    right, given = int(scored.confusion[k, k]), int(scored.confusion[:, k].sum())
    return Ranking(
        k,
        size / len(scores),
        (found / size).tolist(),
        (found / (found + alarms)).tolist(),
        (alarms / rest).tolist(),
        (right / size, right / given if given else None, (given - right) / rest),
    )


def _reliability(scored: Scored) -> Reliability:
    """For the positive class of two, or else for all classes' probabilities together."""
    classes = [scored.positive] if scored.n_classes == 2 else list(range(scored.n_classes))
    step = 1 + len(scored.y) * len(classes) // 5_000_000
    p = scored.p[::step, classes].ravel()
    happened = (scored.y[::step, None] == np.array(classes)).ravel()
    ordered = np.sort(p)
    # Bins of equal expected events, since bins of equal rows would all sit near zero.
    events = np.cumsum(ordered)
    bins = int(np.clip(events[-1] / 5, 3, _BINS))
    starts = np.searchsorted(events, np.arange(1, bins) / bins * events[-1])
    starts = starts[np.diff(starts, append=len(p)) >= _LEAST_IN_BIN]
    place = np.searchsorted(ordered[starts[starts >= _LEAST_IN_BIN]], p, side="right")
    rows = np.bincount(place)
    means = (ratio(np.bincount(place, values), rows)[rows > 0].tolist() for values in (p, happened))
    return Reliability(next(means), next(means), rows[rows > 0].tolist())


def _net_benefit(scored: Scored, threshold: float | None) -> NetBenefit:
    members = scored.y == scored.positive
    share, saved = float(members.mean()), [] if threshold is None else [min(threshold, 0.999)]
    top = min(0.99, max(0.3, 4 * share, 1.5 * (threshold or 0)))
    cuts = np.unique(np.r_[np.linspace(0, 1, _STEPS) ** 1.5 * top, saved])
    found, alarms = _at_least(_scores(scored, scored.positive), members, cuts)
    odds = cuts / (1 - cuts)
    benefit = (found - alarms * odds) / len(members)
    at_saved = float(benefit[np.searchsorted(cuts, saved[0])]) if saved else None
    everyone = share - (1 - share) * odds
    return NetBenefit(cuts.tolist(), benefit.tolist(), everyone.tolist(), at_saved)
