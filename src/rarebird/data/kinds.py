"""Deciding whether a column holds numbers, dates, categories or text."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rarebird.data.cells import (
    MISSING_WORDS,
    NO_NUMBER_WORDS,
    Cells,
    as_text,
    blank_out,
    is_number,
    is_text,
    is_word,
)
from rarebird.data.dates import read_dates
from rarebird.data.numbers import BOUND, looks_like_codes, read_numbers
from rarebird.data.readings import Readings

KINDS = ("number", "category", "date", "text", "image")
_SAMPLE = 2_000


def is_checkbox(name: str) -> bool:
    """REDCap writes each option of a checkbox question as `question___option`."""
    return re.search(r"\w___\w+$", name) is not None


def infer_kind(name: str, cells: Cells, labels: dict[str, str]) -> tuple[str, Readings | None]:
    """A column's kind, with its readings where deciding took working them out."""
    if pa.types.is_timestamp(cells.type):
        return "date", None
    if is_checkbox(name) and _mostly(readings := read_numbers(cells), flags=True):
        return "number", readings
    if labels and _labelled(cells, labels):
        return "category", None
    if is_number(cells):
        long = pa.types.is_integer(cells.type) and (pc.max(cells).as_py() or 0) >= 10**15
        return "category" if long else "number", None
    if not is_text(cells):
        return "category", None
    filled = cells.drop_null()
    sample = filled.take(np.arange(0, len(filled), max(1, len(filled) // _SAMPLE)))
    numbers = read_numbers(sample)
    if _mostly(numbers, slack=len(sample) < len(filled)):
        if looks_like_codes(sample):
            return "category", None
        numbers = numbers if len(sample) == len(cells) else read_numbers(cells)
        if _mostly(numbers):
            return "number", numbers
    text = as_text(sample)
    text = blank_out(text, is_word(text, MISSING_WORDS)).drop_null()
    digits = _share(pc.match_substring_regex(text, r"\d.*\d.*\d")) > 0.5
    if digits and _mostly(read_dates(text)) and not _school_years(text):
        return "date", None
    return "text" if _is_prose(text, filled) else "category", None


def _share(flags: Cells) -> float:
    return pc.mean(flags).as_py() or 0.0


def _mostly(readings: Readings, *, slack: bool = False, flags: bool = False) -> bool:
    """Whether the cells that cannot be read are strays rather than categories."""
    if readings.text is None:
        return True

    def rows(flags: Cells) -> int:
        return int(readings.rows[np.asarray(flags)].sum())

    valid = ~(np.isnan(readings.values[0]) & np.isnan(readings.values[1]))
    bound = np.asarray(pc.match_substring_regex(readings.text, BOUND)) & valid
    blank = np.asarray(is_word(readings.text, MISSING_WORDS | NO_NUMBER_WORDS))
    words = np.asarray(is_word(readings.text, ("checked", "unchecked"))) & (not flags)
    exact, stray = rows(valid & ~bound & ~words), rows(~valid & ~blank)
    if not exact:
        return False
    # Many distinct values mark a measurement, however often it was "<5" or "pending".
    if (valid & ~bound).sum() > 10:
        return stray <= (0.3 if slack else 0.2) * (exact + rows(bound) + stray)
    odd = stray + rows(bound)
    return odd <= (0.1 if slack else 0.05) * (exact + odd) or (odd == 1 and exact >= 3)


def _school_years(text: Cells) -> bool:
    """2011-12 is a month only among others that are not a year and the next."""
    found = [re.fullmatch(r"\d\d(\d\d)-(\d\d)", cell) for cell in text.to_pylist()]
    return all(years and (int(years[1]) + 1) % 100 == int(years[2]) for years in found)


def _labelled(cells: Cells, labels: dict[str, str]) -> bool:
    """Whether value labels name the categories, rather than the two ends of a scale or one code."""
    seen = pc.unique(as_text(cells).drop_null())
    return _share(pc.is_in(seen, pa.array(list(labels), seen.type))) > 0.6


def _is_prose(sample: Cells, whole: Cells) -> bool:
    if not len(sample):
        return False
    # Scripts written without spaces have about two characters to a word.
    unspaced = pc.count_substring_regex(sample, r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")
    words = pc.mean(pc.count_substring_regex(sample, r"\s+")).as_py() + 1
    words += pc.mean(unspaced).as_py() / 2
    if words < 3.5:
        return False
    # The name of a school or a degree has several words too, but comes back again and again.
    different = len(pc.unique(whole))
    return different > len(whole) * (0.5 if words < 6 else 0.1) or (words >= 10 and different > 30)
