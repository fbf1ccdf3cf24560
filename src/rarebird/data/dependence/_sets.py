"""Sets of related rows: how they are formed, judged and added to a dataset's split groups."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rarebird.arrays import Flags, Floats, Ints
from rarebird.data.dataset import Dataset
from rarebird.data.folds import join_groups

_PAIRS = 20_000  # Enough pairs to measure any agreement that matters.
_STANDARD_ERRORS = 4


class Pairs(NamedTuple):
    """Rows, each with a partner from its own set and a control from outside that set."""

    rows: Ints
    partners: Ints
    controls: Ints
    #: The set that each row is in.
    sets: Ints

    def take(self, index: Ints | Flags | slice) -> Pairs:
        return Pairs(*(part[index] for part in self))

    def not_yet_together(self, data: Dataset) -> Pairs:
        """Only the pairs that a split could still separate."""
        apart = np.ones(len(self.rows), bool)
        for groups in (data.together, data.blocks):
            if groups is not None:
                apart &= groups[self.rows] != groups[self.partners]
        return self.take(apart)


class Agreement(NamedTuple):
    """How far partners share their label. Each figure is 0 unless it is clearly above chance."""

    #: Cohen's kappa: 0 if partners agree as often as any two rows do, and 1 if they always agree.
    kappa: float
    #: The part of kappa that the controls lack, and so that similar features do not explain.
    excess: float


def label_agreement(Y: Ints, pairs: Pairs, among: Ints | slice = slice(None)) -> Agreement:
    """Compare how often a row's label differs from its partner's, its control's and any row's.

    Any row means any of `among`, from which the partners were chosen.
    """
    if not len(pairs.rows):
        return Agreement(0.0, 0.0)
    labels = Y[pairs.rows]
    shares = [np.bincount(column) / len(column) for column in Y[among].T]
    by_chance = 1 - np.mean([s[own] for s, own in zip(shares, labels.T, strict=True)], axis=0)
    partner = (labels != Y[pairs.partners]).mean(axis=1)
    control = (labels != Y[pairs.controls]).mean(axis=1)
    # Were the rows independent, each pair would differ by chance alone.
    chance_variance = float(by_chance @ (1 - by_chance))
    gain = float((by_chance - partner).sum())
    if gain <= _STANDARD_ERRORS * np.sqrt(chance_variance):
        return Agreement(0.0, 0.0)
    # A set's rows may all have one control, so this error is taken over whole sets.
    excess = np.bincount(np.unique(pairs.sets, return_inverse=True)[1], control - partner)
    clear = excess.sum() > 2 * np.sqrt(max(float(excess @ excess), chance_variance))
    return Agreement(
        gain / float(by_chance.sum()), float(excess.sum() / by_chance.sum()) if clear else 0.0
    )


def pairs_within(codes: Ints, rng: np.random.Generator, most: int = _PAIRS) -> Pairs:
    """A random sample of rows, each with another row of the same code. -1 is no code.

    The controls are left as the partners, for the caller to replace.
    """
    sizes = np.bincount(codes + 1)
    sizes[0] = 0
    chosen = sizes > 1
    # Thinning whole sets keeps partners together. Thinning rows suits a few large sets.
    share = most / max(int(sizes[chosen].sum()), 1)
    chosen &= rng.random(len(sizes)) < max(share, 500 / max(int(chosen.sum()), 1))
    rows = rng.permutation(np.flatnonzero(chosen[codes + 1]))[: 2 * most]
    rows = rows[np.argsort(codes[rows], kind="stable")]
    same = np.flatnonzero(np.diff(codes[rows]) == 0)
    same = rng.permutation(same)[:most]
    return Pairs(rows[same], rows[same + 1], rows[same + 1], codes[rows[same]])


def linked_sets(n_rows: int, first: Ints, second: Ints) -> Ints:
    """A code for each set of rows that the links join, and -1 for a row with no link.

    >>> linked_sets(5, np.array([0, 1]), np.array([1, 4])).tolist()
    [0, 0, -1, -1, 0]
    """
    links = sparse.coo_array((np.ones(len(first), bool), (first, second)), shape=(n_rows, n_rows))
    sets = connected_components(links, directed=False)[1]
    return np.where(np.bincount(sets)[sets] > 1, sets, -1)


def too_large(codes: Ints, y: Ints | None = None, share: float = 0.05) -> Flags:
    """The rows of sets that are a kind of case, such as a stock phrase, and not one source.

    Such a set has over `share` of the rows and over 50 rows, or else most of a class.
    """
    sizes = np.bincount(codes + 1)
    large = sizes > max(50, share * len(codes))
    if y is not None:
        cells = sparse.csr_array((np.ones(len(y)), (codes + 1, y))).tocoo()
        large[cells.row[cells.data > np.bincount(y)[cells.col] / 2]] = True
    return large[codes + 1] & (codes >= 0)


def without_large_sets(codes: Ints, y: Ints | None = None, share: float = 0.05) -> Ints:
    return np.where(too_large(codes, y, share), -1, codes)


def closest_sets(
    y: Ints, first: Ints, second: Ints, closeness: Floats, steps: Sequence[float]
) -> Ints:
    """The sets joined by links of a closeness of `steps[0]` or more.

    Where those chain into too large a set, only its links that reach the next step count.
    """
    kept = closeness >= steps[0]
    for closer in (*steps[1:], np.inf):
        codes = linked_sets(len(y), first[kept], second[kept])
        if not (large := too_large(codes, y)).any():
            return codes
        kept &= ~large[first] | (closeness >= closer)
    return linked_sets(len(y), first[kept], second[kept])


def keep_together(
    data: Dataset, codes: Ints, description: str | None, *, however_large: bool = False
) -> int:
    """Make every split keep these sets whole. Return by how many the groups became fewer.

    `description` is for the summary. Sets that cross the groups so far, as doctors cross patients,
    can chain most of the table into one group. The groups so far then stand, unless the sets must
    be kept `however_large` the groups become.
    """
    before = np.arange(len(codes)) if data.together is None else data.together
    joined = join_groups([data.together, codes])
    if joined is None or not (
        fewer := int(np.count_nonzero(np.bincount(before)) - joined.max() - 1)
    ):
        return 0
    limit = max(int(np.bincount(before).max()), len(codes) / 2)
    if np.bincount(joined).max() > limit and not however_large:
        return 0
    data.together = joined
    if description:
        data.kept_together = tuple(dict.fromkeys([*data.kept_together, description]))
    return fewer


def is_together(data: Dataset, codes: Ints) -> bool:
    """Whether every split already keeps these sets whole."""
    rows = np.flatnonzero(codes >= 0)
    groups = rows if data.together is None else data.together[rows]
    cells = codes[rows].astype(np.int64) * (groups.max(initial=0) + 1) + groups
    return len(np.unique(cells)) == len(np.unique(codes[rows]))


def repeats(codes: Ints) -> int:
    """How many rows repeat the code of an earlier row."""
    return int((codes >= 0).sum() - np.count_nonzero(np.bincount(codes + 1)[1:]))
