"""The fairness audit and what a fair rule changed, with their sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rarebird.assess.audit import Proxy, View, views
from rarebird.assess.metrics import Scored
from rarebird.decision import CRITERIA
from rarebird.findings import Finding
from rarebird.report._pages import RATES
from rarebird.study.fair_rule import FairRule
from rarebird.study.mitigation import TradeOff

_IN_SUMMARY = ("recall", "false_positive_rate", "selection_rate", "precision", "accuracy")
_MOVED = 0.01  # The least change in a group's rate that counts as one.


@dataclass
class Change:
    """What a fair rule is, and what it did."""

    criterion: str
    tolerance: float
    blind: bool
    #: For each group, or for everyone: `group`, and the `shares` and `thresholds` of its rules.
    rules: list[dict[str, Any]]
    #: For all the sensitive columns together, with the overall rule and with this one.
    before: list[View]
    after: list[View]
    trade_off: TradeOff | None

    @property
    def mixed(self) -> bool:
        return any(len(rule["shares"]) > 1 for rule in self.rules)


@dataclass
class Fairness:
    views: list[View]
    proxies: list[Proxy]
    mitigation: Change | None = None
    summary: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def build_fairness(
    scored: Scored,
    labels: Sequence[str],
    proxies: list[Proxy],
    rule: FairRule | None = None,
    trade_off: TradeOff | None = None,
    *,
    scores: bool = True,
) -> Fairness | None:
    if scored.sensitive is None:
        return None
    found = Fairness(views(scored, scored.sensitive, labels, scores=scores), proxies)
    own = [view for view in found.views if view.label == labels[scored.positive]]
    found.summary = [_gaps(view, len(labels) > 2) for view in own if len(view.columns) == 1]
    found.summary += _elsewhere(
        found.views, [view for view in own if len(view.columns) == 1], len(labels) > 2
    )
    if rule and scored.before is not None:
        earlier = views(
            replace(scored, decided=scored.before), scored.sensitive, labels, scores=False
        )
        before, after = (
            [v for v in each if v.columns == each[-1].columns] for each in (earlier, found.views)
        )
        names = ["everyone"] if rule.guesser else [", ".join(group) for group in rule.groups]
        rules = [
            {
                "group": name,
                "shares": own.shares.tolist(),
                "thresholds": own.thresholds(scored.positive),
            }
            for name, own in zip(names, rule.mixtures, strict=True)
        ]
        change = Change(
            rule.criterion, rule.tolerance, bool(rule.guesser), rules, before, after, trade_off
        )
        found.mitigation = change
        _describe(found, change, {", ".join(group) for group in rule.groups})
    return found


def _joined(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _elsewhere(views: list[View], told: list[View], several: bool) -> list[str]:
    """The surest gap in an intersection or another class, if it is wider than those told of."""

    def surest(view: View) -> float:
        return max(view.gaps[name].low or 0 for name in _IN_SUMMARY)

    return (
        [_gaps(own, several)]
        if surest(own := max(views, key=surest)) > max(map(surest, told))
        else []
    )


def _gaps(view: View, several: bool) -> str:
    if len(view.groups) < 2:
        return (
            f"By {view.title}, there is nothing to compare: every row is {view.groups[0].name!r}."
        )
    by = {
        verdict: [name for name in _IN_SUMMARY if view.gaps[name].verdict == verdict]
        for verdict in ("gap", "none", "unclear")
    }
    gap, none, unclear = ([RATES[name] for name in names] for names in by.values())
    parts = [f"no gap was found in {_joined(none, 'or')}"] * bool(none)
    parts += [f"there are too few rows to tell about {_joined(unclear)}"] * bool(unclear)
    if gap:
        errors = [name for name in by["gap"] if name in CRITERIA["equalized-odds"]]
        name = max(errors or by["gap"], key=lambda name: view.gaps[name].low or 0)
        rates = {group.name: group.rates[name].value for group in view.groups}
        pair = " against ".join(
            f"{rates[own]:.1%} for {own!r}" for own in view.gaps[name].pair or ()
        )
        parts.insert(0, f"the groups differ in {_joined(gap)} ({RATES[name]}: {pair})")
    return f"By {view.title}{f', for {view.label!r}' * several}, {'; '.join(parts)}."


def _describe(found: Fairness, change: Change, held: set[str]) -> None:
    """Say what the rule did to the groups that it holds to the criterion."""

    def rates(views: list[View], name: str) -> list[dict[str, float]]:
        each = (
            {g.name: g.rates[name].value for g in view.groups if g.name in held} for view in views
        )
        return [{group: rate for group, rate in own.items() if rate is not None} for own in each]

    def gap(views: list[View], names: Sequence[str]) -> float:
        every = (own.values() for name in names for own in rates(views, name) if own)
        return max((max(own) - min(own) for own in every), default=0.0)

    equal, words = CRITERIA[change.criterion], change.criterion.replace("-", " ")
    before, after = gap(change.before, equal), gap(change.after, equal)
    line = f"The rule for {words} took its gap from {100 * before:.1f} to {100 * after:.1f} points"
    wider = [
        RATES[name]
        for name in _IN_SUMMARY
        if gap(change.after, [name]) > gap(change.before, [name]) + 0.02 and name not in equal
    ]
    found.summary.insert(0, line + (f", and widened that in {_joined(wider)}." if wider else "."))
    if change.mixed:
        found.summary.insert(1, "It mixes rules, and a seeded hash of each row's values picks one.")
    title = change.after[0].title
    if after > max(before - _MOVED, change.tolerance + 0.05) or (
        max(view.gaps[name].low or 0 for view in change.after for name in equal)
        > change.tolerance + _MOVED
    ):
        message = (
            f"The rule aimed at {words} within {change.tolerance:g}, but on these rows the gap is "
            "wider. Its groups may have too few rows, or differ from those of training."
        )
        found.findings.append(Finding("gap-remains", title, message))
    old, new = rates(change.before, equal[0])[0], rates(change.after, equal[0])[0]
    gains = {group: new[group] - old[group] for group in old}
    # More cases found are no gain where they come with as many more false alarms.
    for name in equal[1:]:
        old, new = rates(change.before, name)[0], rates(change.after, name)[0]
        gains = {group: gains[group] - new.get(group, 0) + old.get(group, 0) for group in gains}
    if gains and after < before and max(gains.values()) < _MOVED < -min(gains.values()):
        verb = "closed" if after < 0.05 else "narrowed"
        worst = min(gains, key=lambda group: gains[group])
        what = " less ".join(RATES[name] for name in equal)
        message = (
            f"The gap {verb} only by making a group worse off: for {worst!r}, {what} fell by "
            f"{-100 * gains[worst]:.1f} points, and no group's rose by as much as one."
        )
        found.findings.append(Finding("levelled-down", title, message))
