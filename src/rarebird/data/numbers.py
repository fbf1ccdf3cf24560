"""Numbers as people type them."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rarebird.arrays import Flags, Floats
from rarebird.data.cells import Cells, as_text, blank_out, distinct, is_number, is_text
from rarebird.data.readings import Readings

BOUND = r"^(?:[<>]=?|[≤≥~])\s*"
_CURRENCY = (
    r"(?:US|[RACS])?[$€£¥₹₩₽₺₪₫฿₦₱]|USD|EUR|GBP|CHF|JPY|INR|IDR|CAD|AUD|Rp\.?|Rs\.?|kr\.?|zł"
)

_COULD_BE_THOUSANDS = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
_HUGE = 1e150  # Beyond this, squares overflow; such values are error codes.
_FLAGS = {"checked": "1", "unchecked": "0"}  # REDCap's words for a checkbox


def read_numbers(cells: Cells, *, comma: bool = False, percent: float = 1.0) -> Readings:
    """Read a column with a decimal point and with a decimal comma.

    `comma` says that a comma is expected, and `percent` is what "1%" is worth.
    """
    if is_number(cells):
        values = _finite(cells.cast(pa.float64(), safe=False))
        return Readings("number", (values, values))
    if is_text(cells) and not comma and (plain := _plain(cells)):
        return plain
    codes, text = distinct(as_text(cells))
    bare = _bare(text)
    scale = np.where(pc.match_substring(text, "%").to_numpy(zero_copy_only=False), percent, 1.0)
    readings = _read(bare, ".", ",") * scale, _read(bare, ",", ".") * scale
    # Dollars and pounds are not counted in thousandths.
    readings[1][np.asarray(pc.match_substring_regex(text, r"^[-(]?[$£]\s?-?\d+,\d{3}\)?$"))] = (
        np.nan
    )
    return Readings("number", readings, text, codes)


def _finite(numbers: Cells) -> Floats:
    values = numbers.to_numpy(zero_copy_only=False)

    if len(values) and -_HUGE < np.fmin.reduce(values) <= np.fmax.reduce(values) < _HUGE:
        return values
    return np.where(np.abs(values) < _HUGE, values, np.nan)


def _plain(cells: Cells) -> Readings | None:
    """The short cut for a column that a program wrote: one cast, and no patterns."""
    top = cells[:200].drop_null()
    try:
        top.cast(pa.float64())
        values = _finite(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    if np.isnan(values).sum() > cells.null_count:  # "nan" or "inf", which are reported
        return None
    with_point = top.filter(pc.match_substring(top, "."))
    proven = len(with_point) - (_count(with_point, _COULD_BE_THOUSANDS))
    if not proven and pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    return Readings("number", (values, values), proven=proven)


def plainly_numbers(rows: Sequence[Sequence[str]], blanks: Iterable[str], *, whole: bool) -> Flags:
    """Which columns hold numbers that are no codes and show their decimal point, or are `whole`."""
    cells = pa.array([cell for row in rows for cell in row], pa.large_string())

    def like(pattern: str) -> Flags:
        return np.asarray(pc.match_substring_regex(cells, pattern)).reshape(len(rows), -1)

    blank = np.asarray(pc.is_in(cells, pa.array(["", *blanks], cells.type))).reshape(len(rows), -1)
    plain = like(r"^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$") & ~like(r"^0\d|^\d{12,}$")
    point = plain & like(r"\.")
    proven = (point & ~like(_COULD_BE_THOUSANDS)).any(axis=0)
    return (plain | blank).all(axis=0) & (proven | (whole & plain.any(axis=0) & ~point.any(axis=0)))


def _count(text: Cells, pattern: str) -> int:
    return pc.sum(pc.match_substring_regex(text, pattern)).as_py() or 0


def _bare(text: Cells) -> Cells:
    """Sign, digits and marks, without units, bounds or accountants' brackets."""
    dressed = pc.match_substring_regex(text, r"[^0-9.,\-]|.-")
    if not pc.any(dressed).as_py():
        return text
    whole, text = text, text.filter(dressed)
    # Full-width digits and no-break spaces become plain ones; "10³" must not become 103.
    text = pc.utf8_normalize(pc.replace_substring_regex(text, r"\p{No}", "?"), "NFKC")
    for pattern, replacement in (
        *((rf"(?i)^{word}$", digit) for word, digit in _FLAGS.items()),
        (BOUND, ""),
        (r"[−–]", "-"),
        (rf"\s*%$|^%\s*|\s*(?:{_CURRENCY})\s*", ""),
        (r"^\((.*)\)$", r"-\1"),
        (r"^([\d.,]+[.,]\d+)-$", r"-\1"),
        (r"\s[HL*]$", ""),  # a laboratory's flag
        (r"^\+|^(-)\s+", r"\1"),
        (r"\s|[’']", " "),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    return pc.replace_with_mask(whole, dressed, text)


def _read(bare: Cells, mark: str, group: str) -> Floats:
    whole = (
        rf"(?:\d+|[1-9]\d{{0,2}}(?:[ {group}]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}})"
    )
    pattern = rf"^-?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d{{1,3}})?$"
    valid = blank_out(bare, pc.invert(pc.match_substring_regex(bare, pattern)))
    for old, new in ((group, ""), (" ", ""), (mark, ".")):
        valid = pc.replace_substring(valid, old, new)
    return _finite(valid.cast(pa.float64()))


def looks_like_codes(cells: Cells) -> bool:
    """Whether digits are a name rather than an amount: "007", or too many to hold exactly."""
    top = as_text(cells[:: max(1, len(cells) // 1000)] if len(cells) > 2000 else cells)
    filled = len(top) - top.null_count
    padded = _count(top, r"^0\d+(?:\.\d+)?$|^\d{16,}$")
    return padded > max(1, filled // 100)
