"""A first look at a table, for choosing what to fit."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from rarebird.data.options import as_list
from rarebird.findings import Finding
from rarebird.report import by_urgency
from rarebird.workflows._read import read

_EXAMPLES = 3


@dataclass(frozen=True)
class Seen:
    name: str
    kind: str
    distinct: int
    blank: int
    #: A range, or its commonest values.
    examples: list[str]
    #: Whether `fit` would learn from it.
    used: bool


@dataclass(frozen=True)
class Overview:
    rows: int
    columns: list[Seen]
    targets: list[str]
    #: Each class of a lone target and its rows, largest first.
    classes: list[tuple[str, int]]
    findings: list[Finding]


def overview(data: Any, **options: Any) -> Overview:
    """`options` are those of `read`."""
    frame = read(data, **options)
    kinds = frame.attrs["kinds"]
    used = set(frame.attrs["features"])
    targets = as_list(frame.attrs["target"])
    findings, frame.attrs = frame.attrs["findings"], {}  # which every column would copy
    sizes = frame[targets[0]].value_counts().items() if len(targets) == 1 else ()
    return Overview(
        len(frame),
        [_seen(name, kinds[name], frame[name], name in used) for name in frame if name in kinds],
        targets,
        [(str(label), int(rows)) for label, rows in sizes],
        by_urgency(findings),
    )


def _seen(name: str, kind: str, values: pd.Series, used: bool) -> Seen:
    there = values[values != ""] if kind == "text" else values.dropna()
    if kind == "image" or not len(there):
        examples = []
    elif kind in ("number", "date"):
        style = ".6g" if kind == "number" else "%Y-%m-%d"
        examples = [f"{there.min():{style}} to {there.max():{style}}"]
    else:
        examples = [str(own)[:40] for own in there.value_counts().index[:_EXAMPLES]]
    return Seen(name, kind, int(there.nunique()), len(values) - len(there), examples, used)
