"""Whether a column's values stand for subjects, such as patients, whatever it is called."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints, ratio
from rarebird.data.dataset import Dataset
from rarebird.data.dependence._measurements import as_matrix
from rarebird.data.dependence._sets import Pairs, label_agreement, pairs_within, too_large

_LEVELS, _MANY_LEVELS = 8, 30
_LEAST_PAIRS = 15
#: Kappas for the labels of a code's rows: they tend to agree, mostly agree, or nearly always do.
_SOME, _MOST, _NEARLY_ALL = 0.1, 0.6, 0.85
_ALIKE = 0.2  # A resemblance at which a partner is closer than a control in 60% of the cases.
_FEW_ROWS = 12  # A subject's rows, on average, where the labels give no evidence.
_COMPARED = 2_000  # Pairs whose measurements are compared.
_LARGEST_MEASUREMENT = 250
_YEARS = 1_800, 2_100


class Evidence(NamedTuple):
    """Why a column is taken to code subjects."""

    #: Whether the features bear it out. Shared labels alone may also come from a leak.
    in_features: bool
    kappa: float
    reason: str


def subject_evidence(values: pd.Series, data: Dataset, measured: list[str]) -> Evidence | None:
    """The evidence that the column codes subjects, or None if it does not.

    `measured` names the table's measurement columns.
    """
    codes, seen = pd.factorize(values, sort=True)
    sizes = np.bincount(codes + 1)[1:]
    if len(seen) < _LEVELS or sizes.max() < 2:
        return None
    if values.dtype.kind == "f" and not looks_like_serial_numbers(seen.to_numpy(), sizes):
        return None
    pairs = _pairs(codes, sizes).not_yet_together(data)
    if len(pairs.rows) < _LEAST_PAIRS:
        return None
    kappa, excess = label_agreement(data.Y, pairs)
    others = [name for name in measured if name != values.name]
    fixed, resemblance = _shared_measurements(data, others, pairs)
    # The size of a typical row's level, which a few very common codes raise.
    typical = sizes @ sizes / sizes.sum()
    many_levels = sizes.sum() / typical >= _MANY_LEVELS
    # A handful of levels may well be sites or grades, unless each has nearly one label.
    needed = _SOME if many_levels else _MOST if len(seen) >= 2 * _LEVELS else _NEARLY_ALL
    if fixed and (kappa >= needed or (typical <= _FEW_ROWS and len(seen) >= 2 * _LEVELS)):
        return Evidence(True, kappa, f"rows with the same value also share their {fixed!r}")
    if resemblance >= _ALIKE and kappa >= needed:
        return Evidence(True, kappa, "rows with the same value are alike and share their label")
    # Neighbouring values of a strong measurement share their label as well.
    alone = excess if values.dtype.kind == "f" else kappa
    few_rows = typical <= max(_FEW_ROWS, np.sqrt(len(codes))) and not too_large(codes, data.y).any()
    if alone >= _NEARLY_ALL and many_levels and few_rows:
        return Evidence(False, kappa, "rows with the same value share their label")
    return None


def shares_label(values: pd.Series, data: Dataset) -> bool:
    """Whether rows with the same value share their label far more than those of the next value."""
    codes = pd.factorize(values, sort=True)[0]
    sizes = np.bincount(codes + 1)[1:]
    return (
        int(sizes.max(initial=0)) > 1
        and label_agreement(data.Y, _pairs(codes, sizes)).excess >= _MOST / 2
    )


def looks_like_serial_numbers(seen: Floats, sizes: Ints) -> bool:
    """Whether sorted whole numbers were handed out, rather than counted or measured.

    They then run on with few gaps, or are long and spread evenly, with no thin tails.
    """
    if (seen % 1).any() or seen[0] < 0 or (seen[0] >= _YEARS[0] and seen[-1] <= _YEARS[1]):
        return False
    span = seen[-1] - seen[0]
    quarters = np.array([part.mean() for part in np.array_split(sizes, 4)])
    if quarters.max() > 3 * quarters.min():
        return False
    # Ages and heights have few gaps too, but they do not start at 1, 101 or 1001.
    counted_up = len(seen) >= 0.85 * span and (
        seen[0] % 100 <= 1 or seen[-1] > _LARGEST_MEASUREMENT
    )
    if counted_up or (seen[0] >= 10_000 and seen[-1] < 10 * seen[0]):
        return True
    uneven = np.abs((seen - seen[0]) / span - np.linspace(0, 1, len(seen))).max()
    return bool(seen[-1] >= 1_000 and uneven < max(0.1, 1.7 / np.sqrt(len(seen))))


def _pairs(codes: Ints, sizes: Ints) -> Pairs:
    """Each control is a row of the next code, which cancels any smooth trend along the codes."""
    rng = np.random.default_rng(0)
    pairs = pairs_within(codes, rng)
    by_code = np.argsort(codes, kind="stable")[(codes < 0).sum() :]
    following = (pairs.sets + 1) % len(sizes)
    starts = np.cumsum(sizes) - sizes
    return pairs._replace(controls=by_code[starts[following] + rng.integers(sizes[following])])


def _shared_measurements(data: Dataset, names: list[str], pairs: Pairs) -> tuple[str | None, float]:
    """A measurement that partners share exactly, and how much closer they are than controls.

    The second figure is 0 if a partner is the closer one half of the time, and 1 if always.
    """
    pairs = pairs.take(slice(_COMPARED))
    if not names:
        return None, 0.0
    index = np.concatenate(pairs[:3])
    own, partner, control = np.split(as_matrix(data.features[names].iloc[index]), 3)
    near, far = np.abs(own - partner), np.abs(own - control)
    filled = ~np.isnan(near + far)
    # A column that merely follows the codes, as the year of birth follows age, is no evidence.
    by_chance = np.abs(own - np.roll(own, len(own) // 2, axis=0))
    filled &= np.nansum(far, axis=0) > 0.3 * np.nansum(by_chance, axis=0)
    counted = filled.sum(axis=0)
    equal, equal_by_chance = (ratio(((gap == 0) & filled).sum(0), counted) for gap in (near, far))
    is_fixed = (counted >= _LEAST_PAIRS) & (equal > 0.95) & (equal_by_chance < 0.3)
    fixed = names[int(is_fixed.argmax())] if is_fixed.any() else None
    # Rows of one class resemble each other anyway, so only those are compared.
    filled &= (data.y[pairs.rows] == data.y[pairs.controls])[:, None]
    filled &= (data.y[pairs.rows] == data.y[pairs.partners])[:, None]
    if filled.any(axis=1).sum() < 2 * _LEAST_PAIRS:
        return fixed, 0.0
    return fixed, float(np.sign(far - near)[filled].mean())
