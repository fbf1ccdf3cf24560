"""Choosing a fair rule on out-of-fold probabilities, and scoring it on rows that had no say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rarebird.arrays import Floats, Ints, ratio
from rarebird.assess.metrics import Scored
from rarebird.data.dataset import Dataset
from rarebird.data.sensitive import crossed
from rarebird.decision import (
    LEAST_EVENTS,
    LEAST_ROWS,
    FairSearch,
    GainRule,
    ThresholdRule,
    base_gain,
    constrained,
    rate_tables,
)
from rarebird.errors import RarebirdError
from rarebird.forms import Form
from rarebird.parallel import run_all
from rarebird.study.fair_rule import Cases, FairRule, with_groups

_CURVE = (0.15, 0.3, 0.5, 0.75)  # tolerances to draw, as shares of the gap with no fair rule
_ROWS = 60_000


@dataclass(frozen=True)
class Point:
    """One tolerance's cross-validated score and largest gap. None is the rule with no tolerance."""

    tolerance: float | None
    score: float
    gap: float


@dataclass(frozen=True)
class TradeOff:
    metric: str
    #: The chosen tolerance first, and the overall rule last.
    points: list[Point]


class Mitigation:
    """For one label of `data`, whose every row has its groups."""

    def __init__(
        self, data: Dataset, positive: int, criterion: str, tolerance: float, seed: int
    ) -> None:
        self._criterion = criterion
        self._tolerance = tolerance
        self._seed = seed
        self._positive = positive
        self.data, k = data, len(data.target.classes)
        self._cells, self._bases = rate_tables(criterion, k, positive)
        group, names = crossed(data.sensitive)
        held = constrained(
            np.bincount(group * k + data.y, minlength=len(names) * k).reshape(-1, k).astype(float),
            self._bases,
        )
        own = np.flatnonzero(held.any(axis=1))
        if len(own) < 2:
            raise RarebirdError(
                f"--fair needs two or more groups with {LEAST_ROWS} rows each, and "
                f"{LEAST_EVENTS} behind each rate that it makes equal. Use fewer --sensitive "
                "columns, or merge small groups."
            )
        self._names = tuple(names[g] for g in own)
        #: The groups that are too small come last, as one.
        self.group = np.where(held.any(axis=1), np.cumsum(held.any(axis=1)) - 1, len(own))[group]
        self._held = np.vstack([held[own], np.zeros_like(held[:1])])[: self.group.max() + 1]
        #: For a blind rule: the scorer of each group and class, and its out-of-fold output.
        self.guesser: Form | None = None
        self.guessed: Floats | None = None

    def cells(self) -> Dataset:
        """The same rows, labelled by group and class, from which a blind rule's guesser learns."""
        k, data = len(self.data.target.classes), self.data
        target = replace(data.target, classes=tuple(map(str, range(len(self._held) * k))))
        return replace(data, y=self.group * k + data.y, target=target)

    def _search(
        self, p: Floats, rows: Ints, among: Ints, base: GainRule | ThresholdRule
    ) -> FairSearch:
        among = among[:: 1 + len(among) // _ROWS] if self.guessed is not None else among
        rows, p = rows[among], p[among]
        chances = p if self.guessed is None else with_groups(p, self.guessed[rows])
        gain = base_gain(base, p.shape[1])
        return FairSearch(
            chances,
            self.data.y[rows],
            self.group[rows],
            self._held,
            gain,
            self._criterion,
            self._positive,
        )

    def _rule(self, search: FairSearch, tolerance: float) -> FairRule:
        mixtures = tuple(search.solve(tolerance))
        return FairRule(self._criterion, tolerance, self._seed, self._names, mixtures, self.guesser)

    def rule(self, p: Floats, rows: Ints, base: GainRule | ThresholdRule) -> FairRule:
        """From the out-of-fold probabilities `p` of the data's `rows`."""
        return self._rule(self._search(p, rows, np.arange(len(rows)), base), self._tolerance)

    def cross_fit(
        self,
        scored: Scored,
        rows: Ints,
        fold: Ints,
        bases: Sequence[GainRule | ThresholdRule],
        metric: str | None = None,
        jobs: int | None = 1,
    ) -> tuple[Scored, list[Point]]:
        """Each fold decided by a rule from the others. With `metric`, also the trade-off."""
        free, tolerances = self._gap(scored.decided, rows), [self._tolerance]
        tolerances += [
            share * free for share in _CURVE if metric and share * free > self._tolerance
        ]
        decided = np.empty((len(tolerances), len(rows)), int)

        def decide(k: int) -> None:
            search = self._search(scored.p, rows, np.flatnonzero(fold != k), bases[k])
            test = fold == k
            cases = Cases.of(self.data).take(rows[test])
            guessed = None if self.guessed is None else self.guessed[rows[test]]
            for own, tolerance in zip(decided, tolerances, strict=True):
                rule = self._rule(search, tolerance)
                own[test] = rule.decide(scored.p[test], scored.decided[test], cases, guessed)

        run_all(decide, np.unique(fold).tolist(), jobs)
        each = [
            replace(scored, decided=own, before=scored.decided, aligned=None, thresholds=None)
            for own in decided
        ]
        pairs = zip([*tolerances, None], [*each, scored], strict=True)
        return each[0], [
            Point(tolerance, own.points(counts_only=True)[metric], self._gap(own.decided, rows))
            for tolerance, own in pairs
            if metric
        ]

    def _gap(self, decided: Ints, rows: Ints) -> float:
        k = self._bases.shape[1]
        cell = (self.group[rows] * k + self.data.y[rows]) * k + decided
        tables = np.bincount(cell, minlength=len(self._held) * k * k).reshape(-1, k, k)
        rates = ratio(
            np.einsum("gyd,syd->gs", tables, self._cells),
            tables.sum(axis=2) @ self._bases.T * self._held,
        )
        return float(np.nan_to_num(np.fmax.reduce(np.fmax.reduce(rates) - np.fmin.reduce(rates))))
