import numpy as np
from scipy import sparse

from rarebird.arrays import Ints, Matrix
from rarebird.samplers._space import Made, within

#: Columns of a sparse matrix that a method which needs dense rows may change.
MOVABLE = 300


class SparseSpace:
    """A sparse matrix, which is taken at its own scale and stays sparse.

    With `dense`, the points are only its most often filled columns, as an array.
    """

    def __init__(self, X: Matrix, *, dense: bool) -> None:
        self.X = sparse.csr_matrix(X)
        self._rows = self.X if self.X.dtype.kind == "f" else self.X.astype(np.float64)
        self.points = self._rows
        if dense:
            filled = np.bincount(self.X.indices, minlength=X.shape[1])
            self._columns = np.sort(np.argsort(-filled, kind="stable")[:MOVABLE])
            self.points = self._rows[:, self._columns].toarray().astype(np.float64)
        self.free = self.points.shape[1]
        self.categories: list[Ints] = []

    def _new(self, made: Made) -> Matrix:
        rows = self._rows[made.seeds]
        if made.places is not None:
            places = np.maximum(made.places, np.where((self.points < 0).any(axis=0), -np.inf, 0))
            shift = sparse.csr_matrix(places - self.points[made.seeds])
            parts = shift.data, self._columns[shift.indices], shift.indptr
            rows = rows + sparse.csr_matrix(parts, shape=rows.shape)
        elif made.partners is not None and made.gaps is not None:
            step = self._rows[made.partners] - rows
            row = np.arange(step.shape[0]).repeat(np.diff(step.indptr))
            step.data *= made.gaps[row, step.indices % made.gaps.shape[1]]
            rows = rows + step
        if self.X.dtype.kind != "f":
            rows.data = within(rows.data.round(), self.X.dtype)
        rows = rows.astype(self.X.dtype)
        rows.eliminate_zeros()
        return rows

    def build(self, kept: Ints, parts: list[Made], rng: np.random.Generator) -> Matrix:
        blocks = [self.X[kept], *(self._new(made) for made in parts)]
        return sparse.vstack(blocks, format="csr")
