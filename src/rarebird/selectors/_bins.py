"""Fayyad and Irani's (1993) discretisation by minimum description length, for many columns."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from rarebird.arrays import Floats, Ints, Matrix

_CELLS = 3_000_000  # values × classes held at once


def information(counts: Floats) -> Floats:
    """The entropy in bits of each line of class counts, times its rows."""
    rows = counts.sum(axis=-1)
    return (xlogy(rows, rows) - xlogy(counts, counts).sum(axis=-1)) / np.log(2)


def binned(X: Matrix, y: Ints) -> Iterator[tuple[Ints, Floats]]:
    """For some columns at a time: the column of each bin, and its rows of each class."""
    X = sparse.csc_matrix(X)
    X.sum_duplicates()
    classes = int(y.max()) + 1
    batch = (X.indptr[1:] + np.arange(X.shape[1])) // (_CELLS // classes)
    for columns in np.split(np.arange(X.shape[1]), np.flatnonzero(np.diff(batch)) + 1):
        column, counts = _values(X[:, columns[0] : columns[-1] + 1], y, classes)
        starts = _cut(np.flatnonzero(np.diff(column, prepend=-1)), counts)
        yield columns[column[starts]], np.add.reduceat(counts, starts)


def _values(X: Matrix, y: Ints, classes: int) -> tuple[Ints, Floats]:
    """Each column's different values in order, zero included, with their rows of each class."""
    width = X.shape[1]
    column = np.r_[np.arange(width).repeat(np.diff(X.indptr)), np.arange(width)]
    values = np.r_[X.data, np.zeros(width, X.dtype)]
    order = np.lexsort((values, column))
    new = np.r_[True, (np.diff(column[order]) != 0) | (np.diff(values[order]) != 0)]
    place = np.empty_like(order)
    place[order] = np.cumsum(new) - 1

    def tally(at: Ints, size: int) -> Floats:
        cells = at[: X.nnz] * classes + y[X.indices]
        return np.bincount(cells, minlength=size * classes).reshape(size, classes).astype(float)

    counts = tally(place, int(new.sum()))
    counts[place[X.nnz :]] += np.bincount(y) - tally(column, width)
    return column[order[new]][counts.any(axis=1)], counts[counts.any(axis=1)]


def _cut(starts: Ints, counts: Floats) -> Ints:
    """Split each run of values at its best cut while that pays. Returns the bins' starts."""
    below = np.vstack([np.zeros(counts.shape[1]), np.cumsum(counts, axis=0)])
    found, low, high = [starts], starts, np.r_[starts[1:], len(counts)]
    while (high - low > 1).any():
        low, high = low[high - low > 1], high[high - low > 1]
        tried = high - low - 1
        first, run = np.cumsum(tried) - tried, np.arange(len(low)).repeat(tried)
        at = low[run] + 1 + np.arange(len(run)) - first[run]
        after = information(below[at] - below[low[run]]) + information(below[high[run]] - below[at])
        best = np.flatnonzero(after <= np.minimum.reduceat(after, first)[run] + 1e-9)
        best = best[np.diff(run[best], prepend=-1) > 0]
        cut, whole = at[best], below[high] - below[low]
        sides = _charge(below[cut] - below[low]) + _charge(below[high] - below[cut])
        present = (whole > 0).sum(axis=1)
        coding = present * np.log2(3) + np.log2(1 - 2 * 3.0**-present)
        gain = information(whole) - after[best]
        pays = (gain > np.log2(tried) + coding - _charge(whole) + sides) & (gain > 1e-9)
        found.append(cut[pays])
        low, high = np.r_[low[pays], cut[pays]], np.r_[cut[pays], high[pays]]
    return np.sort(np.concatenate(found))


def _charge(counts: Floats) -> Floats:
    """The classes present, times the entropy."""
    return (counts > 0).sum(axis=1) * information(counts) / counts.sum(axis=1)
