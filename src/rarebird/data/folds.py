"""Splitting rows so that each part has its share of every class and no group straddles two."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rarebird.arrays import Flags, Floats, Ints
from rarebird.errors import RarebirdError

#: This many of the largest groups are placed one by one; the rest are dealt out by class.
_PLACED = 3_000
#: The share of its training rows by which a network stops early.
VALIDATION = 0.15


def join_groups(groupings: Sequence[Ints | None]) -> Ints | None:
    """The smallest groups that keep every given one whole. A row coded -1 is on its own."""
    given = [codes for codes in groupings if codes is not None and (codes >= 0).any()]
    if not given:
        return None
    n = len(given[0])
    rows, leaders = [], []
    for codes in given:
        members = np.flatnonzero(codes >= 0)
        _, first, inverse = np.unique(codes[members], return_index=True, return_inverse=True)
        rows.append(members)
        leaders.append(members[first][inverse])
    ends = np.concatenate(rows), np.concatenate(leaders)
    links = sparse.coo_array((np.ones(len(ends[0]), bool), ends), shape=(n, n))
    return connected_components(links, directed=False)[1]


def split(y: Ints, groups: Ints | None, shares: Floats, rng: np.random.Generator) -> Ints:
    """Each row's part, with part `i` getting about `shares[i]` of every class of every label."""
    group = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    # With several labels, each class of each label is a column to share out.
    y = y.reshape(len(y), -1)
    cells = group.repeat(y.shape[1]), (y + (y.max() + 1) * np.arange(y.shape[1])).ravel()
    table = sparse.csr_array((np.ones(y.size), cells))
    size, total = table.sum(axis=1), np.maximum(table.sum(axis=0), 1)
    order = rng.permutation(len(size))
    part = np.full(len(size), -1)
    have = np.zeros((len(shares), len(total)))

    large = order[size[order] > 1]
    large = large[np.argsort(-(table @ (1 / total))[large], kind="stable")][:_PLACED]
    for g, rows in zip(large, table[large].toarray(), strict=True):
        # The part that is furthest from its share of this group's classes.
        part[g] = ((have + rows / 2) / shares[:, None] @ (rows / total**2)).argmin()
        have[part[g]] += rows

    rarity = np.argsort(np.argsort(total, kind="stable"))
    rarest = np.minimum.reduceat(rarity[table.indices], table.indptr[:-1])
    left = order[part[order] < 0]
    for rank in np.unique(rarest[left]):
        batch, label = left[rarest[left] == rank], np.flatnonzero(rarity == rank)[0]
        rows = table[batch]
        weight = rows[:, [label]].toarray().ravel()
        room = np.maximum(shares * (have[:, label].sum() + weight.sum()) - have[:, label], 0)
        turn = rng.permutation(len(shares))
        middle = (np.cumsum(weight) - weight / 2) / weight.sum()
        part[batch] = turn[np.searchsorted(np.cumsum(room[turn]) / room.sum(), middle)]
        have += (sparse.eye_array(len(shares), format="csc")[:, part[batch]] @ rows).toarray()
    return part[group]


def make_folds(y: Ints, groups: Ints | None, folds: int, seed: int) -> Ints:
    """Each row's fold, from 0. There are fewer folds than asked for when groups or rows run out."""
    folds = min(folds, len(y))
    parts = split(y, groups, np.full(folds, 1 / folds), np.random.default_rng([seed, 1]))
    if np.ptp(parts) == 0:
        raise RarebirdError(
            "All the training rows belong together (one group, or copies of one row), so they "
            "cannot be cross-validated. Two or more groups must remain beside any held out. If "
            "the rows are unrelated, add --groups none."
        )
    return np.unique(parts, return_inverse=True)[1]


def splits_of(fold: Ints) -> list[tuple[Ints, Ints]]:
    """The training and test rows of each fold."""
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(fold.max() + 1)]


def hold_out(y: Ints, groups: Ints | None, share: float, seed: int) -> Flags:
    """A random `share` of the rows, which never takes all of a class."""
    held = split(y, groups, np.array([1 - share, share]), np.random.default_rng([seed, 2])) == 1
    for own in y.reshape(len(y), -1).T:
        for label in np.setdiff1d(own, own[~held]):
            row = np.flatnonzero(own == label)[0]
            held[row if groups is None else groups == groups[row]] = False
    return held


def hold_out_latest(seconds: Floats, share: float) -> tuple[Flags, Flags]:
    """The latest `share` of the rows, and the earlier ones. One date is never split."""
    dated = ~np.isnan(seconds)
    moments, rows = np.unique(seconds[dated], return_counts=True)
    if len(moments) < 2:
        raise RarebirdError("--split-by needs a column with at least two different dates.")
    later = np.cumsum(rows[::-1])[::-1][1:] / dated.sum()
    late = seconds >= moments[1 + np.abs(later - share).argmin()]
    return late, dated & ~late
