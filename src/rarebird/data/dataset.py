"""Labelled rows, ready to learn from."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from rarebird.arrays import Flags, Floats, Ints, Rows, take_rows
from rarebird.data.columns import Column
from rarebird.data.sensitive import Attribute
from rarebird.data.target import Target
from rarebird.data.unlabelled import Unlabelled
from rarebird.findings import Code, Finding
from rarebird.forms import Sequences

_BY_ROW: tuple[str, ...] = (
    "features",
    "y",
    "labels",
    "rows",
    "groups",
    "together",
    "copies",
    "weights",
    "dates",
)
_BY_ROW += ("blocks", "sensitive", "preset", "metadata")


@dataclass(eq=False)
class Dataset:
    features: Rows  # a frame with one column for each of `columns`, or a sparse matrix
    columns: dict[str, Column]
    y: Ints
    target: Target
    #: Each row's position in the table that it came from.
    rows: Ints
    #: The subjects, from --groups or from a column that was found to identify them.
    groups: Ints | None = None
    groups_column: str | None = None
    #: The same code for rows that no split may separate: subjects, copies and blocks of time.
    together: Ints | None = None
    #: What those rows are, as phrases for the summary.
    kept_together: tuple[str, ...] = ()
    #: False under --groups none, when every row counts as independent.
    grouping: bool = True
    #: The columns by which subjects without an id were recognised.
    subject_columns: tuple[str, ...] = ()
    #: Each row's block of time, where labels come in runs.
    blocks: Ints | None = None
    #: How many of the table's rows were set aside as made by an oversampler.
    synthetic_rows: int = 0
    #: The same code for rows that are copies of one another in every column.
    copies: Ints | None = None
    weights: Floats | None = None
    #: The --split-by column, in seconds.
    dates: Floats | None = None
    #: The photos of a test folder.
    preset: Flags | None = None
    #: Columns that the user asked for by name, which no check may leave out.
    insisted: frozenset[str] = frozenset()
    findings: list[Finding] = field(default_factory=list)
    #: With several labels, all of them and a column for each. `target` and `y` are the first.
    targets: tuple[Target, ...] = ()
    labels: Ints | None = None
    #: The --sensitive columns, and a column of each row's group for each.
    attributes: tuple[Attribute, ...] = ()
    sensitive: pd.DataFrame | None = None
    #: The columns that are measures in periods. Some may since have been left out.
    sequences: Sequences = field(default_factory=Sequences)
    #: For pretraining: the columns by which it pairs rows, and further rows.
    metadata: pd.DataFrame | None = None
    unlabelled: Unlabelled | None = None

    @property
    def Y(self) -> Ints:
        """A column for each label, even if there is only one."""
        return self.y[:, None] if self.labels is None else self.labels

    def each(self) -> list[Self]:
        """The same rows with each label alone."""
        if self.labels is None:
            return [self]
        pairs = zip(self.targets, np.ascontiguousarray(self.labels.T), strict=True)
        return [replace(self, target=t, y=y, targets=(), labels=None) for t, y in pairs]

    @property
    def class_counts(self) -> Ints:
        return np.bincount(self.y, minlength=len(self.target.classes))

    @property
    def resampled_by(self) -> str | None:
        """The groups' column, if there are groups enough to resample."""
        return self.groups_column if self.groups is not None and np.ptp(self.groups) else None

    @property
    def units(self) -> Ints | None:
        """What the intervals resample in place of single rows, if there are two or more such."""
        units = self.groups if self.together is None else self.together
        return units if units is not None and np.ptp(units) else None

    def take(self, index: Ints) -> Self:
        if len(index) == len(self.y):
            return self
        given = {name: getattr(self, name) for name in _BY_ROW}
        taken = {name: take_rows(v, index) for name, v in given.items() if v is not None}
        return replace(self, **taken, findings=list(self.findings))

    def note(self, code: Code, column: str | None, message: str) -> None:
        self.findings.append(Finding(code, column, message))

    def leave_out(self, reasons: dict[str, tuple[Code, str]]) -> None:
        """Drop columns, each with a finding, unless the user insisted on them."""
        gone = reasons.keys() - self.insisted
        # What was said about the cells of a column that is not used is only noise.
        self.findings = [
            f for f in self.findings if f.column not in gone or f.code == "repeating-id"
        ]
        for name, (code, reason) in reasons.items():
            if name in gone:
                self.note(code, name, f"Left out {name!r}: {reason}")
            elif code.startswith("leak"):
                seen = reason.partition(" If ")[0]  # The rest says how to keep it.
                self.note(code, name, f"Kept {name!r} as asked, although {seen}")
        if gone:
            self.columns = {n: c for n, c in self.columns.items() if n not in gone}
            self.features = self.features[list(self.columns)]
