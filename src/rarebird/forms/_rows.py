"""Forms that keep training rows, and compare each new row with them."""

from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from rarebird.arrays import Floats, Ints, Matrix, scaled
from rarebird.forms._base import Form, Record, require
from rarebird.neighbours import nearest, shifted_distances, squared_lengths

_TIE = 1e-9  # squared distances that differ by less differ only by rounding


class Points(Record, stored_as="points"):
    """A dense matrix in `values`, or the three arrays of a compressed sparse one."""

    width: int
    values: Floats
    columns: Ints | None = None
    starts: Ints | None = None

    @classmethod
    def of(cls, X: Matrix) -> Self:
        if sparse.issparse(X):
            return cls(X.shape[1], X.data.astype(np.float32), X.indices, X.indptr)
        return cls(X.shape[1], X.astype(np.float32))

    def check(self) -> None:
        require(self.matrix.ndim == 2 and self.matrix.shape[0], "no rows")
        require(np.isfinite(self.values).all(), "a row is not finite")
        if sparse.issparse(self.matrix):
            self.matrix.check_format()

    @cached_property
    def matrix(self) -> Matrix:
        """In double precision, so that a row scores the same alone as in a batch."""
        values = self.values.astype(np.float64)
        if self.starts is None:
            return values
        shape = len(self.starts) - 1, self.width
        return sparse.csr_matrix((values, self.columns, self.starts), shape=shape)


class Kernel(Form, stored_as="kernel"):
    """`exp(-gamma * squared distance to each point) @ weights + bias`."""

    points: Points
    gamma: float
    weights: Floats
    bias: Floats

    def apply(self, X: Matrix) -> Floats:
        X, points = X.astype(np.float64), self.points.matrix
        own, scores, start = squared_lengths(X), [], 0
        for block in shifted_distances(X, points, squared_lengths(points)):
            block += own[start : start + len(block), None]
            block *= -self.gamma
            scores.append(np.exp(block.clip(-700, 0, out=block), out=block) @ self.weights)
            start += len(block)
        return np.vstack(scores) + self.bias


class Neighbours(Form, stored_as="neighbours"):
    """The shares of the summed `votes` of the `k` nearest points."""

    points: Points
    votes: Floats  # (points, classes)
    k: int

    def check(self) -> None:
        require(0 < self.k <= len(self.votes) == self.points.matrix.shape[0], "lost neighbours")

    def apply(self, X: Matrix) -> Floats:
        near = nearest(X.astype(np.float64), self.points.matrix, self.k)
        votes = sum(self.votes[column].astype(np.float64) for column in near.T) + np.zeros(1)
        return votes / votes.sum(axis=1, keepdims=True)


class Nearest(Form, stored_as="nearest"):
    """The shares of `prior` plus the `votes` of every point at the least distance.

    Rows are multiplied by `scale` first. The points already are.
    """

    points: Points
    scale: Floats
    votes: Floats  # (points, classes)
    prior: float

    def check(self) -> None:
        require(len(self.votes) == self.points.matrix.shape[0], "lost neighbours")

    def apply(self, X: Matrix) -> Floats:
        X, points = scaled(X, self.scale).astype(np.float64), self.points.matrix
        votes = []
        for block in shifted_distances(X, points, squared_lengths(points)):
            row, point = np.divmod(
                np.flatnonzero(block <= block.min(axis=1)[:, None] + _TIE), block.shape[1]
            )
            votes.append(
                np.add.reduceat(self.votes[point], np.searchsorted(row, range(len(block))))
            )
        total = np.vstack(votes) + np.float64(self.prior)
        return total / total.sum(axis=1, keepdims=True)
