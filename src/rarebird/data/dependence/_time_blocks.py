"""Labels that come in runs along time, so that a row's neighbours in time give its label away."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints
from rarebird.data.dataset import Dataset

_ROWS = 60
_PAIRS = 20_000
_SERIES, _SERIES_COLUMNS = 50, 5  # A category with up to 50 levels may separate several series.
_LEAST_KAPPA = 0.15
_MOST_BLOCKS = 20
_RUNS_IN_A_BLOCK = 10


class Runs(NamedTuple):
    column: str
    times: Floats
    #: How much more neighbours in time agree than rows that are far apart, as Cohen's kappa.
    kappa: float
    #: The share of the rows that a run of labels typically covers.
    length: float


def runs_in_time(data: Dataset, clocks: Mapping[str, Floats]) -> Runs | None:
    """The clock along which labels come most clearly in runs, if they do at all.

    Each of `clocks` has a time for every row of the table.
    """
    series: list[Ints] = [np.zeros(len(data.y), int)]
    for _, column in data.features.select_dtypes("category").items():
        if len(column.cat.categories) <= _SERIES and len(series) <= _SERIES_COLUMNS:
            series.append(column.cat.codes.to_numpy())
    found = []
    for name, clock in clocks.items():
        times = clock[data.rows]
        # Rows of one moment are shuffled, or a file sorted by its labels would seem to have runs.
        order = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(times)))
        order = order[np.argsort(times[order], kind="stable")]
        if (
            len(order) >= max(_ROWS, len(times) / 2)
            and np.count_nonzero(np.diff(times[order])) >= 9
        ):
            for codes in series:
                kappa, length = _autocorrelation(
                    data, order[np.argsort(codes[order], kind="stable")], codes
                )
                found.append(Runs(name, times, kappa, length))
    best = max(found, key=lambda runs: runs.kappa, default=None)
    return best if best and best.kappa >= _LEAST_KAPPA else None


def _autocorrelation(data: Dataset, order: Ints, series: Ints) -> tuple[float, float]:
    """The fall in agreement from neighbours to rows a tenth of a series apart, and how fast it is.

    A steady trend, such as that of a risk with the date of birth, gives no such fall.
    """
    n_series = np.count_nonzero(np.diff(series[order])) + 1
    rows_in_series = len(order) / n_series
    lags = np.unique(np.geomspace(1, max(rows_in_series / 10, 8), 12).astype(int))
    starts = np.arange(0, len(order) - lags[-1], 1 + len(order) // _PAIRS)
    first = order[starts]
    differs = []
    for lag in lags:
        second = order[starts + lag]
        apart = series[first] == series[second]
        if data.together is not None:
            apart &= data.together[first] != data.together[second]
        differs.append((data.Y[first] != data.Y[second]).mean(axis=1)[apart])
    if min(len(differs[0]), len(differs[-1])) < _ROWS / 2:
        return 0.0, 0.0
    rates = np.array([own.mean() if len(own) else 0.0 for own in differs])
    far = rates[-3:].mean()
    chance = np.mean([1 - ((np.bincount(y) / len(y)) ** 2).sum() for y in data.Y.T])
    # A file that holds one class and then the other has no runs, but a leak.
    sorted_by_label = np.count_nonzero(np.diff(data.y[order])) < len(data.target.classes) * n_series
    if sorted_by_label or far - rates[0] <= 4 * np.sqrt(far * (1 - far) / len(differs[0])) + 1e-9:
        return 0.0, 0.0
    reach = lags[np.argmax(rates >= rates[0] + 0.85 * (far - rates[0]))]
    return float((far - rates[0]) / chance), float(reach / rows_in_series)


def time_blocks(runs: Runs, together: Ints | None, folds: int) -> Ints:
    """Each row's block of time. A group that is already kept together goes by its middle row.

    A block is several runs long, so that few rows are near its ends. Where that allows more blocks
    than folds, the folds can share out the rare class.
    """
    times = pd.Series(runs.times)
    if together is not None:
        times = times.groupby(together).transform("median")
    blocks = int(
        np.clip(1 / (_RUNS_IN_A_BLOCK * runs.length), 2 * folds, max(_MOST_BLOCKS, 2 * folds))
    )
    position = ((times.rank(method="min") - 1) / times.count()).to_numpy()
    return np.where(np.isnan(position), -1, position * blocks).astype(int)
