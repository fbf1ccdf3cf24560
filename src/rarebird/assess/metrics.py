"""Every metric of a set of predictions, with its interval."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rarebird.arrays import Flags, Floats, Ints, ratio
from rarebird.assess.resample import DRAWS, Estimate, Resampler
from rarebird.assess.scores import (
    COUNT_METRICS,
    RANK_METRICS,
    brier_by_row,
    mean_where_defined,
    rank_metrics,
    score_bins,
)

_RANGES = {"kappa": (-1.0, 1.0), "mcc": (-1.0, 1.0), "brier": (0.0, 2.0)}
_RANGES["cost"] = (-np.inf, np.inf)
_MARKS = 128  # score bins are plenty at this many, for the width of an interval


@dataclass(eq=False)
class Scored:
    """Predictions for rows that the model was not trained on, beside the truth."""

    y: Ints
    p: Floats
    decided: Ints
    positive: int
    groups: Ints | None = None
    seed: int = 0
    #: The positive class's probability, shifted in each fold so that the threshold which that
    #: fold was scored with falls on the saved one. None where the two are the same.
    aligned: Floats | None = None
    #: The threshold of each fold, where they differ.
    thresholds: list[float] | None = None
    #: Of each mistake, actual down and predicted across. With them, "cost" is a metric too.
    costs: Floats | None = None
    #: Where a fair rule decided, what the overall rule would have.
    before: Ints | None = None
    #: A frame of each row's group in each sensitive column.
    sensitive: Any = None

    def take(self, rows: Ints) -> Scored:
        y, p, decided = self.y[rows], self.p[rows], self.decided[rows]
        return Scored(y, p, decided, self.positive, costs=self.costs)

    @property
    def n_classes(self) -> int:
        return self.p.shape[1]

    @cached_property
    def confusion(self) -> Ints:
        """Actual classes down, predicted across."""
        k = self.n_classes
        return np.bincount(self.y * k + self.decided, minlength=k * k).reshape(k, k)

    @property
    def ranked_classes(self) -> list[int]:
        """The classes that ranking metrics average over: the positive one of two, else all."""
        wanted = [self.positive] if self.n_classes == 2 else range(self.n_classes)
        return [k for k in wanted if self.confusion[k].any()]

    def points(self, *, counts_only: bool = False) -> dict[str, float]:
        """The metrics without intervals, NaN where undefined."""
        table = self.confusion.astype(float)
        counts = np.diag(table), table.sum(axis=0), table.sum(axis=1)
        found = {name: float(metric(*counts)) for name, metric in COUNT_METRICS.items()}
        if counts_only:
            return found
        ranks = [rank_metrics(self.p[:, k], self.y == k) for k in self.ranked_classes]
        for name in RANK_METRICS:
            found[name] = float(mean_where_defined(np.array([rank[name] for rank in ranks])))
        if self.costs is not None:
            found["cost"] = float((self.costs * table).sum() / len(self.y))
        return found | {"brier": float(brier_by_row(self.p, self.y).mean())}


def estimates(draws: dict[str, Floats], resampler: Resampler) -> dict[str, Estimate]:
    return {name: resampler.estimate(d, *_RANGES.get(name, (0, 1))) for name, d in draws.items()}


def ranking_draws(
    scores: Floats, members: Flags, draws: Resampler, marks: int, prior: float, names: Iterable[str]
) -> dict[str, Floats]:
    bins, size = score_bins(scores, members, marks)
    rows = draws.totals(bins + size * members, 2 * size).reshape(2, size, -1)
    if not members.all():
        # The prior: a member that scores like the others, and the reverse.
        extra = draws.prior(2, prior)
        for side, like in enumerate((members, ~members)):
            rows[side, draws.rng.choice(bins[like], 1 + DRAWS), np.arange(1 + DRAWS)] += extra[side]
    exact = rank_metrics(scores, members)
    binned = {name: RANK_METRICS[name](rows[1], rows[0]) for name in names}
    return {name: own - own[0] + exact[name] for name, own in binned.items()}


class Assessment:
    """Intervals for one `Scored`, all from the same resamples."""

    def __init__(self, scored: Scored, resampler: Resampler | None = None, labels: int = 1) -> None:
        self.scored = scored
        self._draws = resampler or Resampler(len(scored.y), scored.groups, scored.seed)
        k = scored.n_classes
        self._right = self._draws.totals(scored.y, k, scored.y == scored.decided)
        self._given = self._draws.totals(scored.decided, k)
        self._actual = self._draws.totals(scored.y, k)
        # Spread over classes and labels, or many small ones would drown the data in the prior.
        self._prior_rows = 1 / k / labels

    def overall(self) -> dict[str, Estimate]:
        return estimates(self.draws(), self._draws)

    def draws(self) -> dict[str, Floats]:
        """Each metric as observed, and then in each resample."""
        scored, present = self.scored, self._actual[:, :1] > 0
        right, wrong = (
            self._draws.prior(scored.n_classes, self._prior_rows) * present for _ in "rw"
        )
        # An imagined mistake goes to the other classes in proportion to their size.
        size = self._actual[:, :1]
        outflow = ratio(wrong, size.sum() - size, 0.0)
        given = self._given + right + size * (outflow.sum(axis=0) - outflow)
        counts = self._right + right, given, self._actual + right + wrong
        draws = {name: metric(*counts) for name, metric in COUNT_METRICS.items()}
        ranks = [self._ranking(k) for k in scored.ranked_classes]
        for name in RANK_METRICS:
            stacked = np.array([rank[name] for rank in ranks]).reshape(-1, 1 + DRAWS)
            draws[name] = mean_where_defined(stacked)
        errors = self._draws.totals(np.zeros_like(scored.y), 1, brier_by_row(scored.p, scored.y))
        slip = self._draws.prior(1)[0]
        draws["brier"] = (errors[0] + slip) / (self._actual.sum(axis=0) + slip)
        if scored.costs is not None:
            paid = scored.costs[scored.y, scored.decided]
            paid = self._draws.totals(np.zeros_like(scored.y), 1, paid)[0]
            paid += scored.costs.max(axis=1) @ wrong
            draws["cost"] = paid / counts[2].sum(axis=0)
        return draws

    def _ranking(self, k: int) -> dict[str, Floats]:
        scores, members = self.scored.p[:, k], self.scored.y == k
        return ranking_draws(scores, members, self._draws, _MARKS, self._prior_rows, RANK_METRICS)

    def by_class(self, prevalence: float | None = None) -> list[dict[str, Estimate]]:
        """Each class against the rest.

        With `prevalence`, the positive class is reweighted to that share of the rows, and the
        other classes keep their proportions.
        """
        scored, k = self.scored, self.scored.n_classes
        total = self._actual.sum(axis=0)
        right, given, actual = self._right, self._given, self._actual
        missed, alarms = actual - right, given - right
        cells = [right, missed, alarms, total - actual - alarms]
        tp, fn, fp, tn = (np.maximum(c, 0) + self._draws.prior(k) for c in cells)
        if k == 2:  # One class's sensitivity is the other's specificity, to the last digit.
            tn, fp = tp[::-1], fn[::-1]
        rates = {
            "sensitivity": ratio(tp, tp + fn),
            "specificity": ratio(tn, tn + fp),
            "ppv": ratio(tp, tp + fp),
            "npv": ratio(tn, tn + fn),
        }
        if prevalence is not None:
            own = (np.arange(k) == scored.positive)[:, None]
            size = actual[scored.positive]
            up = ratio(prevalence * total, size)
            down = ratio((1 - prevalence) * total, total - size)
            # The positive class's rows among each other class's false alarms and true negatives.
            alarmed = self._draws.totals(scored.decided, k, scored.y == scored.positive) * ~own
            spared = (size - alarmed) * ~own
            tp, fn = (cell * np.where(own, up, down) for cell in (tp, fn))
            fp, tn = fp * down + alarmed * (up - down), tn * down + spared * (up - down)
            rates = {"ppv": ratio(tp, tp + fp), "npv": ratio(tn, tn + fn)}
        return [{name: self._draws.estimate(d[i]) for name, d in rates.items()} for i in range(k)]
