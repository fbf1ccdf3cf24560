import numpy as np
from scipy import sparse
from scipy.special import ndtr

from rarebird.arrays import Floats, Ints, Matrix, softmax
from rarebird.forms._base import Form, require


class Clouds(Form, stored_as="clouds"):
    """Bayes' rule over one multivariate Student distribution for each class."""

    centres: Floats  # (classes, columns)
    whiteners: Floats  # (classes, columns, columns)
    offsets: Floats  # the log of each class's share times its density's constant
    freedom: float

    def check(self) -> None:
        require(self.freedom > 0, "no degrees of freedom")

    def apply(self, X: Floats) -> Floats:
        pairs = zip(self.centres, self.whiteners, strict=True)
        far = np.column_stack(
            [(((X - centre) @ whiten) ** 2).sum(axis=1) for centre, whiten in pairs]
        )
        return softmax(
            self.offsets - (self.freedom + X.shape[1]) / 2 * np.log1p(far / self.freedom)
        )


class Bells(Form, stored_as="bells"):
    """Naive Bayes, with a value rounded to its column's `precision` and given its normal mass."""

    precision: Floats
    means: Floats  # (columns, classes)
    deviations: Floats
    log_prior: Floats

    def check(self) -> None:
        require((self.deviations > 0).all() and (self.precision > 0).all(), "no spread")

    def _log_mass(self, values: Floats, columns: Ints) -> Floats:
        step, spread = self.precision[columns, None], self.deviations[columns]
        far = np.rint(values[:, None] / step) * step - self.means[columns]
        mass = ndtr((far + step / 2) / spread) - ndtr((far - step / 2) / spread)
        return np.log(np.maximum(mass, 1e-75))

    def apply(self, X: Matrix) -> Floats:
        X = sparse.csr_matrix(X)
        at_zero = self._log_mass(np.zeros(X.shape[1]), np.arange(len(self.precision)))
        changes = self._log_mass(X.data, X.indices) - at_zero[X.indices]
        by_row = sparse.csr_matrix(
            (np.ones(X.nnz), np.arange(X.nnz), X.indptr), (X.shape[0], X.nnz)
        )
        return softmax(self.log_prior + at_zero.sum(axis=0) + by_row @ changes)
