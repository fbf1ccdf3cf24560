"""Subjects that have no id, known by the values that stay the same in all their rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from rarebird.arrays import Flags, Floats, Ints
from rarebird.data.dataset import Dataset
from rarebird.data.dependence._controls import excess_agreement
from rarebird.data.dependence._measurements import may_be_codes
from rarebird.data.dependence._sets import (
    Pairs,
    label_agreement,
    pairs_within,
    without_large_sets,
)

_COLUMNS = 100  # The most columns that are searched.
_STARTS = 3  # The columns with the most values each begin a search.
_STEPS = 10
_FEW_ROWS = 20
_COARSE = 8  # With fewer columns, coarse values cannot tell subjects apart.
_JUDGED = 3  # The most promising sets of columns are judged in full.
_PAIRS = 2_000
_ROWS = 40_000  # The search follows a sample of about this many rows.


def shared_values(data: Dataset, measured: list[str]) -> tuple[list[str], Ints] | None:
    """The columns that are fixed for each subject, and each row's subject (-1 if it is alone).

    Rows are one subject if they agree in several columns far more often than chance allows, and
    also share their label more often than rows with nearly the same values do.
    """
    table = _CodedTable(data)
    grown = (key for start in table.starts() for key in table.grow(start))
    keys = dict.fromkeys([*grown, *table.shared_by_best_matches()])
    candidates = filter(None, (_candidate(data, table, key, measured) for key in keys))
    for found in sorted(candidates, key=lambda found: -found.agreeing_rows)[:_JUDGED]:
        pairs = pairs_within(found.codes, table.rng, _PAIRS).not_yet_together(data)
        if not found.excess_needed or all(
            excess_agreement(data, pairs, found.codes, names) >= found.excess_needed
            for names in (found.names, None)
        ):
            return found.names, found.codes
    return None


class _Candidate(NamedTuple):
    names: list[str]
    codes: Ints
    #: The rows that are in a set, times the kappa of their labels.
    agreeing_rows: float
    excess_needed: float


def _candidate(
    data: Dataset, table: _CodedTable, key: tuple[int, ...], measured: list[str]
) -> _Candidate | None:
    """These columns as a subject's fixed values, unless a first look at a sample rules that out."""
    names = [table.names[j] for j in key]
    shared = [data.features[name] for name in names if name in measured]
    matches_by_chance = table.chance[list(key)].prod() * len(data.y)
    if not shared and matches_by_chance > 1:
        return None
    # One column alone, categories, or numbers that may be codes need stronger evidence.
    weak = len(key) == 1 or all(c.dtype == float and may_be_codes(c.to_numpy()) for c in shared)
    unmistakable = not weak and len(shared) > 1 and matches_by_chance < 0.05
    needed = 0.5 if weak else 0.06 if unmistakable else 0.2
    pairs = table.pairs(key)
    apart = pairs.not_yet_together(data)
    kappa = label_agreement(data.Y, apart).kappa
    # Whole numbers may come from a timetable or a price list, but several exact readings do not.
    readings = sum(c.dtype.kind == "M" or (c.iloc[:_PAIRS] % 1 > 0).any() for c in shared)
    if kappa < needed and not (unmistakable and readings >= 2):
        return None
    # A study of a few subjects has large sets, but then each has a single label.
    one_label = kappa > 0.95 and len(shared) > 1
    codes = without_large_sets(table.sets(key), data.y, 0.2 if one_label else 0.05)
    sizes = np.bincount(codes + 1)[1:]
    sizes = sizes[sizes > 0]
    # Nothing but subjects makes most of a table repeat several measurements.
    throughout = sizes.sum() > 0.8 * len(codes) and len(apart.rows) > 0.8 * len(pairs.rows)
    few_rows = unmistakable and sizes @ sizes <= _FEW_ROWS * sizes.sum()
    plain = (
        throughout and (few_rows or (one_label and len(sizes) <= 50)) and _unrelated(shared) >= 3
    )
    if kappa < needed and not plain:
        return None
    return _Candidate(names, codes, max(kappa, needed) * sizes.sum(), 0.0 if plain else needed)


