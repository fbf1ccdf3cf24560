"""Dates as people type them, read as seconds since 1970 (UTC where a zone is given)."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rarebird.arrays import Floats
from rarebird.data.cells import Cells, as_text, blank_out, distinct
from rarebird.data.readings import Readings

_MONTHS = (
    *("jan", "feb|f[eé]v", "mar|m[aä]r|mrz", "apr|avr|abr", "may|mai|mei", "jun|juin"),
    *("jul|juil", "aug|ao[uû]|ag[ou]", "sep|set", "oct|okt|out", "nov", "dec|d[eé][czs]|dic"),
)
_MONTH = rf"(?:{'|'.join(_MONTHS)})\pL*\.?"
_TIME = (
    r"(?:(?:t|:|,? | at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)? ?(?:(?P<east>[-+]\d\d):?(?P<east_minutes>\d\d)?)?)?$"
)
_Y, _D, _M = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)", r"(?P<month>\d\d?)"
_Y4, _NAME = r"(?P<year>\d{4})", rf"(?P<name>{_MONTH})"
#: Each layout, and whether its day and month might be the other way round.
_LAYOUTS = (
    (rf"{_Y4}[-/.]{_M}[-/.]{_D}", False),
    (rf"{_D}\. ?{_M}\. ?{_Y4}", False),
    (rf"{_D}\.(?P<month>\d\d)\.{_Y}", False),
    (rf"{_D}[-/]{_M}[-/]{_Y}", True),
    (rf"{_D}\.?[-/ ]?{_NAME},?[-/ ]?{_Y}", False),
    (rf"{_NAME}[-/ ]{_D},?[-/ ]{_Y}", False),
    (rf"{_Y4}[-/ ]{_NAME}[-/ ]{_D}", False),
    (r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)", False),
    (rf"{_NAME}[- ]{_Y4}", False),
)
_COMPACT = (r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)", False)
#: A two-digit year up to this is in the 2000s. Fixed, so that a saved model never changes its mind.
_PIVOT = 40
_SPREADSHEET_1970 = 25_569


def read_dates(cells: Cells) -> Readings:
    """Read a column with the day first and with the month first."""
    if pa.types.is_timestamp(cells.type):
        seconds = cells.cast(pa.int64()).cast(pa.float64()).to_numpy(zero_copy_only=False)
        return Readings("date", (seconds, seconds))
    codes, text = distinct(as_text(cells))
    try:
        seconds = text.cast(pa.timestamp("s")).cast(pa.int64()).to_numpy().astype(float)
    except pa.ArrowInvalid:
        return Readings("date", _by_layout(text), text, codes)
    return Readings("date", (seconds, seconds), text, codes)


def _by_layout(text: Cells) -> tuple[Floats, Floats]:
    text = pc.replace_substring_regex(pc.utf8_lower(text), r"[\s\x{a0}\x{202f}]+", " ")
    text = pc.replace_substring_regex(text, r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "")
    text = pc.replace_substring_regex(text, r"(\d)(?:st|nd|rd|th)\b", r"\1")
    # A spreadsheet that lost a column's format shows the days since its epoch.
    serial = blank_out(text, pc.invert(pc.match_substring_regex(text, r"^\d{5}(?:\.\d+)?$")))
    days = serial.cast(pa.float64()).to_numpy(zero_copy_only=False) - _SPREADSHEET_1970
    day_first, month_first = np.round([days * 86_400, days * 86_400])
    left = np.arange(len(text))
    for layout, swappable in (*_LAYOUTS, _COMPACT):
        found = pc.extract_regex(text.take(left), f"^{layout}{_TIME}")
        matched = found.is_valid().to_numpy(zero_copy_only=False)
        if matched.any():
            parts = _parts(found.drop_null())
            day_first[left[matched]] = month_first[left[matched]] = _seconds(parts)
            if swappable:
                swapped = parts | {"day": parts["month"], "month": parts["day"]}
                month_first[left[matched]] = _seconds(swapped)
            left = left[~matched]
    return day_first, month_first


def _parts(found: Cells) -> dict[str, Floats]:
    text = {field.name: found.field(field.name) for field in found.type}

    def matches(name: str, pattern: str) -> Floats:
        return pc.match_substring_regex(text[name], pattern).to_numpy(zero_copy_only=False)

    parts: dict[str, Floats] = {"day": np.ones(len(found))}
    for name in text.keys() - {"name", "half"}:
        digits = pc.if_else(pc.equal(text[name], ""), "0", text[name])
        parts[name] = digits.cast(pa.float64()).to_numpy()
    if "name" in text:
        named = [matches("name", f"^(?:{month})") for month in _MONTHS]
        parts["month"] = np.argmax(named, axis=0) + 1.0
    year, hour = parts["year"], parts["hour"]
    parts["year"] = np.where(year > 99, year, year + np.where(year <= _PIVOT, 2000, 1900))
    parts["hour"] = np.where(matches("half", "m"), hour % 12 + 12 * matches("half", "p"), hour)
    return parts


def _seconds(parts: dict[str, Floats]) -> Floats:
    months = ((parts["year"] - 1970) * 12 + parts["month"] - 1).astype(int).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (parts["day"] - 1).astype(int).astype("timedelta64[D]")
    real = (days.astype("datetime64[M]") == months) & (parts["month"] >= 1) & (parts["month"] <= 12)
    real &= (parts["hour"] <= 24) & (parts["minute"] < 60) & (parts["second"] <= 60)
    zone = parts["east"] * 60 + np.copysign(parts["east_minutes"], parts["east"])
    minutes = (days.astype(int) * 24 + parts["hour"]) * 60 + parts["minute"] - zone
    return np.where(real, minutes * 60 + parts["second"], np.nan)


def as_datetimes(seconds: Floats) -> pd.Series:
    stamps = np.nan_to_num(seconds).astype(np.int64).astype("datetime64[s]")
    return pd.Series(np.where(np.isnan(seconds), np.datetime64("NaT", "s"), stamps))
