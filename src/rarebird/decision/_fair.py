"""The decision rule that serves the aim best while the groups' rates stay within a tolerance.

Each rule is a matrix of gains, and each rate is linear in a mixture of rules, so the best mixture
solves a linear programme. Its prices suggest better rules, which are added until none helps.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linprog

from rarebird.arrays import Flags, Floats, Ints, ratio
from rarebird.decision._rules import GainRule, Mixture, ThresholdRule

#: The rates that each criterion makes equal.
CRITERIA = {
    "equal-opportunity": ("recall",),
    "equalized-odds": ("recall", "false_positive_rate"),
    "demographic-parity": ("selection_rate",),
    "equal-accuracy": ("accuracy",),
}
LEAST_ROWS, LEAST_EVENTS = 30, 10  # that a group needs for a rule of its own
_TRUST = 50  # rows of a group and class at which labels and probabilities count equally
_CUTS = 300
_ROUNDS = 60
_NEAR = 0.002  # How far a simpler rule's rates and score may be from the best mixture's.


def rate_tables(criterion: str, classes: int, positive: int) -> tuple[Floats, Floats]:
    """For each rate, the cells (actual, decided) that it counts, and the classes it is over."""
    own = np.eye(classes)[[positive] if classes == 2 else slice(None)]
    over = {"recall": own, "false_positive_rate": 1 - own, "selection_rate": np.ones_like(own)}
    if criterion == "equal-accuracy":
        return np.eye(classes)[None], np.ones((1, classes))
    bases = np.vstack([over[name] for name in CRITERIA[criterion]])
    return bases[:, :, None] * np.tile(own, (len(CRITERIA[criterion]), 1))[:, None], bases


def constrained(counts: Floats, bases: Floats) -> Flags:
    """For each group and rate, whether `counts` (groups, classes) are enough to hold it to."""
    enough = (counts @ bases.T >= LEAST_EVENTS) & (counts.sum(axis=1) >= LEAST_ROWS)[:, None]
    return enough & enough.all(axis=1, keepdims=True) if counts.shape[1] == 2 else enough


def base_gain(rule: GainRule | ThresholdRule, classes: int) -> Floats:
    if isinstance(rule, GainRule):
        return rule.gain
    return np.diag(
        np.where(np.arange(classes) == rule.positive, 1 - rule.threshold, rule.threshold)
    )


@dataclass(eq=False)
class _Block:
    """Rows that share a rule: one group's, or with a blind rule everyone's."""

    groups: Ints
    #: (rows, groups × classes): the model's chances, and the labels softened by them.
    chances: Floats
    truth: Floats
    #: What makes each column of `chances` add up to its real count.
    scale: Floats
    gains: list[Floats] = field(default_factory=list)
    #: For each rule, its score and then each rate of each of the groups.
    outcomes: list[Floats] = field(default_factory=list)


class FairSearch:
    """`chances` are (rows, classes), or for a blind rule (rows, groups, classes)."""

    def __init__(
        self,
        chances: Floats,
        y: Ints,
        group: Ints,
        held: Flags,
        gain: Floats,
        criterion: str,
        positive: int,
    ) -> None:
        groups, k = len(held), chances.shape[-1]
        self._held, self._positive, self._blind = held, positive, chances.ndim == 3
        self._cells, bases = rate_tables(criterion, k, positive)
        counts = np.bincount(group * k + y, minlength=groups * k).reshape(groups, k)
        self._over = ratio(held.astype(float), counts @ bases.T, 0.0)
        self._held = self._over > 0
        regret = gain - gain.min(axis=1, keepdims=True)
        self._gain = regret / (regret.max(axis=1) @ counts.sum(axis=0))
        self._blocks, self._rng = [], np.random.default_rng(0)
        for own in (
            [np.arange(groups)] if self._blind else np.flatnonzero(held.any(axis=1))[:, None]
        ):
            rows = np.isin(group, own)
            given, real = chances[rows].reshape(rows.sum(), len(own) * k), counts[own].ravel()
            scale = np.ones(len(real))
            for _ in range(10):
                soft = given * scale / (given @ scale + 1e-300)[:, None]
                scale *= (real + 1) / (soft.sum(axis=0) + 1)
            trust = real / (real + _TRUST)
            truth = soft * ratio(real, soft.sum(axis=0), 0.0) * (1 - trust)
            cell = np.searchsorted(own, group[rows]) * k + y[rows]
            truth[np.arange(len(cell)), cell] += trust[cell]
            self._blocks.append(block := _Block(own, given, truth, scale))
            if k == 2 and not self._blind and rows.any():
                self._add_thresholds(block)
            for first in [*(np.tile(row, (k, 1)) for row in np.eye(k)), self._gain]:
                self._add(block, np.tile(first, (len(own), 1)))
        self._search = k > 2 or self._blind

    def _outcome(self, block: _Block, tables: Floats) -> Floats:
        """From (..., groups, actual, decided) counts."""
        rates = np.einsum("...gyd,syd->...gs", tables, self._cells) * self._over[block.groups]
        score = np.einsum("...gyd,yd->...", tables, self._gain)
        return np.concatenate([score[..., None], rates.reshape(*score.shape, -1)], axis=-1)

    def _try(self, block: _Block, gain: Floats) -> Floats:
        decided = np.eye(k := gain.shape[1])[(block.chances @ gain).argmax(axis=1)]
        return self._outcome(block, (block.truth.T @ decided).reshape(-1, k, k))

    def _add(self, block: _Block, gain: Floats) -> None:
        block.gains.append(gain / (np.abs(gain).max() or 1))
        block.outcomes.append(self._try(block, block.gains[-1]))

    def _add_thresholds(self, block: _Block) -> None:
        p, k = block.chances[:, self._positive], self._positive
        values, place = np.unique(p, return_inverse=True)
        below = np.cumsum([np.bincount(place, own, len(values)) for own in block.truth.T], axis=1).T
        # Evenly spaced in each class's rows, and midway between two rows.
        marks = [np.searchsorted(own, np.linspace(0, own[-1], _CUTS // 2)) for own in below.T]
        at = np.unique(np.concatenate(marks)).astype(int)
        at = at[at < len(values) - 1]
        tables = np.stack([below[at], below[-1:] - below[at]][:: 1 if k else -1], axis=2)
        block.gains += [
            np.diag([cut, 1 - cut][:: 1 if k else -1]) for cut in (values[at] + values[at + 1]) / 2
        ]
        block.outcomes += list(self._outcome(block, tables[:, None]))

    def _programme(self, tolerance: float) -> tuple[list[Floats], Floats, float]:
        """Each block's shares of its rules, the price of each group's rates, and the score."""
        sizes, (groups, rates) = [len(block.gains) for block in self._blocks], self._held.shape
        ends = np.cumsum([0, *sizes])
        level = np.zeros((groups, rates, ends[-1] + rates))
        whole = np.zeros((len(sizes), ends[-1] + rates))
        score = np.zeros(ends[-1] + rates)
        for n, block in enumerate(self._blocks):
            own, table = slice(*ends[n : n + 2]), np.array(block.outcomes).T
            score[own], whole[n, own] = table[0], 1
            level[block.groups, :, own] = table[1:].reshape(len(block.groups), rates, -1)
        level[:, :, ends[-1] :] = -np.eye(rates)  # less the lowest group's, which is free
        level = level[self._held]
        limits = np.repeat([tolerance + 1e-9, 1e-9], len(level))
        found = linprog(
            -score,
            np.vstack([level, -level]),
            limits,
            whole,
            np.ones(len(sizes)),
            method="highs-ds",
        )
        prices = np.zeros(self._held.shape)
        prices[self._held] = np.subtract(*found.ineqlin.marginals.reshape(2, -1))
        return np.split(found.x[: ends[-1]], ends[1:-1]), prices, -found.fun

    def solve(self, tolerance: float) -> list[Mixture]:
        """A mixture for each group that is held to a rate, in order, or one for everyone."""
        shares, prices, best = self._programme(tolerance)
        steady, idle = prices, 0
        for _ in range(_ROUNDS * self._search):
            # The prices swing widely, and hold for the probabilities rather than for the labels.
            steady = 0.7 * steady + 0.3 * prices
            for own in (prices, steady, steady * self._rng.lognormal(0, 0.3, prices.shape)):
                gains = self._gain + np.einsum("gs,syd->gyd", own * self._over, self._cells)
                for block in self._blocks:
                    self._add(block, np.vstack(gains[block.groups]) * block.scale[:, None])
            shares, prices, score = self._programme(tolerance)
            best, idle = max(best, score), 0 if score > best + 1e-4 else idle + 1
            if idle == 6:
                break
        return [self._simplest(block, own) for block, own in zip(self._blocks, shares, strict=True)]

    def _simplest(self, block: _Block, shares: Floats) -> Mixture:
        """One rule if that does as well, and otherwise for thresholds two."""
        outcomes = np.array(block.outcomes)
        gains = np.array(block.gains)
        used = np.flatnonzero(shares > 1e-6)
        wanted, mean = shares @ outcomes, np.tensordot(shares, gains, 1)
        # No rule can come nearer than a step of one row.
        near = np.maximum(_NEAR, np.r_[0, self._over[block.groups].ravel()] / 2)
        misses = (np.abs(np.vstack([outcomes, self._try(block, mean)]) - wanted) / near).max(axis=1)
        if misses.min() <= 1 or (outcomes.shape[1] == 2 and not self._search and misses.min() <= 5):
            return Mixture(np.array([[*gains, mean][misses.argmin()]]), np.ones(1))
        if len(used) > 2 and not self._search:
            points = (outcomes - wanted)[:, 1:]
            along = points[None] - points[:, None]
            part = ratio(-np.einsum("ir,ijr->ij", points, along), (along**2).sum(axis=2), 0.0).clip(
                0, 1
            )
            miss = np.abs(points[:, None] + part[..., None] * along).max(axis=2)
            first, second = np.unravel_index(miss.argmin(), miss.shape)
            return Mixture(
                gains[[first, second]], np.array([1 - part[first, second], part[first, second]])
            )
        return Mixture(gains[used], shares[used] / shares[used].sum())
