"""What `--optimize` asks for, and the rule that serves it."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from rarebird.arrays import Floats, Ints, ratio
from rarebird.assess.scores import class_f1, macro_f1, mcc
from rarebird.data.cells import as_text
from rarebird.data.columns import learn_columns
from rarebird.data.options import ReadOptions
from rarebird.data.readers import read_table
from rarebird.data.target import Target
from rarebird.decision._rules import GainRule, ThresholdRule, rule_for
from rarebird.decision._tuning import at_precision, at_recall, tune_weights
from rarebird.errors import RarebirdError, listing, suggest

_WORDS = {
    "balanced-accuracy": "balanced accuracy",
    "accuracy": "accuracy",
    "f1": "macro-averaged F1",
    "mcc": "the Matthews correlation",
    "recall@precision": "recall at a precision of {:g} or more",
    "specificity@recall": "specificity at a recall of {:g} or more",
    "cost": "the lowest expected cost",
}
_METRICS = {
    "f1": "macro_f1",
    "recall@precision": "average_precision",
    "specificity@recall": "roc_auc",
}
_USAGE = [*list(_WORDS)[:4], "recall@precision=0.8", "specificity@recall=0.9", "cost=FILE"]


@dataclass(frozen=True, eq=False)
class Aim:
    name: str
    positive: int
    level: float | None = None
    costs: Floats | None = None
    #: Whether the label is one of several, for which F1 is the positive class's alone.
    one_of_several: bool = False

    @classmethod
    def parse(cls, text: str, target: Target, positive: int) -> Self:
        name, equals, value = (part.strip() for part in str(text).partition("="))
        name = re.sub(r"[_ ]", "-", name.lower())
        if name not in _WORDS or bool(equals and value) != ("@" in name or name == "cost"):
            raise RarebirdError(f"--optimize cannot be {text!r}. {suggest(text, _USAGE)}")
        if name == "cost":
            return cls(name, positive, costs=_read_costs(value, target))
        if not value:
            return cls(name, positive)
        if not re.fullmatch(r"\d*\.?\d+", value) or not 0 < float(value) <= 1:
            raise RarebirdError(f"--optimize {name} needs a fraction such as 0.9, not {value!r}.")
        return cls(name, positive, level=float(value))

    @property
    def words(self) -> str:
        words = _WORDS[self.name].format(self.level)
        if self.costs is None or len(self.costs) > 6:
            return words
        rows = "; ".join(", ".join(f"{cost:g}" for cost in row) for row in self.costs)
        return f"{words} (costs by actual class, then predicted, in the classes' order: {rows})"

    @property
    def metric(self) -> str:
        """What ranks recipes. An aim with a level may be missed, so its whole curve stands in."""
        return _METRICS.get(self.name, self.name.replace("-", "_"))

    @property
    def tuned(self) -> bool:
        """Whether the rule is fitted to the labels, rather than following from the aim alone."""
        return self.name in ("f1", "mcc") or self.level is not None

    def rule(self, p: Floats, y: Ints, weights: Floats, shares: Floats) -> GainRule | ThresholdRule:
        """The rule for calibrated probabilities `p`, whose rows stand for `weights` rows each."""
        if self.level is not None:
            find = at_precision if self.name == "recall@precision" else at_recall
            threshold = find(p[:, self.positive], y == self.positive, weights, self.level)
            return ThresholdRule(self.positive, threshold)
        if self.costs is not None:
            return rule_for(-self.costs, self.positive)
        if self.name == "accuracy":
            gains: Floats = np.ones(len(shares))
        elif self.name == "balanced-accuracy":
            gains = ratio(np.ones(1), shares, 0.0)
        else:
            f1 = partial(class_f1, self.positive) if self.one_of_several else macro_f1
            gains = tune_weights(p, y, weights, f1 if self.name == "f1" else mcc)
        return rule_for(np.diag(gains), self.positive)


def _read_costs(path: str, target: Target) -> Floats:
    table = read_table(path, ReadOptions())
    first, *names = table.columns
    actual = as_text(table.columns[first]).to_pylist()
    size = len(target.classes)
    layout = (
        f"The cost file needs a row for each actual class and a column for each predicted one "
        f"({listing(target.classes)}), with the actual class in its first column"
    )
    if len(names) != size or len(actual) != size:
        raise RarebirdError(f"{layout}.")
    down, across = ([target.index(n, table.name) for n in side] for side in (actual, names))
    values = learn_columns(table, names, ReadOptions(), dict.fromkeys(names, "number")).frame(names)
    costs = np.full((size, size), np.nan)
    costs[np.ix_(down, across)] = values.to_numpy()
    if np.isnan(costs).any():
        raise RarebirdError(f"{layout} and a number in every other cell.")
    extra = costs - np.diag(costs)[:, None]
    if (extra < 0).any() or not extra.any():
        raise RarebirdError(f"In {table.name}, a mistake must cost more than the right answer.")
    return costs