def _unrelated(columns: list[pd.Series]) -> int:
    """How many of the columns do not mostly follow from earlier ones, as BMI does from weight."""
    if len(columns) < 2:
        return len(columns)
    ranks = (
        pd.concat([column.iloc[:_ROWS] for column in columns], axis=1).rank(pct=True).fillna(0.5)
    )
    unexplained = np.abs(np.diag(np.linalg.qr(ranks - ranks.mean(), mode="r")))
    return int((unexplained > 0.6 * np.sqrt(len(ranks)) * ranks.std().to_numpy()).sum())


class _CodedTable:
    """The columns in which values repeat, each as whole-number codes."""

    def __init__(self, data: Dataset) -> None:
        self.rng = np.random.default_rng(0)
        self.names: list[str] = []
        columns, roughness, purity = [], [], []
        kinds = "number", "date", "category"
        for name in [n for n, column in data.columns.items() if column.kind in kinds][:_COLUMNS]:
            codes, seen = pd.factorize(data.features[name])
            if len(seen) > 1 and (codes >= 0).sum() - len(seen) >= max(10, len(codes) / 50):
                self.names.append(name)
                columns.append(codes.astype(np.int32))
                ordered = data.columns[name].kind != "category"
                sizes = np.bincount(codes + 1)[1:]
                purity.append(_same_label(codes, data.y))
                roughness.append(_roughness(sizes[np.argsort(seen)]) if ordered else 0.0)
        self.codes = np.array(columns, np.int32).reshape(-1, len(data.y))
        self.roughness, self.purity = np.array(roughness), np.array(purity)
        #: How often two rows taken at random have the same value in each column.
        self.chance = np.array([_chance_of_equal(codes) for codes in self.codes])
        self._pairs: dict[tuple[int, ...], Pairs] = {}

    def starts(self) -> list[int]:
        """The columns likeliest to be fixed, by four signs that suit different files."""
        if not self.names:
            return []
        rows = self.rng.integers(self.codes.shape[1] - 1, size=_PAIRS)
        next_row = self._agreement(rows, rows + 1)[0] * (self.chance < 0.2)
        rarely_equal = np.argsort(self.chance, kind="stable")[:_STARTS].tolist()
        best = [int(sign.argmax()) for sign in (self.purity, next_row, self.roughness)]
        return list(dict.fromkeys([*best, *rarely_equal]))

    def grow(self, start: int) -> Iterator[tuple[int, ...]]:
        """Add, one at a time, the column in which the rows that agree so far agree best.

        Yield each set of columns whose rows agree at least three times as often as by chance.
        """
        key: tuple[int, ...] = (start,)
        lift, highest = 1.0, 0.0
        yield key
        for _ in range(min(_STEPS, len(self.names) - 1)):
            pairs = self.pairs(key)
            if len(pairs.rows) < 10:
                return
            kappa, clear = self._agreement(pairs.rows, pairs.partners)
            free = ~np.isin(np.arange(len(self.names)), key)
            if (clear & free).any():
                # Of columns that agree equally well, the one that tells more rows apart.
                added = int(np.where(clear & free, kappa * (1 - self.chance), -1).argmax())
            elif lift == 1 and len(key) < 3 and self.roughness[free].max() > 2:
                # In a large table, chance pairs hide a subject's until several columns agree.
                added = int(np.where(free, self.roughness, -1).argmax())
            else:
                return
            if highest > 0.95 and kappa[added] < 0.9:
                return  # Only columns that change between a subject's rows are left.
            highest = max(highest, kappa[added])
            if clear[added]:
                lift *= 1 + kappa[added] * (1 / self.chance[added] - 1)
            key = tuple(sorted((*key, added)))
            if lift >= 3:
                yield key

    def shared_by_best_matches(self) -> list[tuple[int, ...]]:
        """The columns in which a row nearly always agrees with the row that is most like it.

        This finds fixed values that are each too coarse to start a search, such as grades.
        """
        width, n = self.codes.shape
        if width < _COARSE or n > _ROWS:
            return []
        rows = self.rng.choice(n, min(n, int(np.clip(400_000 / n, 30, 200))), replace=False)
        scores = np.zeros((len(rows), n), np.float32)
        for codes, weight in zip(self.codes, (1 - self.chance).astype(np.float32), strict=True):
            scores += weight * (codes[rows, None] == codes)
        scores[np.arange(len(rows)), rows] = 0
        # Some subjects have one row only, so the better half of the matches decide.
        better = scores.max(axis=1) >= np.median(scores.max(axis=1))
        kappa = self._agreement(rows[better], scores.argmax(axis=1)[better])[0]
        key = tuple(np.flatnonzero(kappa > 0.95).tolist())
        return [key] if len(key) >= 3 else []

    def pairs(self, key: tuple[int, ...]) -> Pairs:
        """A sample of the pairs of rows that agree in these columns."""
        if key not in self._pairs:
            finest = self.codes[min(key, key=self.chance.__getitem__)]
            kept = self.rng.random(finest.max() + 2) < _ROWS / len(finest)
            kept[finest[0]] = True
            rows = np.flatnonzero(kept[finest])
            sample = pairs_within(self.sets(key, rows), self.rng, _PAIRS)
            self._pairs[key] = Pairs(
                rows[sample.rows], rows[sample.partners], rows[sample.controls], sample.sets
            )
        return self._pairs[key]

    def sets(self, key: tuple[int, ...], rows: Ints | slice = slice(None)) -> Ints:
        """A code for each combination of values that repeats, and -1 for the other rows."""
        columns = [self.codes[j, rows] for j in key]
        codes = np.zeros(len(columns[0]), np.int64)
        for column in columns:
            codes = pd.factorize(codes * (column.max() + 2) + column + 1)[0]
        mostly_blank = 2 * np.sum([column < 0 for column in columns], axis=0) >= len(key)
        return np.where((np.bincount(codes)[codes] < 2) | mostly_blank, -1, codes)

    def _agreement(self, first: Ints, second: Ints) -> tuple[Floats, Flags]:
        """Each column's kappa for these pairs of rows, and whether it is clearly above 0."""
        equal = (self.codes[:, first] == self.codes[:, second]).sum(axis=1)
        expected = len(first) * self.chance
        clear = equal - expected > 4 * np.sqrt(expected * (1 - self.chance)) + 3
        return (equal - expected) / (len(first) - expected), clear


def _chance_of_equal(codes: Ints) -> float:
    sizes = np.bincount(codes + 1).astype(float)
    return float(sizes @ (sizes - 1) / (len(codes) * (len(codes) - 1)))


def _same_label(codes: Ints, y: Ints) -> float:
    """How often two rows with the same value have the same label, shrunk if such rows are few."""
    filled = codes >= 0
    cells = np.bincount(pd.factorize(codes[filled] * (y.max() + 1) + y[filled])[0]).astype(float)
    sizes = np.bincount(codes[filled]).astype(float)
    return float(cells @ (cells - 1) / (sizes @ (sizes - 1) + 20))


def _roughness(sizes: Ints) -> float:
    """How much the counts of neighbouring values differ, as a multiple of Poisson noise.

    For a value that is fixed for each subject, this is about the number of a subject's rows.
    """
    if len(sizes) < 10:
        return 0.0
    bumps = sizes[1:-1] - (sizes[:-2] + sizes[2:]) / 2
    local = (sizes[:-2] + sizes[1:-1] + sizes[2:]) / 3
    return float(np.median(bumps**2 / (1.5 * local)) / 0.455)  # The median of chi-squared.
