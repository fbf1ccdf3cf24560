"""Which parts of a photo a model goes by: the fall in the log-odds when each is hidden."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import logit

from rarebird.arrays import Floats
from rarebird.forms import Form
from rarebird.photos import Photo, photos_in, to_column

CELLS, _WINDOW = 8, 2  # along each side of the photo, and of the square that is hidden


def heat_map(scorer: Form, row: pd.DataFrame, column: str, k: int) -> tuple[Photo, Floats] | None:
    """The photo, and for each cell the mean over the overlapping squares that cover it."""
    (photo,) = photos_in(row[column])
    if photo is None:
        return None
    corners = list(product(range(CELLS - _WINDOW + 1), repeat=2))
    hidden = (
        photo.edited(f"hide:{top / CELLS}:{left / CELLS}:{_WINDOW / CELLS}")
        for top, left in corners
    )
    variants = row.iloc[np.zeros(len(corners) + 1, int)].reset_index(drop=True)
    variants[column] = to_column([photo, *hidden])
    odds = logit(scorer.apply(variants)[:, k].clip(1e-12, 1 - 1e-12))
    total, covers = np.zeros((2, CELLS, CELLS))
    for (top, left), fall in zip(corners, odds[0] - odds[1:], strict=True):
        total[top : top + _WINDOW, left : left + _WINDOW] += fall
        covers[top : top + _WINDOW, left : left + _WINDOW] += 1
    return photo, total / covers
