"""Cells as text: trimming them, and finding the missing values."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rarebird.arrays import Ints
from rarebird.spelling import PLAIN_NUMBER, key, number_key

#: An Arrow array holding one column.
Cells = Any

MISSING_WORDS = frozenset(
    {"na", "n/a", "n.a.", "n.a", "nan", "nat", "null", "<null>", "(null)", "<na>", "\\n", "missing"}
    | {"?", ".", "..", "-", "--", "---", "–", "—", "(blank)"}
    | {"#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
)
#: Real categories ("pain: none"), but no value in a column of numbers or dates.
NO_NUMBER_WORDS = frozenset(
    {"none", "nil", "unknown", "unk", "nd", "n/d", "n.d.", "not available", "not applicable"}
    | {"refused", "don't know", "no answer", "not recorded"}
)


def is_text(cells: Cells) -> bool:
    return pa.types.is_large_string(cells.type)


def is_number(cells: Cells) -> bool:
    return pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)


def as_text(cells: Cells) -> Cells:
    """Any column as trimmed text, with null for an empty cell."""
    if pa.types.is_timestamp(cells.type):
        cells = pc.replace_substring_regex(cells.cast(pa.large_string()), r" 00:00:00(\.0*)?$", "")
    elif pa.types.is_floating(cells.type):
        # Arrow would write a long whole number, such as an id, with an exponent.
        with suppress(pa.ArrowInvalid):
            cells = cells.cast(pa.int64())
    text = pc.utf8_trim_whitespace(cells.cast(pa.large_string()))
    return blank_out(text, pc.equal(text, ""))


def blank_out(cells: Cells, where: Cells) -> Cells:
    return pc.if_else(where, pa.scalar(None, cells.type), cells) if pc.any(where).as_py() else cells


def is_word(text: Cells, words: Iterable[str]) -> Cells:
    return pc.is_in(pc.utf8_lower(text), pa.array(sorted(words), text.type))


def distinct(cells: Cells) -> tuple[Ints, Cells]:
    """Each row's position among the distinct values (-1 for null), and those values."""
    coded = pc.dictionary_encode(cells)
    if isinstance(coded, pa.ChunkedArray):
        coded = coded.combine_chunks()
    return coded.indices.fill_null(-1).to_numpy(), coded.dictionary


def counts(codes: Ints, size: int) -> Ints:
    """How many rows have each code, blanks apart."""
    return np.bincount(codes + 1, minlength=size + 1)[1:]


def without_codes(cells: Cells, codes: Iterable[str], labels: Mapping[str, str]) -> Cells:
    """Blank the user's own missing codes, given as they are or by their value `labels`.

    999 also stands for 999.0.
    """
    codes = {key(code) for code in codes}
    codes |= {code for code, label in labels.items() if key(label) in codes}
    words = {number_key(key(code)) for code in codes}
    if not words or pa.types.is_timestamp(cells.type):
        return cells
    numbers = [word for word in words if PLAIN_NUMBER.fullmatch(word)]
    if is_number(cells):
        values = pa.array([float(number) for number in numbers], pa.float64())
        return blank_out(cells, pc.is_in(cells.cast(pa.float64(), safe=False), values))
    spellings = {n + mark + "0" * z for n in numbers for mark in ".," for z in range(1, 7)}
    spellings |= {n.replace(".", ",") for n in numbers} | {key(code) for code in codes}
    text = cells.cast(pa.large_string())
    text = blank_out(text, is_word(pc.utf8_trim_whitespace(text), words | spellings))
    return text if is_text(cells) else pc.dictionary_encode(text)
