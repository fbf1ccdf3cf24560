"""Cells that two conventions read differently: 1.234 as a number, 01/02/2024 as a date."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from rarebird.arrays import Flags, Floats, Ints
from rarebird.data.cells import Cells, counts

#: For each kind of column: the flag that settles it, and its two conventions.
CONVENTIONS = {
    "number": ("decimal", ("point", "comma")),
    "date": ("dates", ("day-first", "month-first")),
}


@dataclass(eq=False)
class Readings:
    """A column's distinct values under each convention, NaN where one cannot read them."""

    kind: str
    values: tuple[Floats, Floats]
    #: The distinct texts and each row's position among them. None if `values` are the rows' own.
    text: Cells = None
    codes: Ints | None = None
    #: The rows known to fit the first convention only, where the second was not worked out.
    proven: int = 0

    @cached_property
    def rows(self) -> Ints:
        """How many rows hold each value."""
        size = len(self.values[0])
        return np.ones(size, int) if self.codes is None else counts(self.codes, size)

    @cached_property
    def votes(self) -> Floats:
        """For each convention, the rows that only it can read."""
        if self.codes is None:
            return np.array([self.proven, 0.0])
        votes = []
        for own, other in (self.values, self.values[::-1]):
            # "9.024.615" among values like "90.62" is more likely damage than a large number.
            weight = np.where(self._grouped(own), 1e-3, 1.0)
            votes.append((self.rows * weight)[~np.isnan(own) & np.isnan(other)].sum())
        return np.array(votes)

    @cached_property
    def ambiguous(self) -> str | None:
        """A cell that the conventions read differently."""
        if self.text is None:
            return None
        differ = np.flatnonzero(np.abs(self.values[0] - self.values[1]) > 0)
        return self.text[int(differ[0])].as_py() if len(differ) else None

    def _grouped(self, values: Floats) -> Flags:
        return (self.kind == "number") & (np.abs(values) >= 1000) & (values == np.floor(values))

    def choose(self, convention: int) -> Floats:
        """The distinct values by one convention, and by the other where only it can read them."""
        own, other = self.values[convention], self.values[1 - convention]
        if own is other:
            return own
        marked = np.asarray(pc.match_substring(self.text, ",."[convention]))
        return np.where(np.isnan(own) & (marked | ~self._grouped(other)), other, own)

    def likeliest(self) -> Floats:
        """Each row's value by the convention that more cells show, for a guess at a column."""
        return self.by_row(self.choose(int(self.votes.argmax())))

    def by_row(self, values: Floats) -> Floats:
        return values if self.codes is None else np.append(values, np.nan)[self.codes]
