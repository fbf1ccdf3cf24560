"""Forms that turn a table's columns into a matrix of numbers."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from rarebird.arrays import Floats, Ints, Matrix, Rows
from rarebird.forms._base import Form, require

_DAY = 86_400.0


class NumberCode(Form, stored_as="number-code"):
    """The mean of a number's z-score and its normal score, softly limited to ±4.

    The normal score is interpolated between `knots`. A blank gives 0, and a second column flags
    it when `flag_blanks` is set.
    """

    knots: Floats
    scores: Floats
    mean: float
    scale: float
    flag_blanks: bool

    def apply(self, X: Rows) -> Floats:
        values = np.asarray(X, dtype=np.float64)
        blank = ~np.isfinite(values)
        reach = 1e6 * self.scale
        z = np.clip(values - self.mean, -reach, reach) / self.scale
        mixed = (z + np.interp(values, self.knots, self.scores)) / 2
        coded = np.where(blank, 0.0, mixed / np.sqrt(1 + mixed * mixed / 16))
        return np.column_stack([coded, blank]) if self.flag_blanks else coded[:, None]


class DateCode(Form, stored_as="date-code"):
    """A date as a number of seconds, and its place in each cycle (year, week, day) of `periods`."""

    trend: NumberCode
    periods: Floats  # in days

    @staticmethod
    def seconds(dates: "pd.Series") -> Floats:
        stamps = dates.to_numpy(dtype="datetime64[s]")
        return np.where(np.isnat(stamps), np.nan, stamps.astype(np.int64))

    def apply(self, X: Rows) -> Floats:
        seconds = self.seconds(X)
        turns = 2 * np.pi * (seconds[:, None] / _DAY % self.periods) / self.periods
        cycles = np.nan_to_num(np.hstack([np.cos(turns), np.sin(turns)]))
        return np.hstack([self.trend.apply(seconds), cycles])


class CategoryCode(Form, stored_as="category-code"):
    """A row of `table` for each of `levels`, then one for any other value, then one for a blank."""

    levels: tuple[str, ...]
    table: Floats

    def check(self) -> None:
        require(len(self.table) == len(self.levels) + 2, "a level lacks its row")

    @cached_property
    def _position(self) -> dict[str, int]:
        return {level: i for i, level in enumerate(self.levels)}

    def positions(self, column: "pd.Series") -> Ints:
        codes, values = pd.factorize(column)
        other = len(self.levels)
        found = [self._position.get(str(value), other) for value in values.tolist()]
        return np.array([*found, other + 1])[codes]

    def apply(self, X: Rows) -> Floats:
        return self.table[self.positions(X)]


class ColumnEncoding(Form, stored_as="column-encoding"):
    """Each named column through its own code, side by side."""

    names: tuple[str, ...]
    codes: tuple[Form, ...]

    def check(self) -> None:
        require(len(self.names) == len(self.codes), "a column lacks its code")

    def apply(self, X: Rows) -> Matrix:
        pairs = zip(self.names, self.codes, strict=True)
        return self.join([code.apply(X[name]) for name, code in pairs], len(X))

    @staticmethod
    def join(blocks: list[Matrix], rows: int) -> Matrix:
        if any(sparse.issparse(block) for block in blocks):
            blocks = [sparse.csr_matrix(block) for block in blocks]
            return sparse.hstack(blocks, format="csr", dtype=np.float32)
        # Learners need a column even when every real one is constant in their rows.
        return np.hstack(blocks or [np.zeros((rows, 1))], dtype=np.float32)


class Scale(Form, stored_as="scale"):
    """Each column of a sparse matrix times a factor."""

    factors: Floats

    def apply(self, X: Matrix) -> Matrix:
        return sparse.csr_matrix(X @ sparse.diags(self.factors), dtype=np.float32)
