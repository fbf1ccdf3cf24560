"""Any rows as points that a sampler can measure, and its new points as rows like those given."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Array, Flags, Floats, Ints, Matrix, Rows, as_numbers

_LEVELS = 32  # of one category that count in distances
_PEEK = 64  # rows that settle most questions about a column
_DAY = 86_400


@dataclass(eq=False)
class Made:
    """New rows, each starting as a copy of its seed."""

    seeds: Ints
    #: Move the numbers `gaps` of the way to these rows: one gap a row, or one for each number.
    partners: Ints | None = None
    gaps: Floats | None = None
    #: Or put the numbers at these coordinates.
    places: Floats | None = None
    #: Give each category the commonest value among these rows.
    voters: Ints | None = None
    #: Or take each category from these rows, which have a column for each.
    examples: Ints | None = None

    @cached_property
    def donors(self) -> Ints:
        """The nearer parent, which supplies whatever is not a number, and the blanks."""
        if self.partners is None or self.gaps is None:
            return self.seeds
        gap = self.gaps @ np.full(self.gaps.shape[1], 1 / self.gaps.shape[1])
        return np.where(gap > 0.5, self.partners, self.seeds)


@dataclass(eq=False)
class _Nominal:
    """A category: one column, or a run of columns that are its one-hot code."""

    columns: list[int]
    codes: Ints


class Space:
    """Sorts the columns of a frame or a dense matrix into numbers and categories.

    A column with two values is a category, whatever its type. `ruler` is the rows whose mean and
    standard deviation put the numbers on one scale, or None to leave them as they are.
    """

    def __init__(self, X: Rows, y: Ints, ruler: Ints | slice | None) -> None:
        self.X, self._y, self._ruler = X, y, ruler
        self._nominals: list[_Nominal] = []
        self._days: set[int] = set()
        self._columns: list[int] = []
        numbers = []
        for j in range(X.shape[1]):
            values = self._read(j)
            if values is not None and not self._is_flag(j, values):
                self._columns.append(j)
                numbers.append(values)
        #: One row for each column of numbers, in the user's units.
        self._numbers = np.array(numbers, dtype=np.float64).reshape(-1, X.shape[0])
        #: How many of the points' coordinates, from the first, are numbers.
        self.free = len(numbers)

    def _read(self, j: int) -> Array | None:
        """Column `j` as floats, or None if it is something else."""
        if not isinstance(self.X, pd.DataFrame):
            return self.X[:, j].astype(np.float64)
        column = self.X.iloc[:, j]
        if column.dtype.kind in "fiub" and not isinstance(column.dtype, pd.CategoricalDtype):
            return column.to_numpy(np.float64, na_value=np.nan)
        if column.dtype.kind == "M" and not isinstance(column.dtype, pd.ArrowDtype):
            seconds = as_numbers(column.dt.tz_localize(None))
            if (seconds % _DAY > 0).any():
                return seconds
            self._days.add(j)
            return seconds / _DAY
        try:
            codes = pd.factorize(column, use_na_sentinel=False)[0]
        except TypeError, NotImplementedError:  # lists or arrays in the cells
            return None
        if 1 <= codes.max() < max(2, 0.9 * len(codes) - 1):
            self._nominals.append(_Nominal([j], codes))
        return None

    def _is_flag(self, j: int, values: Floats) -> bool:
        if len(set(values[:_PEEK][np.isfinite(values[:_PEEK])].tolist())) > 2:
            return False
        filled = np.isfinite(values)
        low, high = (end(values[filled]) if filled.any() else 0 for end in (np.min, np.max))
        if ((values > low) & (values < high)).any():
            return False
        codes = np.where(filled, (values == high) & (low < high), 2)
        last = self._nominals[-1] if self._nominals else None
        if not codes.any():
            return True
        if last and last.columns[-1] == j - 1 and not (last.codes * codes).any() and filled.all():
            last.codes = last.codes + codes * (last.codes.max() + 1)
            last.columns.append(j)
        else:
            self._nominals.append(_Nominal([j], codes))
        return True

    @cached_property
    def _filled(self) -> Floats:
        """The numbers, with its class's mean for each blank."""
        known = np.isfinite(self._numbers)
        if known.all():
            return self._numbers
        filled = np.where(known, self._numbers, 0)
        for values, has in zip(filled, known, strict=True):
            rows, overall = np.bincount(self._y, has), values.sum() / has.sum()
            means = (np.bincount(self._y, values) + 1e-9 * overall) / (rows + 1e-9)
            values[~has] = means[self._y[~has]]
        return filled

    @cached_property
    def _scale(self) -> tuple[Floats, Floats]:
        if self._ruler is None:
            return np.zeros(self.free), np.ones(self.free)
        rows = self._filled[:, self._ruler]
        spread = rows.std(axis=1)
        flat = np.ptp(rows, axis=1) == 0
        spread[flat] = self._filled[flat].std(axis=1)
        return rows.mean(axis=1), np.where(spread > 0, spread, 1)

    @cached_property
    def points(self) -> Matrix:
        """The scaled numbers, then the categories, in which a mismatch is a distance of 1."""
        centre, spread = self._scale
        blocks: list[Matrix] = [((self._filled - centre[:, None]) / spread[:, None]).T]
        for nominal in self._nominals:
            rows = np.bincount(nominal.codes)
            common = np.argsort(-rows, kind="stable")[: min((rows > 0).sum(), _LEVELS)]
            hot = nominal.codes[:, None] == common
            blocks.append(hot[:, :1] if len(common) == 2 else hot * np.sqrt(0.5))
        return np.ascontiguousarray(np.hstack(blocks), dtype=np.float64)

    @property
    def categories(self) -> list[Ints]:
        """Each row's code in each category."""
        return [nominal.codes for nominal in self._nominals]

    @cached_property
    def _whole(self) -> Flags:
        whole = np.asarray(~(self._numbers[:, :_PEEK] % 1 > 0).any(axis=1))
        whole[whole] = ~(self._numbers[whole] % 1 > 0).any(axis=1)
        return whole

    def _values(self, made: Made) -> Floats:
        """The numbers of new rows, one column to a row."""
        if made.places is not None:
            centre, spread = self._scale
            values = made.places.T * spread[:, None] + centre[:, None]
            # A count or a weight has never been negative for a reason.
            floor = np.where((self._numbers < 0).any(axis=1), -np.inf, 0)
            values = np.maximum(values, floor[:, None])
        elif made.partners is not None and made.gaps is not None:
            start = self._numbers.take(made.seeds, axis=1)
            values = start + made.gaps.T * (self._numbers.take(made.partners, axis=1) - start)
        else:
            return self._numbers[:, made.seeds]
        if self._filled is not self._numbers:
            own = self._numbers.take(made.donors, axis=1)
            values = np.where(np.isfinite(values + own), values, own)
        values[self._whole] = values[self._whole].round()
        return values

    def _sources(self, made: Made, nominal: _Nominal, rng: np.random.Generator) -> Ints:
        """The rows from which new rows take one category."""
        if made.examples is not None:
            return made.examples[:, self._nominals.index(nominal)]
        if made.voters is not None:
            votes = nominal.codes[made.voters]
            support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
            best = (support + rng.random(support.shape)).argmax(axis=1)
            return made.voters[np.arange(len(best)), best]
        if self.free or made.partners is None or made.gaps is None:
            return made.donors
        # With no number to vary, the nearer parent's categories would only be a copy of it.
        return np.where(rng.random(len(made.seeds)) < made.gaps[:, 0], made.partners, made.seeds)

    def build(self, kept: Ints, parts: list[Made], rng: np.random.Generator) -> Rows:
        """The `kept` rows exactly as given, then the new ones in the same types."""
        source = np.concatenate([kept, *(made.donors for made in parts)])
        frame = isinstance(self.X, pd.DataFrame)
        out = self.X.iloc[source].reset_index(drop=True) if frame else self.X.take(source, axis=0)
        if not parts:
            return out
        with np.errstate(invalid="ignore"):
            values = np.hstack([self._values(made) for made in parts])
        if frame:
            columns = dict(enumerate(own for _, own in out.items()))
            for j, new in zip(self._columns, values, strict=True):
                columns[j] = self._followed(columns[j], len(kept), j, new)
            out = pd.DataFrame(columns).set_axis(out.columns, axis=1)
        else:
            free = slice(None) if self.free == out.shape[1] else self._columns
            out[len(kept) :, free] = within(values.T, out.dtype)
        if not self.free or any(m.voters is not None or m.examples is not None for m in parts):
            for nominal in self._nominals:
                rows = np.concatenate([kept, *(self._sources(m, nominal, rng) for m in parts)])
                for j in nominal.columns:
                    if frame:
                        out.isetitem(j, self.X.iloc[rows, j].reset_index(drop=True))
                    else:
                        out[:, j] = self.X[rows, j]
        return out

    def _followed(self, column: pd.Series, kept: int, j: int, new: Floats) -> Any:
        """Column `j`'s first rows, and then the new values in its type."""
        if column.dtype == np.float64:
            return np.concatenate([column.to_numpy()[:kept], new])
        return pd.concat([column.iloc[:kept], self._typed(j, column.dtype, new)], ignore_index=True)

    def _typed(self, j: int, kind: Any, values: Floats) -> pd.Series:
        if kind.kind != "M":
            return pd.Series(within(values, kind)).astype(kind)
        stamps = pd.Series((values * (_DAY if j in self._days else 1)).astype("datetime64[s]"))
        local = {"ambiguous": np.zeros(len(values), bool), "nonexistent": "shift_forward"}
        return stamps.dt.tz_localize(getattr(kind, "tz", None), **local).astype(kind)


def within(values: Floats, kind: Any) -> Floats:
    """Clip to what a type of integers can hold, as a cast would wrap around."""
    if kind.kind not in "iu":
        return values
    limits = np.iinfo(getattr(kind, "numpy_dtype", getattr(kind, "subtype", kind)))
    return values.clip(limits.min, np.nextafter(limits.max + 1.0, 0) // 1)
