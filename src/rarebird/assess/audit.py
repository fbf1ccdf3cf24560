"""How a model's decisions fall on each group, and the gaps between groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtri

from rarebird.arrays import Flags, Floats, Ints, ratio, thin_classes
from rarebird.assess.metrics import Scored, ranking_draws
from rarebird.assess.resample import Estimate, Resampler
from rarebird.data.checks import column_strength
from rarebird.data.frames import is_prose
from rarebird.data.sensitive import crossed
from rarebird.photos import is_photos

#: Gaps up to this size are small. An interval that reaches no further shows that none was found.
MARGIN = 0.1
_EVIDENCE = 10  # rows behind each of two rates before they can show a gap
_MOST_GROUPS = 400  # of an intersection
_MOST_CLASSES = 20
_MARKS = 32
_BINS = 10


@dataclass(frozen=True)
class Group:
    name: str
    rows: int
    #: Its rows that are of the class, and that were predicted to be.
    events: int
    predicted: int
    rates: dict[str, Estimate]
    #: For bins of the score: its mean, and the share of events.
    curve: list[tuple[float, float]]


@dataclass(frozen=True)
class Gap:
    """The highest group's rate less the lowest's. The interval holds for all pairs at once."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    #: "gap", "none" or "unclear".
    verdict: str = "unclear"
    #: With a gap, the pair that shows it most surely, the higher first.
    pair: tuple[str, str] | None = None


@dataclass(frozen=True)
class View:
    """The groups of one sensitive column or of an intersection, for one class against the rest."""

    columns: list[str]
    label: str
    groups: list[Group]
    gaps: dict[str, Gap]

    @property
    def title(self) -> str:
        return " × ".join(self.columns)


@dataclass(frozen=True)
class Proxy:
    sensitive: str
    column: str
    #: From 0, where the column tells nothing of the group, to 1, where it gives it away.
    strength: float


def views(
    scored: Scored, sensitive: pd.DataFrame, labels: Sequence[str], *, scores: bool = True
) -> list[View]:
    """Each column, each pair and all together. Without `scores`, `scored.p` is ignored."""
    names, draws = list(sensitive.columns), Resampler(len(scored.y), scored.groups, scored.seed)
    classes = [scored.positive]
    if scored.n_classes > 2:
        by_size = np.argsort(-scored.confusion.sum(axis=1), kind="stable").tolist()
        classes = list(dict.fromkeys(classes + by_size))[:_MOST_CLASSES]
    found = []
    for columns in dict.fromkeys([*combinations(names, 1), *combinations(names, 2), tuple(names)]):
        group, combined = crossed(sensitive[list(columns)])
        if len(combined) <= _MOST_GROUPS:
            titles = [", ".join(own) for own in combined]
            for k in classes:
                groups, gaps = _measure(scored, k, group, titles, draws, scores)
                found.append(View(list(columns), labels[k], groups, gaps))
    return found


def _measure(
    scored: Scored, k: int, group: Ints, names: list[str], draws: Resampler, scores: bool
) -> tuple[list[Group], dict[str, Gap]]:
    n, event, said, p = len(names), scored.y == k, scored.decided == k, scored.p[:, k]
    tn, fp, fn, tp = draws.totals((2 * event + said) * n + group, 4 * n).reshape(4, n, -1)
    rows, right = tn + fp + fn + tp, draws.totals(group, n, scored.y == scored.decided)
    parts = {
        "accuracy": (right, rows - right),
        "recall": (tp, fn),
        "false_positive_rate": (fp, tn),
        "precision": (tp, fp),
        "selection_rate": (tp + fp, tn + fn),
    }
    rates, behind = {}, {}
    for name, (yes, no) in parts.items():
        behind[name] = (yes + no)[:, 0]
        yes, no = yes + draws.prior(n), np.maximum(no, 0) + draws.prior(n)
        rates[name] = ratio(yes, (yes + no) * (behind[name] > 0)[:, None])
    curves: list[list[tuple[float, float]]] = [[] for _ in names]
    rates["roc_auc"], rates["calibration"] = np.full((2, *rows.shape), np.nan)
    behind |= {"roc_auc": np.minimum(tp + fn, tn + fp)[:, 0], "calibration": rows[:, 0]}
    if scores:
        for g in np.flatnonzero(behind["roc_auc"]):
            own = np.flatnonzero(group == g)
            found = ranking_draws(
                p[own], event[own], draws.among(own, names[g]), _MARKS, 0.5, ["roc_auc"]
            )
            rates["roc_auc"][g] = found["roc_auc"]
        extra, spared = draws.prior(n), draws.prior(n)
        rates["calibration"] = draws.totals(group, n, p) / rows - (tp + fn + extra) / (
            rows + extra + spared
        )
        curves = _curves(p, event, group, n)
    estimates = {
        name: draws.estimates(own, -(name == "calibration"), 1) for name, own in rates.items()
    }
    sizes = np.rint([rows[:, 0], (tp + fn)[:, 0], (tp + fp)[:, 0]]).astype(int).T.tolist()
    groups = [
        Group(
            names[g],
            size,
            events,
            given,
            {name: own[g] for name, own in estimates.items()},
            curves[g],
        )
        for g, (size, events, given) in enumerate(sizes)
    ]
    gaps = {name: _gap(own, behind[name], names, draws.widen) for name, own in rates.items()}
    return groups, gaps | {"equalized_odds": _larger(gaps["recall"], gaps["false_positive_rate"])}


