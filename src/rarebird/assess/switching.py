"""A row whose features are switched one after another, for forms that need not see every step."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rarebird.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Switching:
    """A matrix whose row `i` has `own` where `turn` is below `steps[i]`, and elsewhere `usual`.

    Written out it grows with the square of the width. A product with it is a running sum, and a
    tree reads few of its columns. Any other form gets it as an array.

    >>> X = Switching(np.array([1.0, 2.0]), np.zeros(2), np.array([1, 0]), np.arange(3))
    >>> np.asarray(X).tolist(), (X @ np.ones((2, 1))).ravel().tolist()
    ([[0.0, 0.0], [0.0, 2.0], [1.0, 2.0]], [0.0, 2.0, 3.0])
    """

    own: Floats
    usual: Floats
    turn: Ints
    steps: Ints

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.steps), len(self.turn)

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, key: Any) -> Self:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        own, usual, turn = self.own[columns], self.usual[columns], self.turn[columns]
        return replace(self, own=own, usual=usual, turn=turn, steps=self.steps[rows])

    def __matmul__(self, weights: Floats) -> Floats:
        first, last = self.turn < self.steps.min(), self.turn < self.steps.max()
        moved = np.flatnonzero(last & ~first)
        moved = moved[np.argsort(self.turn[moved], kind="stable")]
        changes = (self.own[moved].astype(float) - self.usual[moved])[:, None] * weights[moved]
        start: Floats = np.where(first, self.own, self.usual)
        sums = np.vstack([start @ weights, changes]).cumsum(axis=0)
        return sums[np.searchsorted(self.turn[moved], self.steps)]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        matrix: Floats = np.where(self.turn < self.steps[:, None], self.own, self.usual)
        return np.asarray(matrix, dtype)

    def astype(self, dtype: Any) -> Floats:
        return np.asarray(self, dtype)
