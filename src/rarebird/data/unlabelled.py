"""Rows without labels, from which pretraining learns too."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from rarebird.arrays import Flags, Ints, Rows, take_rows


@dataclass(frozen=True, eq=False)
class Unlabelled:
    features: Rows
    #: In the codes of the labelled rows' groups, with further ones for groups of their own.
    groups: Ints
    #: Whether a row's group has labelled rows.
    tied: Flags
    metadata: pd.DataFrame

    def take(self, index: Ints) -> Self:
        return type(self)(*(take_rows(values, index) for values in vars(self).values()))

    def beside(self, training_groups: Ints | None) -> Self:
        """Without the rows of any patient who is held out, which would be a leak."""
        if training_groups is None:
            return self
        return self.take(np.flatnonzero(~self.tied | np.isin(self.groups, training_groups)))
