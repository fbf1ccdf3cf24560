"""Ids that a column holds only in part, or together with something else."""

from collections.abc import Iterator, Mapping

import pandas as pd

_FIRST_COLUMNS = 6  # Ids come first in a table.
_SITES = 100
_CALENDAR = 12, 23, 24, 31, 52, 53  # The last month, hour, day or week.
_SUFFIX = r"(?:[-_./# ]+[^\W\d_]{0,5}\d*|(?<=\d)[^\W\d_]{1,5}\d*)$"


def partial_ids(columns: Mapping[str, pd.Series]) -> Iterator[tuple[str, str, pd.Series]]:
    """Other ways to read the first columns as ids: the column, how it was read, and the values."""
    first = dict(list(columns.items())[:_FIRST_COLUMNS])
    for name, values in first.items():
        filled = values.dropna()
        if 8 <= len(filled) <= len(values) / 2 and filled.iloc[:2_000].is_unique:
            yield name, "carried down into the blanks below it", values.ffill().astype("category")
        elif values.dtype == "category" and len(values.cat.categories) >= 0.9 * len(filled) > 0:
            stems = values.astype("str").str.replace(_SUFFIX, "", regex=True)
            yield name, "without its last part", stems.astype("category")
        elif values.dtype.kind == "f" and _counts_from_one(filled):
            for site, sites in first.items():
                if site != name and 2 <= sites.nunique() <= min(_SITES, len(values) / 16):
                    codes = pd.factorize(sites)[0] * (filled.max() + 1) + values.to_numpy()
                    combined = pd.Series(codes, name=name, dtype="category")
                    yield name, f"together with {site!r}", combined


def _counts_from_one(numbers: pd.Series) -> bool:
    shares = numbers.value_counts(normalize=True)
    if len(shares) < 8 or numbers.min() not in (0, 1) or numbers.max() in _CALENDAR:
        return False
    whole = not (shares.index % 1).any()
    return bool(whole and len(shares) >= 0.85 * numbers.max() and shares.max() < 0.2)
