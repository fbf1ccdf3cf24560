from collections.abc import Sequence

import numpy as np
import pandas as pd

from rarebird.arrays import Ints, Rows
from rarebird.data.sensitive import crossed
from rarebird.method import among
from rarebird.samplers._base import Sampler
from rarebird.samplers._job import Job


class Reweighing(Sampler):
    """Reweighing (Kamiran and Calders, 2012): a row weighs P(class) P(group) / P(class, group).

    It changes no row. A recipe passes `weights_` on to its learner; used alone, pass them yourself.
    It needs `--sensitive`.

    Examples
    --------
    >>> Reweighing().fit(np.eye(4), [0, 1, 1, 1], ["f", "f", "m", "m"]).weights_.tolist()
    [0.5, 1.5, 0.75, 0.75]
    """

    by: str = "group"
    _rules = {"by": among("group")}

    def _plan(self, job: Job) -> None:
        pass

    def _resample_by_group(
        self, X: Rows, y: Ints, names: Sequence[str], sensitive: pd.DataFrame
    ) -> tuple[Rows, Ints]:
        result, group = super()._resample_by_group(X, y, names, sensitive), crossed(sensitive)[0]
        of_class, of_group, of_both = (
            np.bincount(own)[own] for own in (y, group, group * len(names) + y)
        )
        self.weights_ = of_class * (of_group / of_both) / len(y)
        return result
