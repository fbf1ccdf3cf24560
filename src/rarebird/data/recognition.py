"""What a model keeps in order to recognise near copies of its training rows.

It keeps short hashes that near copies tend to share. Each is one of so few values that many
unrelated rows give it too, so a row cannot be worked out from them.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from rarebird.arrays import Array, Flags, Floats, Ints, thin_classes
from rarebird.data.checks import fingerprints, mix_bits
from rarebird.data.columns import Column
from rarebird.data.dataset import Dataset
from rarebird.data.dependence import (
    as_matrix,
    centre_and_scale,
    measurements,
    min_hashes,
    ngram_sets,
    standardised,
)
from rarebird.data.frames import text_columns
from rarebird.forms import Record, require
from rarebird.neighbours import nearest

_ROWS = 20_000  # Of a larger table, the rare classes and a sample of the rest are indexed.
_TRIED = 2_000  # Rows that show how often unrelated rows match.
_SPARSITY = 256  # A hash has this many possible values for each one that is stored.
_SUBSETS, _COLUMNS = 10, 30
_GRIDS, _AXES = 12, 8


class CopyIndex(Record):
    """Tells which new rows are related to a training row, by their values in `columns`."""

    columns: tuple[str, ...]
    #: The share of unrelated rows that match.
    chance: float

    #: Completes "These rows ... a training row".
    relation: ClassVar[str]

    def matches(self, frame: pd.DataFrame, columns: Mapping[str, Column]) -> Flags:
        raise NotImplementedError


class HashIndex(CopyIndex):
    """Hashes of the training rows. A new row matches if it has `needed` of them."""

    #: The hashes, each reduced to a number below `size`.
    seen: Array
    size: int

    needed: ClassVar[int] = 2

    def check(self) -> None:
        require(
            self.size > 0 and self.seen.ndim == 1 and len(self.seen) and self.columns,
            "a broken index",
        )

    def hashes(self, frame: pd.DataFrame, columns: Mapping[str, Column]) -> tuple[Ints, Array]:
        """The rows that can be hashed, and a row of 64-bit hashes for each."""
        raise NotImplementedError

    def matches(self, frame: pd.DataFrame, columns: Mapping[str, Column]) -> Flags:
        found = np.zeros(len(frame), bool)
        for start in range(0, len(frame), _ROWS):
            rows, hashes = self.hashes(frame.iloc[start : start + _ROWS], columns)
            found[start + rows] = self._found(hashes % np.uint64(self.size), self.seen)
        return found

    def _found(self, hashes: Array, seen: Array) -> Flags:
        at = np.searchsorted(seen, hashes.astype(np.uint32)).clip(max=len(seen) - 1)
        return (seen[at] == hashes).sum(axis=1) >= self.needed

    def filled(self, data: Dataset) -> Self | None:
        """The index of these rows. None if unrelated rows match too often for it to be of use."""
        rows, hashes = self.hashes(data.features, data.columns)
        size = _SPARSITY * hashes.size * (hashes.shape[1] if self.needed == 1 else 1)
        groups = rows if data.together is None else data.together[rows]
        share = min(0.25, _TRIED / max(len(rows), 1))
        tried = np.random.default_rng(0).random(int(groups.max(initial=0)) + 1)[groups] < share
        if not 0 < tried.sum() < len(rows):
            return None
        hashes = (hashes % np.uint64(size)).astype(np.uint32)
        matched = self._found(hashes[tried], np.sort(hashes[~tried], axis=None)).sum()
        # One more match is imagined, and the whole index has more rows than the part tried.
        chance = (matched + 1) / (tried.sum() + 1) / (1 - tried.mean()) ** self.needed
        return (
            replace(self, seen=np.sort(hashes, axis=None), size=size, chance=float(chance))
            if chance < 0.5
            else None
        )


def beyond_chance(matched: Flags, chance: float) -> bool:
    """Whether clearly more rows match than unrelated ones would."""
    return bool(bdtrc(matched.sum() - 1, len(matched), min(2 * chance, 0.9)) < 1e-3)


def _combined(parts: Array) -> Array:
    """One hash for each row and band of (parts, bands, rows), which differs between bands."""
    hashes = np.arange(1, parts.shape[1] + 1, dtype=np.uint64)[:, None]
    for part in parts:
        hashes = mix_bits(hashes * np.uint64(0x9E3779B97F4A7C15) + part.astype(np.uint64))
    return hashes.T


class MeasurementIndex(HashIndex, stored_as="measurement-index"):
    """A row's cell in each of 12 random grids of 8 axes (Datar et al., 2004)."""

    centre: Floats
    scale: Floats
    directions: Floats
    offsets: Floats

    relation = "have nearly the same measurements as"

    def hashes(self, frame: pd.DataFrame, columns: Mapping[str, Column]) -> tuple[Ints, Array]:
        values = as_matrix(frame[list(self.columns)])
        rows = np.flatnonzero(np.isnan(values).mean(axis=1) < 0.5)
        points = standardised(values[rows], self.centre, self.scale)
        cells = np.floor(self.directions @ points.T + self.offsets[:, None]).astype(np.int64)
        return rows, _combined(cells.reshape(_AXES, _GRIDS, -1))


