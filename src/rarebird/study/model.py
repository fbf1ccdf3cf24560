"""A trained model: everything that a model file holds."""

from dataclasses import replace
from typing import Any

import numpy as np

from rarebird.arrays import Array, Floats, Ints, Rows
from rarebird.assess.curves import Outcomes
from rarebird.data.options import ReadOptions
from rarebird.data.recognition import HashIndex
from rarebird.data.schema import Schema
from rarebird.data.table import Table
from rarebird.data.target import Target
from rarebird.decision import ThresholdRule
from rarebird.errors import RarebirdError
from rarebird.findings import Finding
from rarebird.forms import Familiar, Form, Record, require
from rarebird.parallel import Progress, run_all, silent
from rarebird.study.fair_rule import Cases, FairRule
from rarebird.study.photo_copies import PhotoIndex
from rarebird.study.stage import blocks_of

_BY_HAND = " The threshold was later set by hand"


class Standing(Record, stored_as="standing"):
    """A line of the leaderboard: one member's cross-validated metrics, or the blend's."""

    recipe: str
    weight: float | None
    metrics: tuple[tuple[str, float | None], ...]


class History(Record, stored_as="history"):
    """How the model was made, for the reports written about it."""

    methods: str
    #: The aim in words, and as it was given to --optimize.
    aim: str
    optimize: str
    seed: int
    data_hash: str
    versions: tuple[tuple[str, str], ...]
    leaderboard: tuple[Standing, ...]


class Model(Record, stored_as="model"):
    schema: Schema
    target: Target
    positive: int
    class_counts: Ints
    #: Features to calibrated probabilities.
    scorer: Form
    #: Probabilities to a class.
    rule: Form
    #: The sorted hashes of the training rows, by which `evaluate` knows them again.
    prints: Array
    #: Likewise of the training groups.
    group_prints: Array
    history: History
    #: If there is one, it overrules `rule` for the groups that it knows.
    fair: FairRule | None = None
    familiar: Familiar | None = None
    #: What other thresholds would have done on the rows that it was scored on.
    outcomes: Outcomes | None = None
    #: What `evaluate` recognises near copies of the training rows by.
    indexes: tuple[HashIndex | PhotoIndex, ...] = ()

    def check(self) -> None:
        classes = len(self.target.classes)
        require(0 <= self.positive < classes == len(self.class_counts), "lost class")
        for hashes in (self.prints, self.group_prints):
            require(hashes.dtype == np.uint64 and hashes.ndim == 1, "unreadable hashes")
        used = self.schema.kinds.keys()
        require(
            all(used >= set(index.columns) for index in self.indexes), "an index lost its column"
        )
        # Whether the forms fit one another is simplest to find out by trying.
        p = self.scorer.apply(self.schema.typical_row())
        require(p.shape == (1, classes) and np.isclose(p.sum(), 1), "it gives no probabilities")
        require(0 <= self.rule.apply(p)[0] < classes, "it gives no class")

    @property
    def each(self) -> tuple[Model, ...]:
        """The model of each label."""
        return (self,)

    @property
    def threshold(self) -> float | None:
        """The probability at which the positive class is chosen, if the rule has one."""
        one = isinstance(self.rule, ThresholdRule) and self.fair is None
        return getattr(self.rule, "threshold", None) if one else None

    @property
    def needs_groups(self) -> bool:
        return self.fair is not None and self.fair.guesser is None

    def with_threshold(self, threshold: float) -> Model:
        """The same probabilities, and the positive class wherever its own reaches `threshold`."""
        if self.fair is not None:
            raise RarebirdError(
                "This model has a fair rule, which one threshold for everyone would undo. Fit it "
                "again without --fair, or with another --optimize."
            )
        positive = self.target.classes[self.positive]
        methods = self.history.methods.partition(_BY_HAND)[0]
        methods += f"{_BY_HAND}, to predict {positive!r} at a probability of {threshold:g} or more."
        return replace(
            self,
            rule=ThresholdRule(self.positive, float(threshold), getattr(self.rule, "gain", None)),
            history=replace(self.history, aim="a threshold set by hand", methods=methods),
        )

    def decide(self, p: Floats, features: Rows, sensitive: Any) -> Ints:
        """The class of each row, given its probabilities, and its groups if the rule needs them."""
        cases = Cases(features, {own.name: own for own in self.schema.columns}, sensitive)
        overall = self.rule.apply(p)
        return overall if self.fair is None else self.fair.decide(p, overall, cases)

    def groups_in(self, table: Table, options: ReadOptions) -> tuple[Any, list[Finding]]:
        """For `decide`: the groups of a new table's rows, and any notice about them."""
        if self.fair is None or not self.needs_groups:
            return None, []
        groups = self.schema.groups_in(table, options, needed=True)
        return groups, self.fair.notices(groups)

    def probabilities(
        self, features: Rows, jobs: int | None, progress: Progress = silent
    ) -> Floats:
        blocks = blocks_of(features)
        return np.vstack(run_all(self.scorer.apply, blocks, jobs, progress, "Scoring rows"))


class LabelSet(Record, stored_as="label-set"):
    """A model of two classes for each of several labels, all reading the same columns."""

    each: tuple[Model, ...]

    def check(self) -> None:
        require(len(self.each) > 1, "too few labels")
        for model in self.each:
            require(
                model.schema is self.schema and isinstance(model.rule, ThresholdRule),
                "a stray label",
            )
            require(len(model.target.classes) == 2, "a label lacks two classes")

    @property
    def schema(self) -> Schema:
        return self.each[0].schema


AnyModel = Model | LabelSet


def joined(each: tuple[Model, ...]) -> AnyModel:
    return each[0] if len(each) == 1 else LabelSet(each)
