"""Which of a column's values a model file or a report may spell out."""

import re
from collections.abc import Sequence

import numpy as np

from rarebird.arrays import Flags, Ints
from rarebird.data.cells import MISSING_WORDS
from rarebird.data.names import names_people
from rarebird.spelling import key

#: A value that fewer unrelated rows hold may point to one person.
LEAST_SOURCES = 5
#: A column with more levels may hold names, however often each comes.
FEW_LEVELS = 100
TITLES = r"(?:dr|mr|mrs|ms|miss|mx|prof|sir|sr|sra|herr|frau|mme|nurse|doctor)"
_PERSONAL = re.compile(rf"(?i:\b{TITLES}\b\.? )[^\W\d_a-z]|\S@\S+\.\w")
_NAME_PART = r"[^\W\d_a-z](?:[\w'’-]+|\.)"
_FULL_NAME = re.compile(rf"{_NAME_PART}(?:,? {_NAME_PART}){{1,2}}")


def count_sources(codes: Ints, size: int, units: Ints | None) -> Ints:
    """For each code, how many unrelated rows hold it. Related rows share one of `units`."""
    filled = codes >= 0
    if units is None:
        return np.bincount(codes[filled], minlength=size)
    pairs = np.unique(units[filled].astype(np.int64) * size + codes[filled])
    return np.bincount(pairs % size, minlength=size)


def least_sources(units: Ints | None) -> int:
    """The units that must hold a value. Where there are only a few sites, two of them will do."""
    return (
        LEAST_SOURCES
        if units is None
        else int(np.clip(len(np.unique(units)) // 5, 2, LEAST_SOURCES))
    )


def public_levels(column: str, levels: Sequence[str], codes: Ints, units: Ints | None) -> Flags:
    """Which levels of a category are shared by enough people, and are no one's name."""
    rows = count_sources(codes, len(levels), None)
    used = [level for level, n in zip(levels, rows, strict=True) if n]
    # A test result such as "-" has to be known, or it would later be read as a blank.
    always = np.array([key(level) in MISSING_WORDS for level in levels], bool) & (rows > 0)
    if len(used) > FEW_LEVELS or names_people(column) or _are_full_names(used):
        return always
    shared = count_sources(codes, len(levels), units) >= least_sources(units)
    personal = np.array([bool(_PERSONAL.search(level)) for level in levels], bool)
    return always | (shared & (rows >= LEAST_SOURCES) & ~personal)


def _are_full_names(levels: Sequence[str]) -> bool:
    """Nearly all are two or three capitalised words, and they seldom share one as grades do."""
    names = [level for level in levels if _FULL_NAME.fullmatch(level)]
    words = [word for name in names for word in name.split()]
    return len(names) >= max(3, 0.8 * len(levels)) and len(set(words)) > len(names)
