"""Forms that turn a table's columns into a matrix of numbers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from rarebird.arrays import Array, Floats, Ints, Matrix, Rows, as_numbers
from rarebird.forms._base import Form, require
from rarebird.spelling import hash_texts, hash_values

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
        return _code_numbers([self], np.asarray(X, dtype=np.float64)[None])


def _code_numbers(codes: Sequence[NumberCode], columns: Floats) -> Floats:
    """Many number columns at once, given one to a row: all their values, then their flags."""
    mean, scale = np.array([(code.mean, code.scale) for code in codes]).T[:, :, None]
    blank = ~np.isfinite(columns)
    mixed = np.clip(columns - mean, -1e6 * scale, 1e6 * scale) / scale
    for code, values, row in zip(codes, columns, mixed, strict=True):
        row += np.interp(values, code.knots, code.scores)
    mixed /= np.sqrt(4 + mixed * mixed / 16)
    mixed[blank] = 0
    return np.vstack([mixed, blank[[code.flag_blanks for code in codes]]], dtype=np.float32).T


class DateCode(Form, stored_as="date-code"):
    """A date as a number of seconds, and its place in each cycle (year, week, day) of `periods`."""

    trend: NumberCode
    periods: Floats  # in days

    def apply(self, X: Rows) -> Floats:
        seconds = as_numbers(X)
        turns = 2 * np.pi * (seconds[:, None] / _DAY % self.periods) / self.periods
        cycles = np.nan_to_num(np.hstack([np.cos(turns), np.sin(turns)]))
        return np.hstack([self.trend.apply(seconds), cycles])


class CategoryCode(Form, stored_as="category-code"):
    """A row of `table` for each level, then one for any other value, then one for a blank.

    The levels are spelt out in `levels`, or else known only by their `hashes`.
    """

    levels: tuple[str, ...]
    table: Floats
    hashes: Array | None = None
    #: Whether the hashes tell apart spellings that differ only by case or spacing.
    exact: bool = False

    @classmethod
    def of(cls, levels: Sequence[str], table: Floats) -> Self:
        """A code that holds no level's name."""
        hashes = hash_values(levels)
        exact = len(np.unique(hashes)) < len(levels)
        return cls((), table, hash_texts(levels) if exact else hashes, exact)

    def check(self) -> None:
        require(len(self.table) == len(self._known) + 2, "a level lacks its row")

    @cached_property
    def _known(self) -> dict[int, int]:
        hashes = hash_texts(self.levels) if self.hashes is None else self.hashes
        return {hashed: position for position, hashed in enumerate(hashes.tolist())}

    def positions(self, column: pd.Series) -> Ints:
        codes, values = pd.factorize(column)
        hashed = hash_texts if self.exact or self.hashes is None else hash_values
        other = len(self._known)
        found = [self._known.get(h, other) for h in hashed(map(str, values.tolist())).tolist()]
        return np.array([*found, other + 1])[codes]

    def apply(self, X: Rows) -> Floats:
        return self.table[self.positions(X)]


class ColumnEncoding(Form, stored_as="column-encoding"):
    """Each named column through its own code: the numbers, their flags, then the rest in order."""

    names: tuple[str, ...]
    codes: tuple[Form, ...]

    def check(self) -> None:
        require(len(self.names) == len(self.codes), "a column lacks its code")

    def apply(self, X: Rows) -> Matrix:
        pairs = zip(self.names, self.codes, strict=True)
        return self.join(
            X, [code.apply(X[n]) for n, code in pairs if not isinstance(code, NumberCode)]
        )

    def sources(self, row: Rows) -> list[str] | None:
        """The column behind each feature, given any one row. None if the features are sparse."""
        codes = dict(zip(self.names, self.codes, strict=True))
        numbers = {name: code for name, code in codes.items() if isinstance(code, NumberCode)}
        blocks = {name: codes[name].apply(row[name]) for name in codes if name not in numbers}
        if any(map(sparse.issparse, blocks.values())):
            return None
        flags = (name for name, code in numbers.items() if code.flag_blanks)
        return [*numbers, *flags, *(name for name, own in blocks.items() for _ in own.T)]

    def join(self, X: Rows, others: list[Matrix]) -> Matrix:
        """Code the numbers of `X`, and put the other columns' blocks beside them."""
        pairs = zip(self.names, self.codes, strict=True)
        numbers = {name: code for name, code in pairs if isinstance(code, NumberCode)}
        blocks, rows = others, len(X)
        if numbers:
            columns = X[list(numbers)].to_numpy(np.float64, na_value=np.nan).T
            blocks = [_code_numbers(list(numbers.values()), np.ascontiguousarray(columns)), *others]
        if any(sparse.issparse(block) for block in blocks):
            blocks = [sparse.csr_matrix(block) for block in blocks]
            return sparse.hstack(blocks, format="csr", dtype=np.float32)
        # Learners need a column even when every real one is constant in their rows.
        return np.ascontiguousarray(np.hstack(blocks or [np.zeros((rows, 1))], dtype=np.float32))


class Scale(Form, stored_as="scale"):
    """Each column of a sparse matrix times a factor."""

    factors: Floats

    def apply(self, X: Matrix) -> Matrix:
        return sparse.csr_matrix(X @ sparse.diags(self.factors), dtype=np.float32)
