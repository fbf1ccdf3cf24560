"""Labelling names, such as those of degrees, by the keywords in them."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from rarebird.data.cells import as_text
from rarebird.data.options import ReadOptions
from rarebird.data.readers import read_table
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, listing
from rarebird.files import StrPath

#: A keyword with this label only stops the shorter keywords inside it from counting.
IGNORE = "ignore"
#: For each packaged definition, what the health professions count as.
PACKAGED = {"stem": "non-STEM", "stem-health": "STEM"}


def plain(text: str) -> str:
    """
    >>> plain("  Génie   Civil & Co. (B.Sc)")
    'genie civil and co b sc'
    """
    letters = unicodedata.normalize("NFKD", text.replace("&", " and ")).casefold()
    return " ".join(re.sub(r"[^\w*]|_", " ", re.sub("[\u0300-\u036f]", "", letters)).split())


class Keywords:
    """Whole words or phrases. One that ends with `*` is the beginning of a word."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._patterns = [
            (re.compile(r"\b" + re.escape(plain(word)).replace(r"\*", r"\w*") + r"\b"), label)
            for word, label in pairs
            if plain(word).strip("* ")
        ]
        self.labels = list(dict.fromkeys(label for _, label in self._patterns if label != IGNORE))

    @classmethod
    def read(cls, source: StrPath) -> Keywords:
        if str(source) not in PACKAGED:
            table = read_table(source, ReadOptions())
            cells = [as_text(own).to_pylist() for own in pair_of(table, "keyword", source)]
            found = cls((word, label) for word, label in zip(*cells, strict=True) if word and label)
            if len(found.labels) < 2:
                raise RarebirdError(f"{source} needs keywords for two or more labels.")
            return found
        pairs = []
        for path in sorted(Path(__file__).parent.glob("*.txt")):
            for label, words in re.findall(r"^\[(.+)\]([^[]*)", path.read_text("utf-8"), re.M):
                own = PACKAGED[str(source)] if label == "health" else label
                pairs += [(word, own) for word in words.split(",")]
        return cls(pairs)

    def found_in(self, name: str) -> dict[str, list[str]]:
        """The words that speak for each label. A keyword inside a longer one does not count."""
        text = plain(name.replace("*", " "))
        hits = [
            (*m.span(), label) for pattern, label in self._patterns for m in pattern.finditer(text)
        ]
        found: dict[str, list[str]] = {}
        for start, end, label in hits:
            if label != IGNORE and not any(
                a <= start and end <= b and b - a > end - start for a, b, _ in hits
            ):
                found.setdefault(label, []).append(text[start:end])
        return found


def pair_of(table: Table, first: str, source: StrPath) -> tuple[object, object]:
    """The cells of the columns `first` and `label`."""
    names = table.find(first), table.find("label")
    if not names[0] or not names[1]:
        raise RarebirdError(
            f"{source} needs the columns {first!r} and 'label', not {listing(table.columns)}."
        )
    return table.columns[names[0]], table.columns[names[1]]
