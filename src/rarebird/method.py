"""The base of every catalogued method: parameters declared once and checked at fit."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from rarebird.catalog import ENTRIES
from rarebird.errors import RarebirdError, listing


@dataclass(frozen=True)
class Rule:
    """What a parameter may be, as a test and in words."""

    accepts: Callable[[Any], bool]
    words: str

    def check(self, name: str, value: object) -> None:
        if not self.accepts(value):
            raise RarebirdError(f"{name} must be {self.words}, not {value!r}.")

    def or_none(self) -> Rule:
        return Rule(lambda value: value is None or self.accepts(value), self.words)


def _number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def whole(least: int) -> Rule:
    return Rule(
        lambda v: _number(v) and isinstance(v, Integral) and int(v) >= least,
        f"a whole number of {least} or more",
    )


def between(low: float, high: float) -> Rule:
    return Rule(lambda v: _number(v) and low <= v <= high, f"a number from {low} to {high}")


def among(*choices: object) -> Rule:
    return Rule(lambda v: v in choices, f"one of {listing(choices)}")


POSITIVE = Rule(lambda v: _number(v) and v > 0, "a number above 0")
FRACTION = Rule(lambda v: _number(v) and 0 < v <= 1, "a number above 0 and at most 1")
SHARE = Rule(lambda v: _number(v) and 0 < v < 1, "a fraction between 0 and 1, such as 0.3")
FLAG = among(True, False)
NAME = Rule(lambda v: isinstance(v, str | os.PathLike) and bool(str(v)), "a name or a path")


@dataclass_transform(kw_only_default=True, eq_default=False)
class Method(BaseEstimator):
    """A scikit-learn estimator whose annotated class attributes are its keyword parameters."""

    _rules: ClassVar[dict[str, Rule]] = {}
    #: Whether it splits its rows, which must then be real ones.
    cross_validates: ClassVar[bool] = False
    #: Which of `groups`, `sensitive`, `sequences` and `validation` a recipe passes to its fit.
    asks: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        dataclass(cls, kw_only=True, eq=False, repr=False)

    @property
    def title(self) -> str:
        """The method's name in the catalogue, quoted for a message."""
        kind = type(self).__name__
        return repr(next((e.name for e in ENTRIES if e.target.endswith(f":{kind}")), kind))

    def serves_all_labels(self, X: Any) -> bool:
        """Whether fitting to `X` gives the same result for each of several labels."""
        return False

    def outside_inputs(self) -> str:
        """A digest of any file or weights that it reads, on which its results depend too."""
        return ""

    def check_parameters(self) -> None:
        """Apply the `_rules` of this class and of its bases."""
        rules: dict[str, Rule] = {}
        for base in reversed(type(self).__mro__):
            rules |= vars(base).get("_rules", {})
        for name, rule in rules.items():
            rule.check(name, getattr(self, name))


def generator(random_state: Any) -> np.random.Generator:
    """A NumPy generator from anything that scikit-learn accepts as `random_state`."""
    if isinstance(random_state, Integral):
        return np.random.default_rng(int(random_state))
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def new_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31 - 1))
