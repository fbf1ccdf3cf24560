"""Whether sets of rows share their label more than their features explain."""

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints
from rarebird.data.dataset import Dataset
from rarebird.data.dependence._measurements import as_matrix, centre_and_scale, standardised
from rarebird.data.dependence._sets import Pairs, label_agreement
from rarebird.neighbours import shifted_distances, squared_lengths

_JUDGED, _CONTROLS, _COLUMNS = 1_000, 20_000, 100
_ONE_HOT = 12


def excess_agreement(
    data: Dataset, pairs: Pairs, codes: Ints, names: list[str] | None = None
) -> float:
    """How much more partners share their label than the most similar rows of other sets do.

    Similarity is judged by the columns `names`, or else by all the numbers and categories.
    """
    if not len(pairs.rows):
        return 0.0
    rng = np.random.default_rng(0)
    pairs = pairs.take(rng.permutation(len(pairs.rows))[:_JUDGED])
    if names is None:
        names = [n for n, c in data.columns.items() if c.kind in ("number", "category")][:_COLUMNS]
    pool = rng.permutation(len(codes))[:_CONTROLS]
    points = as_points(data.features[names].iloc[np.r_[pairs.rows, pool]])
    queries, others = np.split(points, [len(pairs.rows)])
    controls: list[int] = []
    for block in shifted_distances(queries, others, squared_lengths(others)):
        rows = pairs.rows[len(controls) :][: len(block)]
        block[codes[rows, None] == codes[pool]] = np.inf
        controls += pool[block.argmin(axis=1)].tolist()
    return label_agreement(data.Y, pairs._replace(controls=np.array(controls))).excess


def as_points(frame: pd.DataFrame) -> Floats:
    """Rows as points, in which another category or a blank is as far as two standard deviations."""
    categories = frame.select_dtypes("category")
    numbers = as_matrix(frame.drop(columns=categories.columns))
    blank = np.isnan(numbers)
    blocks = [standardised(numbers, *centre_and_scale(numbers)), 2.0 * blank[:, blank.any(axis=0)]]
    for _, column in categories.items():
        levels = len(column.cat.categories) + 1
        places = (
            np.sqrt(2) * np.eye(levels)
            if levels <= _ONE_HOT
            else np.random.default_rng(0).normal(0, 0.5, (levels, 8))
        )
        blocks.append(places[column.cat.codes.to_numpy()])
    return np.hstack(blocks, dtype=np.float32)
