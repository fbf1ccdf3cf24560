"""Categories, labels and groups: which spellings are one value."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rarebird.arrays import Ints
from rarebird.data.cells import Cells, counts, distinct
from rarebird.errors import count
from rarebird.findings import Finding
from rarebird.spelling import key, number_key


@dataclass(eq=False)
class Levels:
    """Sorted names, and each row's position among them (-1 for a blank)."""

    names: list[str]
    codes: Ints
    #: Each spelling that was replaced, with the one that replaced it.
    merged: dict[str, str]

    def categorical(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.codes, self.names, validate=False)

    def findings(self, column: str) -> list[Finding]:
        if not self.merged:
            return []
        pairs = list(self.merged.items())[:3]
        examples = ": " + ", ".join(f"{old[:30]!r} as {new[:30]!r}" for old, new in pairs)
        message = (
            f"In {column!r}, {count(len(self.merged), 'spelling')} differed from another only by "
            f"case or spaces, and counted as that one{examples}."
        )
        return [Finding("merged-spellings", column, message, (examples,))]


def case_matters(names: Sequence[str]) -> bool:
    """Genotypes (AA, Aa, aa) are the one common coding that differs by case alone."""
    if len(names) > 50 or any(len(name) > 2 for name in names):
        return False
    doubled = Counter(name.lower() for name in names if name.lower() == name.lower()[0] * 2)
    return max(doubled.values(), default=0) > 2


def spelling(exact: bool) -> Callable[[str], str]:
    return str if exact else key


def find_levels(text: Cells, *, known: Sequence[str] = (), exact: bool = False) -> Levels:
    """Merge spellings into a `known` name if there is one, else into the commonest of them."""
    codes, values = distinct(text)
    typed = values.to_pylist()
    same = spelling(exact)
    chosen = {same(name): name for name in known}
    # A spreadsheet or pandas may since have turned the code 01 into 1, or 1 into 1.0.
    by_number = {number_key(name): name for name in reversed(known)}
    rows = counts(codes, len(typed)).tolist()
    names = typed.copy()
    for i in sorted(range(len(typed)), key=lambda i: (-rows[i], typed[i])):
        form = same(typed[i])
        if form not in chosen:
            chosen[form] = by_number.get(number_key(typed[i]), typed[i]) if known else typed[i]
        names[i] = chosen[form]
    ordered = sorted(set(names))
    position = {name: i for i, name in enumerate(ordered)}
    recode = np.array([*(position[name] for name in names), -1])
    merged = {old: new for old, new in zip(typed, names, strict=True) if old != new}
    return Levels(ordered, recode[codes], merged)
