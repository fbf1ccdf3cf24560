"""Recognising wide columns as measures in periods."""

import re
from collections.abc import Collection, Iterable

import pandas as pd

from rarebird.arrays import Rows
from rarebird.data.names import words
from rarebird.data.options import Names, as_list
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, listing
from rarebird.forms import Sequences

_PERIOD = (
    "semestre|semester|sem|smt|smstr|trimester|term|quarter|period|periode|week|wk|month|year|yr"
    "|day|visit|wave|timepoint|time|round|session|tahun|bulan|minggu|kelas|cawu"
)
#: Things that are measured again and again, so that a bare number after one is a period.
_REPEATED = "gpa|grade|grades|mark|marks|nilai|ipk|ip|rapor|weight|bmi|bp|sbp|dbp|hba1c"
#: Each has a period `at`, and what is left is the measure. The first that fits counts.
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"\b(?P<at>\d+)(?:st|nd|rd|th)? (?:{_PERIOD})\b(?! \d)",
        rf"(?:\b|(?<=[a-z]{{3}})(?=sem))(?:{_PERIOD}) ?(?P<at>\d+)\b",
        r"^(?:grade|class) ?(?P<at>\d{1,2})(?= [a-z])",
        r"(?<=. )(?<!vitamin )(?<!vit )(?<!area )(?<!volume )[stwyvmdp](?P<at>\d{1,2})\b",
        r"^[st](?P<at>\d{1,2})(?= [a-z])",
        r"(?<=[a-z] )(?P<at>(?:19|20)\d\d)$",
        r"(?<=^[gt])(?P<at>\d{1,2})$",
    )
]
_YEAR_AND_TERM = re.compile(
    r"\b(?:year|yr|y|kelas|grade|class) ?(\d+) ?(?:semester|sem|smt|term|s|t) ?([1-4])\b"
)
_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"]
_ANY_NUMBER = re.compile(r"(?P<at>\d+)(?!.*\d)")
_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4", "fifth": "5", "sixth": "6"}


def _read(name: str, *, forced: bool) -> tuple[str, float] | None:
    """
    >>> [_read(name, forced=False) for name in ("nilai_fisika_s3", "Sem 2 Math", "G1", "Q1")]
    [('nilai fisika', 3.0), ('math', 2.0), ('g', 1.0), None]
    """
    text = " ".join(_ORDINALS.get(word, word) for word in words(name))
    text = re.sub(
        rf"\b({_PERIOD}) ({'|'.join(_ROMAN)})\b", lambda m: f"{m[1]} {_ROMAN.index(m[2]) + 1}", text
    )
    if both := _YEAR_AND_TERM.search(text):
        measure = " ".join(f"{text[: both.start()]} {text[both.end() :]}".split())
        return measure or "grade", int(both[1]) + (int(both[2]) - 1) / 4
    loose = forced or re.search(rf"\b(?:{_REPEATED})(?: [a-z]+)* ?\d\d?$", text)
    for pattern in [*_PATTERNS, *[_ANY_NUMBER] * bool(loose)]:
        if found := pattern.search(text):
            measure = " ".join(f"{text[: found.start()]} {text[found.end() :]}".split())
            return measure or found[0].strip("0123456789 "), float(found["at"])
    return None


def recognise(names: Iterable[str], forced: Collection[str] = ()) -> dict[str, dict[float, str]]:
    found: dict[str, dict[float, str]] = {}
    clashes = set()
    for name in names:
        read = _read(name, forced=name in forced)
        if read and found.setdefault(read[0], {}).setdefault(read[1], name) != name:
            clashes.add(read[0])
    # T3 and T4 are hormones, where T1 and T2 are times.
    return {
        measure: own
        for measure, own in found.items()
        if measure not in clashes and (len(measure) > 1 or min(own) <= 1 or own[min(own)] in forced)
    }


def sequences_in(X: Rows, given: Sequences | None) -> Sequences:
    """For a method: those that a recipe gives it, or else those that the frame's names show."""
    numbers = list(X.select_dtypes("number").columns) if isinstance(X, pd.DataFrame) else []
    return Sequences.of(recognise(numbers)) if given is None else given.among(numbers)


def stated_sequences(table: Table, given: Names) -> dict[str, dict[float, str]] | None:
    """From --sequence NAME=A,B,C. None stands for --sequence none."""
    found = {}
    for text in as_list(given):
        if text.strip().lower() == "none":
            return None
        measure, _, columns = text.partition("=") if "=" in text else ("", "", text)
        names = table.require_all(columns, "--sequence")
        if len(names) < 2:
            raise RarebirdError(
                f"--sequence needs columns in order, as in gpa=fall,spring, not {text!r}."
            )
        found[measure.strip() or names[0]] = dict(enumerate(names, start=1))
    return {
        measure: {float(at): name for at, name in own.items()} for measure, own in found.items()
    }


def describe(sequences: Sequences) -> str:
    parts = [
        f"{measure!r} ({own[0]!r} to {own[-1]!r})"
        for measure, columns in zip(sequences.measures[:4], sequences.columns, strict=False)
        for own in [[name for name in columns if name]]
    ]
    more = f" and {listing(sequences.measures[4:], 20)}" * (len(sequences.measures) > 4)
    return (
        f"Read as sequences over {len(sequences.periods)} periods: {', '.join(parts)}{more}. "
        "To change that, use --sequence NAME=A,B,C or --sequence none."
    )
