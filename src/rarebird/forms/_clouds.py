import numpy as np

from rarebird.arrays import Floats, softmax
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
