"""What one training is given."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rarebird.arrays import Array, Ints, Rows
from rarebird.neural.checkpoint import Checkpoint
from rarebird.pretraining._subjects import Subject


@dataclass(eq=False)
class Run:
    """One training. Rows are positions in the subject's values."""

    subject: Subject
    seed: int
    #: Those to train on, and those that came as unlabelled.
    rows: Ints
    pool: Ints
    #: Each row's class (or flags, for several labels), group and metadata, where there are any.
    y: Array
    groups: Ints | None
    metadata: pd.DataFrame
    checkpoint: Checkpoint | None
    epochs: int = 0
    batch: int = 0

    @property
    def steps(self) -> int:
        return self.epochs * -(-len(self.rows) // self.batch)

    @property
    def counts(self) -> Ints:
        return np.bincount(self.y[self.rows], minlength=self.y.max() + 1).clip(1)


def with_rows(X: Rows, more: Rows) -> Rows:
    if sparse.issparse(X):
        return sparse.vstack([X, more], format="csr")
    return pd.concat([X, more], ignore_index=True) if hasattr(X, "iloc") else np.vstack([X, more])


def group_codes(groups: Any, at: Ints) -> Ints:
    """A row that has no group is one of its own."""
    codes = pd.Series(pd.factorize(np.asarray(groups))[0]).reindex(at, fill_value=-1).to_numpy()
    return np.where(codes < 0, codes.max() + 1 + np.arange(len(at)), codes)
