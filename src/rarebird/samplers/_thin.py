from typing import Any, Self

import numpy as np

from rarebird.arrays import Rows, take_rows, thin_classes
from rarebird.method import Method, generator, whole


class ThinSampler(Method):
    """Keep at most `rows` rows, dropping from the largest classes at random.

    Choose it to bound the training time on a large table without losing a rare row.

    Examples
    --------
    >>> _, y = ThinSampler(rows=30).fit_resample(np.zeros((100, 1)), [0] * 90 + [1] * 10)
    >>> np.bincount(y).tolist()
    [20, 10]
    """

    rows: int = 100_000
    random_state: Any = None

    _rules = {"rows": whole(2)}

    def fit(self, X: Rows, y: Any) -> Self:
        self.check_parameters()
        classes = np.unique(y, return_inverse=True)[1]
        self.sample_indices_ = thin_classes(classes, self.rows, generator(self.random_state))[0]
        return self

    def fit_resample(self, X: Rows, y: Any) -> tuple[Rows, Any]:
        index = self.fit(X, y).sample_indices_
        X, y = (np.asarray(part) if isinstance(part, list) else part for part in (X, y))
        return take_rows(X, index), take_rows(y, index)
