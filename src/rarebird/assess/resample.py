"""95% intervals by the Bayesian bootstrap (Rubin, 1981), worked out on counts rather than rows."""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import ndtri, stdtrit

from rarebird.arrays import Flags, Floats, Ints

DRAWS = 1_000
#: Independent units are pooled at random into this many blocks, which are as independent.
_BLOCKS = 1_000


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. All three are None where the rows cannot give it."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


class Resampler:
    """Random weights for rows, or for whole groups. No class ever drops out of a draw."""

    def __init__(self, rows: int, groups: Ints | None, seed: int) -> None:
        self.rng = np.random.default_rng([seed, 3])
        unit = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
        units = int(unit.max()) + 1
        self._block = (self.rng.permutation(units) % _BLOCKS)[unit]
        self._weights = self.rng.standard_exponential((min(units, _BLOCKS), 1 + DRAWS))
        self._weights[:, 0] = 1
        # With few groups, the draws vary less than new groups would.
        self.widen = 1.0
        if groups is not None and units > 1:
            student = stdtrit(units - 1, 0.975) / ndtri(0.975)
            self.widen = float(student * np.sqrt((units + 1) / (units - 1)))

    def among(self, rows: Ints, name: str) -> Self:
        """The same weights for some of the rows, with imagined rows that depend on `name`."""
        some = copy(self)
        some._block, some.rng = self._block[rows], np.random.default_rng(list(name.encode()))
        return some

    def units_among(self, rows: Ints) -> int:
        return len(np.unique(self._block[rows]))

    def totals(self, cell: Ints, cells: int, values: Floats | Flags | None = None) -> Floats:
        """The sum of `values` (or the rows) in each cell: first as observed, then for each draw."""
        values = np.ones(len(cell)) if values is None else np.asarray(values, dtype=float)
        by_block = sparse.csr_array((values, (cell, self._block)), (cells, len(self._weights)))
        return by_block @ self._weights

    def prior(self, cells: int, rows: float = 0.5) -> Floats:
        """Jeffreys' half a row for each cell, so that 5 right out of 5 does not look certain."""
        extra = self.rng.standard_gamma(rows, (cells, 1 + DRAWS))
        extra[:, 0] = 0
        return extra

    def estimate(self, draws: Floats, least: float = 0.0, most: float = 1.0) -> Estimate:
        return self.estimates(draws[None], least, most)[0]

    def estimates(self, draws: Floats, least: float, most: float) -> list[Estimate]:
        """One for each row of `draws`."""
        values = draws[:, 0]
        filled = np.where(np.isnan(draws), np.nan_to_num(values)[:, None], draws)
        lows, highs = values + self.widen * (np.quantile(filled, [0.025, 0.975], axis=1) - values)
        ends = (
            np.minimum(values, np.maximum(lows, least)),
            np.maximum(values, np.minimum(highs, most)),
        )
        return [
            Estimate() if np.isnan(own[0]) else Estimate(*own)
            for own in np.transpose([values, *ends]).tolist()
        ]
