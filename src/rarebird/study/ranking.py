"""From measured contenders to a leaderboard, tests against the baseline, and each slot's effect."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np

from rarebird.arrays import Floats
from rarebird.assess.metrics import estimates
from rarebird.assess.paired import Difference, across_rows, across_splits, holm, winners_optimism
from rarebird.assess.resample import Estimate
from rarebird.errors import RarebirdError
from rarebird.study.contest import Contest, Detail, Measured
from rarebird.study.grid import Contender, Grid

ALPHA = 0.05


@dataclass(eq=False)
class Result:
    """One line of the leaderboard."""

    recipe: str
    levels: dict[str, str]
    #: "baseline", "better", "worse", "unclear", "untested" or "failed".
    verdict: str
    metrics: dict[str, Estimate]
    #: In the ranking metric, less the baseline's.
    difference: Estimate = field(default_factory=Estimate)
    p_value: float | None = None
    p_adjusted: float | None = None
    seconds: float = 0.0
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    detail: Detail = field(default_factory=Detail)


@dataclass(frozen=True)
class Effect:
    """The ranking metric at each of a slot's levels, in recipes that are otherwise the same."""

    slot: str
    levels: list[str]
    #: A list for each choice of the other slots, with a value for each level.
    values: list[list[float]]
    means: list[float]


@dataclass(eq=False)
class Ranking:
    #: Best first, and those that failed last.
    results: list[Result]
    measured: list[Measured]
    #: "corrected-t" or "bootstrap".
    test: str
    effects: list[Effect]
    #: What picking the best recipe is worth on folds that had no say in the pick.
    after_picking: float | None


def rank(contest: Contest, grid: Grid, measured: Sequence[Measured]) -> Ranking:
    metric = contest.aims[0].metric
    sign = -1 if metric == "cost" else 1
    if all(own.error for own in measured):
        name, why = measured[0].contender.recipe.name, measured[0].error
        raise RarebirdError(f"Every recipe failed. For {name}: {why}")

    def merit(own: Measured) -> float:
        value = -np.inf if own.error else sign * own.draws[metric][0]
        return -1e300 if np.isnan(value) else round(float(value), 12)

    # The baselines come first among the contenders, and so win a tie.
    ordered = sorted(measured, key=merit, reverse=True)
    ran = [own for own in ordered if not own.error]
    base = next((own for own in ran if own.contender in grid.baselines), None)
    results = {own.contender: _line(contest, own, base) for own in ordered}
    first = contest.trials[0]
    apart = first.final is None or any(
        not np.array_equal(trial.places, first.places) for trial in contest.trials
    )
    tests = {
        own.contender: found
        for own in ran
        if base and own is not base and (found := _test(contest, own, base, metric, apart))
    }
    _judge(results, tests, sign)
    after = None
    if first.final is None and len(ran) > 1:
        scores = sign * np.array([_by_split(own) for own in ran])
        lead = abs(ran[0].draws[metric][0] - ran[-1].draws[metric][0])
        after = float(
            ran[0].draws[metric][0] - sign * np.clip(winners_optimism(scores, 0), 0, lead)
        )
    values = {own.contender: float(own.draws[metric][0]) for own in ran}
    return Ranking(
        list(results.values()),
        ordered,
        "corrected-t" if apart else "bootstrap",
        _effects({c: values[c] for c in grid.contenders if not np.isnan(values.get(c, np.nan))}),
        None if after is None or np.isnan(after) else after,
    )


def _line(contest: Contest, own: Measured, base: Measured | None) -> Result:
    return Result(
        own.contender.recipe.name,
        own.contender.levels,
        "failed" if own.error else "baseline" if own is base else "untested",
        estimates(own.draws, contest.resampler),
        seconds=own.seconds,
        notes=own.notes,
        error=own.error,
        detail=own.detail,
    )


def _by_split(own: Measured) -> Floats:
    """Each split's share in the ranking metric, by repeat, and NaN where a repeat has fewer."""
    return np.array(list(zip_longest(*own.shares, fillvalue=np.nan))).T


def _test(
    contest: Contest, own: Measured, base: Measured, metric: str, apart: bool
) -> Difference | None:
    draws, trial = own.draws[metric] - base.draws[metric], contest.trials[0]
    if not apart:
        return across_rows(draws, contest.resampler.units_among(trial.places))
    differences = _by_split(own) - _by_split(base)
    overlap = len(trial.places) / len(trial.rows) if trial.final else 1 / (len(trial.folds) - 1)
    return across_splits(differences.ravel(), overlap, draws)


def _judge(results: dict[Contender, Result], tests: dict[Contender, Difference], sign: int) -> None:
    adjusted = holm(np.array([found.p for found in tests.values()]))
    for (contender, found), p in zip(tests.items(), adjusted.tolist(), strict=True):
        line, gain = results[contender], sign * (found.estimate.value or 0)
        line.difference, line.p_value, line.p_adjusted = found.estimate, found.p, p
        line.verdict = "unclear" if p >= ALPHA else "better" if gain > 0 else "worse"


def _effects(values: dict[Contender, float]) -> list[Effect]:
    effects = []
    for slot in next(iter(values)).levels if values else ():
        table: dict[tuple[str, ...], dict[str, float]] = {}
        for contender, value in values.items():
            rest = tuple(level for name, level in contender.levels.items() if name != slot)
            table.setdefault(rest, {}).setdefault(contender.levels[slot], value)
        # Only like with like: a level that met an easier learner must not look better for it.
        levels = max((list(row) for row in table.values()), key=len)
        full = [[row[at] for at in levels] for row in table.values() if row.keys() >= {*levels}]
        if len(levels) > 1:
            effects.append(Effect(slot, levels, full, np.mean(full, axis=0).tolist()))
    return effects
