"""A fair decision rule, as a model holds it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints, Rows, take_rows
from rarebird.data.checks import fingerprints, mix_bits
from rarebird.data.columns import Column
from rarebird.data.dataset import Dataset
from rarebird.data.sensitive import crossed
from rarebird.decision import CRITERIA, Mixture
from rarebird.errors import count, listing
from rarebird.findings import Finding
from rarebird.forms import Form, Record, require
from rarebird.study.stage import blocks_of


@dataclass(frozen=True, eq=False)
class Cases:
    """What a fair rule may look at, beside the probabilities."""

    features: Rows
    columns: Mapping[str, Column]
    sensitive: pd.DataFrame | None

    @classmethod
    def of(cls, data: Dataset) -> Cases:
        return cls(data.features, data.columns, data.sensitive)

    def take(self, rows: Ints) -> Cases:
        groups = None if self.sensitive is None else self.sensitive.iloc[rows]
        return Cases(take_rows(self.features, rows), self.columns, groups)

    def lots(self, seed: int) -> Floats:
        """A number from 0 to 1 for each row, which depends on the seed and its values alone."""
        salt = mix_bits(np.array([seed % 2**64], np.uint64))
        return (mix_bits(fingerprints(self.features, self.columns) + salt) >> np.uint64(11)) / 2**53


def with_groups(p: Floats, cells: Floats) -> Floats:
    """(rows, groups, classes): each class's probability, shared out as `cells` shares it."""
    cells = cells.reshape(len(p), -1, p.shape[1]) + 1e-9
    return cells / cells.sum(axis=1, keepdims=True) * p[:, None]


class FairRule(Record, stored_as="fair-rule"):
    criterion: str
    tolerance: float
    seed: int
    #: The groups whose rates were made equal, by their value in each sensitive column.
    groups: tuple[tuple[str, ...], ...]
    #: One for each of those, or if the rule is blind one for everyone.
    mixtures: tuple[Mixture, ...]
    #: For a blind rule: from the features to the probability of each group and class.
    guesser: Form | None = None

    def check(self) -> None:
        require(self.criterion in CRITERIA, "unknown criterion")
        require(
            len(self.mixtures) == (1 if self.guesser else len(self.groups)),
            "a group lacks its rule",
        )

    def places(self, sensitive: pd.DataFrame) -> Ints:
        """Each row's position among `groups`, or -1."""
        codes, combinations = crossed(sensitive)
        known = {own: at for at, own in enumerate(self.groups)}
        return np.array([known.get(own, -1) for own in combinations])[codes]

    def decide(self, p: Floats, overall: Ints, cases: Cases, guessed: Floats | None = None) -> Ints:
        """`overall` is the model's own rule's, which stands for a row of any other group."""
        lots = (
            cases.lots(self.seed)
            if any(len(own.shares) > 1 for own in self.mixtures)
            else np.zeros(len(p))
        )
        if self.guesser or guessed is not None:
            if guessed is None and self.guesser:
                guessed = np.vstack(
                    [self.guesser.apply(block) for block in blocks_of(cases.features)]
                )
            return self.mixtures[0].decide(
                with_groups(p, np.asarray(guessed)).reshape(len(p), -1), lots
            )
        decided, place = overall.copy(), self.places(cases.sensitive)
        for at, mixture in enumerate(self.mixtures):
            decided[place == at] = mixture.decide(p[place == at], lots[place == at])
        return decided

    def notices(self, sensitive: pd.DataFrame | None) -> list[Finding]:
        if sensitive is None or not len(left := np.flatnonzero(self.places(sensitive) < 0)):
            return []
        names = listing(map(", ".join, crossed(sensitive.iloc[left])[1]))
        effect = (
            "the rule did not make their rates equal"
            if self.guesser
            else "they get the overall rule"
        )
        message = (
            f"{count(len(left), 'row')} fell in groups that training had too few rows of, or none "
            f"({names}), so {effect}."
        )
        return [Finding("overall-rule", ", ".join(sensitive.columns), message, (f" ({names})",))]
