"""How well one column alone predicts the label."""

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints, as_numbers, ratio

STRONG = 0.97


EVIDENCE = 10  # rows on each side of a pattern before it is believed


def crosstab(codes: Ints, y: Ints) -> Floats:
    classes = (np.cumsum(np.bincount(y) > 0) - 1)[y]
    width = classes.max() + 1
    cells = np.bincount(codes * width + classes, minlength=(codes.max() + 1) * width)
    return cells.reshape(-1, width).astype(float)


def _recall_by_level(table: Floats) -> Floats:
    """Each class's recall when a row gets the label of the other rows at its level."""
    rows = table.sum(axis=0)
    scores = table / rows
    order = np.sort(scores, axis=1)
    rival = np.where(scores >= order[:, -1:], order[:, -2:-1], order[:, -1:])
    return (table * ((table - 1) / rows > rival)).sum(axis=0) / rows


def is_strong(values: pd.Series, y: Ints) -> bool:
    """Whether it nearly gives the label, or one value alone marks most of a smaller class."""
    if column_strength(values, y) >= STRONG:
        return True
    table = crosstab(pd.factorize(values, use_na_sentinel=False)[0], y)
    rows = table.sum(axis=0)
    tells = (table >= 0.98 * table.sum(axis=1, keepdims=True)) & (
        table >= np.maximum(0.75 * rows, EVIDENCE)
    )
    return bool(tells[:, rows < rows.max()].any())


def column_strength(values: pd.Series, y: Ints) -> float:
    """The balanced accuracy that one column gives alone, leaving each row out in turn."""
    if values.dtype.kind in "fM":
        numbers = as_numbers(values)
        # Cut within each class, so that a rare class gets bins of its own.
        order = np.argsort(numbers)
        mass = np.cumsum(ratio(np.ones(1), np.bincount(y))[y[order]])
        bins = int(np.clip(np.sqrt(len(y)), 4, 64))
        edges = numbers[order[np.searchsorted(mass, np.arange(1, bins) / bins * mass[-1])]]
        # And at the ends of each class, so that a clean separation is seen as one.
        ends = [numbers[y == k] for k in np.flatnonzero(np.bincount(y) >= EVIDENCE)[:8]]
        lows = np.nextafter([np.fmin.reduce(own) for own in ends], -np.inf)
        edges = np.unique(np.r_[edges, lows, [np.fmax.reduce(own) for own in ends]])
        codes = np.where(np.isnan(numbers), len(edges) + 1, np.searchsorted(edges, numbers))
    else:
        codes = pd.factorize(values, use_na_sentinel=False)[0]
    table = crosstab(codes, y)
    return float(_recall_by_level(table).mean()) if table.shape[1] > 1 else 0.0
