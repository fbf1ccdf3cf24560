"""Forms that choose or reshape the columns of a table or a matrix."""

import numpy as np
from scipy import sparse

from rarebird.arrays import Ints, Matrix, Rows
from rarebird.forms._base import Form, require


class Pick(Form, stored_as="pick"):
    """The chosen columns."""

    columns: Ints

    def check(self) -> None:
        require(self.columns.ndim == 1 and self.columns.min() >= 0, "lost column")

    def apply(self, X: Matrix) -> Matrix:
        return X[:, self.columns]


class Keep(Form, stored_as="keep"):
    """The named columns of a table."""

    names: tuple[str, ...]

    def apply(self, X: Rows) -> Rows:
        return X[list(self.names)]


class Expand(Form, stored_as="expand"):
    """Twice the columns: with "squares" the values and their squares, and with "signs" the
    positive parts and the sizes of the negative ones."""

    into: str

    def check(self) -> None:
        require(self.into in ("squares", "signs"), "unknown expansion")

    def apply(self, X: Matrix) -> Matrix:
        X, thin = X.astype(np.float64), sparse.issparse(X)
        if self.into == "squares":
            parts = [X, X.multiply(X) if thin else X * X]
        else:
            parts = [(abs(X) + X) / 2, (abs(X) - X) / 2]
        return sparse.hstack(parts, format="csr") if thin else np.hstack(parts)
