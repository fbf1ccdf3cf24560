"""Steps that prepare measures which were taken in several periods."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Rows
from rarebird.catalog import unbracket
from rarebird.data.names import words
from rarebird.data.sequences import sequences_in
from rarebird.encoders._table_step import TableStep
from rarebird.errors import RarebirdError, suggest
from rarebird.forms import CategoryCode, Form, GroupScale, Sequences, Steps, Trends
from rarebird.method import whole
from rarebird.spelling import key

_BINS, _ROWS_PER_BIN, _RAMPS = 16, 150, 128
_SCHOOL = {
    "school",
    "institution",
    "sekolah",
    "campus",
    "university",
    "college",
    "site",
    "hospital",
}


class SequenceTrends(TableStep):
    """Add each measure's level, trend and spread: its mean, slope and standard deviation.

    Examples
    --------
    >>> grades = pd.DataFrame({"gpa_s1": [2.0], "gpa_s2": [None], "gpa_s3": [4.0]}, dtype=float)
    >>> SequenceTrends().fit_transform(grades).iloc[0, 3:].round(2).to_dict()
    {'gpa (level)': 3.0, 'gpa (trend)': 1.0, 'gpa (spread)': 1.41}
    """

    asks = ("sequences",)

    def serves_all_labels(self, X: Any) -> bool:
        return True

    def _fit(self, X: Rows, y: Any, sequences: Sequences | None = None, **more: Any) -> Form:
        own = sequences_in(X, sequences)
        added = [
            f"{name} ({what})" for what in ("level", "trend", "spread") for name in own.measures
        ]
        while X.columns.isin(added).any():
            added = [f"{name}'" for name in added]
        return Trends(own, tuple(added))


class GroupZScore(TableStep):
    """Standardise grades by their own school's mean and deviation in the training rows.

    The grades are the sequences, or all the numbers if there are none. A school that is unseen,
    blank or tiny gets the mean and deviation of all the training rows.

    Parameters
    ----------
    by : str or None
        The column of schools. None finds one that is named like a school or a site.
    least : int
        The fewest values from which a school's own are taken.
    """

    by: Any = None
    least: int = 5
    _rules = {"least": whole(2)}
    asks = ("sequences",)

    def serves_all_labels(self, X: Any) -> bool:
        return True

    def _school(self, X: Rows) -> str:
        if self.by is None:
            found = [
                n for n in X.columns if _SCHOOL.intersection(words(n)[:1]) and len(words(n)) < 3
            ]
            found = found if len(found) < 2 else [n for n in found if len(words(n)) == 1]
        else:
            found = [name for name in X.columns if key(name) == key(unbracket(str(self.by)))]
        if len(found) != 1:
            raise RarebirdError(
                f"{self.title} needs the column of schools among the features. Name it as "
                f"group-zscore:by=COL, with --keep COL if it is left out. "
                + suggest(self.by or "school", X.columns)
            )
        return str(found[0])

    def _fit(self, X: Rows, y: Any, sequences: Sequences | None = None, **more: Any) -> Form:
        by = self._school(X)
        names = [
            n for n in sequences_in(X, sequences).names or X.select_dtypes("number") if n != by
        ]
        values = X[names].astype(float).replace([np.inf, -np.inf], np.nan)
        schools = values.groupby(X[by].map(str, na_action="ignore").astype(object).to_numpy())
        enough, spread = schools.count() >= self.least, schools.std(ddof=0)
        everyone = values.mean().fillna(0), values.std(ddof=0).replace(0, np.nan).fillna(1)
        own = schools.mean().where(enough), spread.where(enough & (spread > 1e-9 * everyone[1]))
        means, scales = (
            CategoryCode(tuple(table.index), np.vstack([table.fillna(usual), usual, usual]))
            for table, usual in zip(own, everyone, strict=True)
        )
        return GroupScale(by, tuple(names), means, scales)


def recurrent_inputs(sequences: Sequences, X: Rows) -> Steps:
    """The ramps, between quantiles, let a small network tell near values apart."""
    values = pd.DataFrame(
        sequences.cube(X[:: 1 + len(X) // 5_000]).reshape(-1, len(sequences.measures))
    )
    bins = min(_BINS, len(X) // _ROWS_PER_BIN, _RAMPS // values.shape[1])
    edges = [
        np.unique(own.quantile(np.linspace(0, 1, bins + 1)).dropna()) for _, own in values.items()
    ]
    ramps = np.array([(j, *ends) for j, own in enumerate(edges) for ends in pairwise(own)]).reshape(
        -1, 3
    )
    centre, scale = values.mean().fillna(0), values.std().replace(0, np.nan).fillna(1)
    steps = Steps(
        sequences,
        centre.to_numpy(),
        scale.to_numpy(),
        ramps[:, 0].astype(int),
        ramps[:, 1:].T,
        np.zeros(len(ramps)),
    )
    return replace(steps, offsets=np.nanmean(steps.ramps(values.to_numpy()), axis=0))