class TextIndex(HashIndex, stored_as="text-index"):
    """Bands of a text's MinHash signature, made without the n-grams in `boilerplate`."""

    boilerplate: Ints

    relation = "share most of their wording with"

    def hashes(self, frame: pd.DataFrame, columns: Mapping[str, Column]) -> tuple[Ints, Array]:
        rows, signatures = min_hashes(ngram_sets(frame[self.columns[0]], self.boilerplate)[0])
        return rows, _combined(signatures.reshape(4, 16, -1))


class ValueIndex(HashIndex, stored_as="value-index"):
    """A hash of the exact values in each of some `subsets` of the columns, given by position."""

    subsets: tuple[tuple[int, ...], ...]

    needed = 1
    relation = "share the values that identify a subject with"

    def hashes(self, frame: pd.DataFrame, columns: Mapping[str, Column]) -> tuple[Ints, Array]:
        each = np.array([fingerprints(frame, {name: columns[name]}) for name in self.columns])
        filled = frame[list(self.columns)].notna().to_numpy().T
        hashes = [_combined(each[list(subset), None])[:, 0] for subset in self.subsets]
        # Rows that are mostly blank are alike for no reason.
        rows = np.flatnonzero(filled.mean(axis=0) >= 0.5)
        return rows, np.column_stack(hashes)[rows]


def copy_indexes(data: Dataset) -> tuple[HashIndex, ...]:
    """An index for each way in which a new row could be related to these."""
    if not data.columns:
        return ()
    sample = data.take(thin_classes(data.y, _ROWS, np.random.default_rng(0))[0])
    return tuple(filter(None, (index.filled(sample) for index in _empty_indexes(sample))))


def _empty_indexes(data: Dataset) -> Iterator[HashIndex]:
    empty, rng = (0.0, np.zeros(0, np.uint32), 1), np.random.default_rng(0)
    if data.subject_columns and data.columns.keys() >= set(data.subject_columns):
        yield ValueIndex(data.subject_columns, *empty, (tuple(range(len(data.subject_columns))),))
    for name in text_columns(data.features):
        boilerplate = ngram_sets(data.features[name].iloc[:: 1 + len(data.y) // _TRIED])[1]
        yield TextIndex((name,), *empty, boilerplate)
    if len(names := measurements(data, 100)) >= 2:
        values = as_matrix(data.features[names])
        centre, scale = centre_and_scale(values)
        if width := _usual_distance(standardised(values, centre, scale), data.together, rng):
            directions = rng.normal(size=(_AXES * _GRIDS, len(names))).astype(np.float32) / width
            offsets = rng.random(_AXES * _GRIDS, np.float32)
            yield MeasurementIndex(tuple(names), *empty, centre, scale, directions, offsets)
    columns, subsets = _identifying_subsets(data, rng)
    if subsets:
        yield ValueIndex(columns, *empty, subsets)


def _identifying_subsets(
    data: Dataset, rng: np.random.Generator
) -> tuple[tuple[str, ...], tuple[tuple[int, ...], ...]]:
    """Columns, and random subsets of them in which two unrelated rows would seldom agree.

    A training row that comes again with some values changed or blank still agrees in one of them.
    """
    names = tuple(n for n, c in data.columns.items() if c.kind in ("number", "category", "date"))[
        :_COLUMNS
    ]
    shares = (
        data.features[name].iloc[:_TRIED].value_counts(normalize=True, dropna=False)
        for name in names
    )
    surprise = np.array([-np.log(share @ share) for share in shares])
    subsets: set[tuple[int, ...]] = set()
    for _ in range(_SUBSETS * 3):
        order = rng.permutation(len(names))
        size = np.searchsorted(np.cumsum(surprise[order]), np.log(2_000 * len(data.y))) + 1
        if 2 <= size < len(names) and len(subsets) < _SUBSETS:
            subsets.add(tuple(sorted(order[:size].tolist())))
    return names, tuple(sorted(subsets))


def _usual_distance(points: Floats, together: Ints | None, rng: np.random.Generator) -> float:
    """A distance within which few rows have an unrelated one, or 0 if that cannot be told."""
    groups = np.arange(len(points)) if together is None else together
    tried = np.isin(groups, groups[rng.integers(len(points), size=min(200, len(points) // 5))])
    if not 0 < tried.sum() < len(points):
        return 0.0
    queries, others = rng.permutation(points[tried])[:200], points[~tried]
    distances = np.linalg.norm(queries - others[nearest(queries, others, 1)[:, 0]], axis=1)
    # In few dimensions, many more rows are close by chance.
    share = min(1.0, points.shape[1] / 8)
    return share * float(np.quantile(distances[distances > 0], 0.25)) if distances.any() else 0.0
