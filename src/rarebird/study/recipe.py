"""A recipe: the steps from a table's rows to probabilities."""

from dataclasses import dataclass
from typing import Self

from rarebird.catalog import Step


@dataclass(frozen=True)
class Recipe:
    """Steps in order, of which the last is a learner.

    >>> Recipe.of("columns", "logistic:c=0.1").name
    'logistic:c=0.1'
    """

    steps: tuple[Step, ...]

    @classmethod
    def of(cls, *steps: str | Step | None) -> Self:
        return cls(tuple(Step.parse(s) if isinstance(s, str) else s for s in steps if s))

    @property
    def name(self) -> str:
        return " + ".join(str(step) for step in self.steps if step != Step("columns"))
