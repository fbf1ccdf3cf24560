"""One run of a sampler: what it may look at, and what it has decided so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rarebird.arrays import Flags, Floats, Ints, Matrix
from rarebird.errors import RarebirdError, count
from rarebird.neighbours import nearest_others
from rarebird.samplers._space import Made, Space
from rarebird.samplers._sparse import SparseSpace

_GAPS = 512  # Columns of a wider sparse row share this many gaps.


class Stuck(Exception):
    """Why a method cannot make rows for one class."""


@dataclass(eq=False)
class Job:
    #: Classes numbered from 0, or for MLSMOTE a column of 0 and 1 for each label.
    y: Ints
    names: Sequence[str]
    rng: np.random.Generator
    make_space: Callable[[], Space | SparseSpace]
    made: list[Made] = field(default_factory=list)
    #: The labels of the new rows, where they are not their seeds'.
    labels: Ints | None = None
    #: Real rows with new coordinates.
    moved: Made | None = None
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.keep: Flags = np.ones(len(self.y), bool)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.y)

    @cached_property
    def space(self) -> Space | SparseSpace:
        return self.make_space()

    @cached_property
    def points(self) -> Matrix:
        """The coordinates in which neighbours are found."""
        points = self.space.points
        if not points.shape[1]:
            raise RarebirdError(
                "it needs numbers or categories to find neighbours by, and these rows have none "
                "that vary. Use 'ros' or 'rus', or resample text after it is encoded, as fit and "
                "compare do."
            )
        return points.astype(np.float32)

    @property
    def numbers(self) -> Floats:
        """The coordinates that a method may set freely."""
        if not self.space.free:
            raise RarebirdError(
                "it moves rows along columns of numbers, and these rows have only categories or "
                "text. Use 'smote' for categories, or 'ros' or 'rus' for anything."
            )
        return self.space.points[:, : self.space.free]

    def rows_of(self, label: int) -> Ints:
        return np.flatnonzero(self.y == label)

    def is_tiny(self, rows: Ints, k: int, also: str = "") -> bool:
        """Whether a class has too few rows for `k` neighbours, which is then noted."""
        if len(rows) > k:
            return False
        effect = f"it uses {count(len(rows) - 1, 'neighbour')} rather than {k}{also}"
        self.note(rows, effect if len(rows) > 1 else "that row is repeated")
        return True

    def note(self, rows: Ints, effect: str) -> None:
        name = self.names[self.y[rows[0]]]
        self.notes.append(f"class {name!r} has only {count(len(rows), 'row')}, so {effect}.")

    def own_neighbours(self, rows: Ints, k: int, points: Matrix | None = None) -> Ints:
        """The nearest of `rows` to each of them, or itself where it is alone."""
        found = nearest_others(self.points if points is None else points, rows, rows, k)
        return found if len(rows) > 1 else rows[:, None]

    def company(self, rows: Ints, k: int, points: Matrix | None = None) -> Ints:
        """How many of each row's `k` nearest rows are of its own class."""
        found = nearest_others(self.points if points is None else points, rows, None, k)
        return (self.y[found] == self.y[rows, None]).sum(axis=1)

    def pick(self, rows: Ints, n: int) -> Ints:
        return rows[self.rng.integers(len(rows), size=n)]

    def between(self, rows: Ints, neighbours: Ints, n: int) -> Made:
        """SMOTE's step: from random `rows`, a random part of the way to a random neighbour."""
        at, which = (self.rng.integers(size, size=n) for size in neighbours.shape)
        return Made(rows[at], neighbours[at, which], self.rng.random((n, 1)))

    def gaps(self, n: int) -> Floats:
        """A random fraction for each number of `n` rows."""
        most = _GAPS if isinstance(self.space, SparseSpace) else self.space.free
        return self.rng.random((max(1, min(self.space.free, most)), n)).T


def apportion(weights: Floats, total: int, rng: np.random.Generator) -> Ints:
    """`total` positions, each as often as its share of `weights`, to within one.

    >>> np.bincount(apportion(np.array([1.0, 0.0, 3.0]), 8, np.random.default_rng(0))).tolist()
    [2, 0, 6]
    """
    ends = np.floor(np.cumsum(weights) / weights.sum() * total + rng.random()).astype(int)
    ends[np.flatnonzero(weights)[-1] :] = total
    return np.arange(len(weights)).repeat(np.diff(np.minimum(ends, total), prepend=0))