def _curves(p: Floats, event: Flags, group: Ints, n: int) -> list[list[tuple[float, float]]]:
    edges = np.unique(np.quantile(p, np.arange(1, _BINS) / _BINS, method="lower"))
    cell = group * _BINS + np.searchsorted(edges, p)
    rows, score, events = (
        np.bincount(cell, own, n * _BINS).reshape(n, -1) for own in (None, p, event)
    )
    return [
        [(float(s / r), float(e / r)) for r, s, e in zip(*own, strict=True) if r >= 2 * _EVIDENCE]
        for own in zip(rows, score, events, strict=True)
    ]


def _gap(rates: Floats, behind: Floats, names: list[str], widen: float) -> Gap:
    known = np.flatnonzero(~np.isnan(rates[:, 0]))
    if len(known) < 2:
        return Gap()
    value, rates = float(np.ptp(rates[known, 0])), rates[known, 1:]
    centred, centre = rates - rates.mean(axis=1, keepdims=True), rates.mean(axis=1)
    together = centred @ centred.T / rates.shape[1]
    error = np.sqrt(np.maximum(np.diag(together)[:, None] + np.diag(together) - 2 * together, 0))
    # Bonferroni's bound, since the widest of many differences is wide by chance alone.
    reach = widen * ndtri(1 - 0.05 / (len(known) * (len(known) - 1))) * error
    apart, enough = centre[:, None] - centre, behind[known] >= _EVIDENCE
    least = (apart - reach) * np.outer(enough, enough)
    low = float(np.clip(least.max(), 0, value))
    high = float(max(min((apart + reach).max(), 1), value))
    if low > 0:
        first, second = known[list(np.unravel_index(least.argmax(), least.shape))]
        return Gap(value, low, high, "gap", (names[first], names[second]))
    return Gap(
        value, low, high, "none" if high <= MARGIN and len(known) == len(names) else "unclear"
    )


def _larger(first: Gap, second: Gap) -> Gap:
    if first.value is None or second.value is None:
        return Gap()
    surer = max(first, second, key=lambda gap: gap.low or 0)
    verdicts = (first.verdict, second.verdict)
    verdict = next(own for own in ("gap", "unclear", "none") if own in verdicts)
    return Gap(
        max(first.value, second.value),
        surer.low,
        max(first.high or 0, second.high or 0),
        verdict,
        surer.pair,
    )


def proxies(features: pd.DataFrame, sensitive: pd.DataFrame) -> list[Proxy]:
    """For each sensitive column, the features that best tell its groups apart, each alone."""
    found = []
    for name, groups in sensitive.items():
        codes = groups.cat.codes.to_numpy(int)
        rows = np.flatnonzero(np.bincount(codes)[codes] >= 2 * _EVIDENCE)
        if (n := len(np.unique(codes[rows]))) < 2:
            continue
        rows = rows[thin_classes(codes[rows], 10_000, np.random.default_rng(0))[0]]
        own = [
            Proxy(name, column, (n * column_strength(values.iloc[rows], codes[rows]) - 1) / (n - 1))
            for column, values in features.items()
            if not is_prose(values) and not is_photos(values)
        ]
        # Below this, a column that tells nothing gets there by chance.
        least = max(0.1, 1.5 / np.sqrt(np.unique(codes[rows], return_counts=True)[1].min() * n))
        found += sorted((p for p in own if p.strength >= least), key=lambda p: -p.strength)[:8]
    return found
