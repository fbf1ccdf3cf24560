"""Sensitive columns: which group each row is in."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints
from rarebird.data.columns import Column, apply_columns, learn_columns
from rarebird.data.options import Names, ReadOptions, as_list
from rarebird.data.table import Table
from rarebird.errors import RarebirdError
from rarebird.findings import Finding
from rarebird.forms import Record, require
from rarebird.spelling import hash_values

BLANK, RARE = "(blank)", "(rare)"
_LEAST_NAMED = 3  # A group of fewer people is not named, since that would point to them.
_CODES = 8  # A column of numbers with no more values than this names its groups.
_MOST_GROUPS = 200


class Attribute(Record, stored_as="attribute"):
    """A sensitive column. One of numbers is banded, with each band starting at one of `edges`."""

    column: Column
    edges: tuple[float, ...] = ()

    def check(self) -> None:
        require(bool(self.edges) == (self.column.kind == "number"), "numbers lack their bands")

    def groups(self, table: Table, source: str, options: ReadOptions) -> pd.Categorical:
        values = apply_columns(table, [self.column], [source], options).values[self.column.name]
        if self.edges:
            ends = [f"{edge:.10g}" for edge in self.edges]
            inner = (f"{low} to under {high}" for low, high in pairwise(ends))
            codes = np.where(np.isnan(values), -1, np.searchsorted(self.edges, values, "right"))
            values = pd.Categorical.from_codes(
                codes, [f"under {ends[0]}", *inner, f"{ends[-1]} and over"]
            )
        elif self.column.hidden is not None:
            rare = values.categories[np.isin(hash_values(values.categories), self.column.hidden)]
            if len(rare := rare.difference(self.column.levels)):
                values = pd.Categorical(np.where(values.isin(rare), RARE, values.astype(object)))
        values = values if BLANK in values.categories else values.add_categories(BLANK)
        return values.fillna(BLANK).remove_unused_categories()


def named_sensitive(table: Table, given: Names) -> dict[str, tuple[float, ...]]:
    """The columns of --sensitive, each with any edges written after it, as in age:25:45."""
    found: dict[str, tuple[float, ...]] = {}
    for text in as_list(given):
        for part in [text] if table.find(text) else filter(str.strip, text.split(",")):
            name, *edges = [part] if table.find(part) else part.split(":")
            numbers = pd.to_numeric(pd.Series(edges, dtype=object), errors="coerce").to_numpy(float)
            if not np.isfinite(numbers).all():
                raise RarebirdError(f"--sensitive takes bands as in age:25:45, not {part!r}.")
            found[table.require(name.strip(), "--sensitive")] = tuple(np.unique(numbers).tolist())
    return found


def learn_attributes(
    table: Table, given: Names, options: ReadOptions, kinds: Mapping[str, str]
) -> tuple[Attribute, ...]:
    found = []
    for name, edges in named_sensitive(table, given).items():
        parsed = learn_columns(table, [name], options, {name: "number"} if edges else kinds)
        if parsed.columns[name].kind == "number" and not edges:
            edges = _quartiles(parsed.values[name])
        if not edges:
            parsed = learn_columns(table, [name], options, {name: "category"})
            levels = tuple(parsed.values[name].categories)
            if len(levels) > _MOST_GROUPS:
                raise RarebirdError(
                    f"--sensitive: {name!r} has {len(levels):,} different values, and the limit is "
                    f"{_MOST_GROUPS} groups. Merge them into fewer."
                )
            sizes = parsed.values[name].value_counts()
            named = tuple(level for level in levels if sizes[level] >= _LEAST_NAMED)
            hidden = hash_values(level for level in levels if level not in named)
            parsed.columns[name] = replace(parsed.columns[name], levels=named, hidden=hidden)
        found.append(Attribute(parsed.columns[name], edges))
    return tuple(found)


def banding(attributes: Sequence[Attribute]) -> list[Finding]:
    return [
        Finding(
            "banded",
            name := own.column.name,
            f"{name!r} was banded at {', '.join(f'{edge:.10g}' for edge in own.edges)}. Choose "
            f"edges as in {name + ':25:45'!r}, or for codes add --kind {name + '=category'!r}.",
        )
        for own in attributes
        if own.edges
    ]


def _quartiles(values: Floats) -> tuple[float, ...]:
    values = values[np.isfinite(values)]
    if len(seen := np.unique(values)) <= _CODES:
        return ()
    cuts = np.maximum(np.quantile(values, [0.25, 0.5, 0.75], method="higher"), seen[1])
    digits = 2 - int(np.floor(np.log10(cuts[-1] - seen[0])))
    return tuple(np.unique(cuts.round(digits)).tolist())


def read_groups(
    table: Table, attributes: Sequence[Attribute], options: ReadOptions, sources: Sequence[str] = ()
) -> pd.DataFrame | None:
    """A column of group names for each attribute, or None if there is none."""
    pairs = zip(attributes, sources or [own.column.name for own in attributes], strict=True)
    groups = {own.column.name: own.groups(table, source, options) for own, source in pairs}
    return pd.DataFrame(groups) if groups else None


def crossed(groups: pd.DataFrame) -> tuple[Ints, list[tuple[str, ...]]]:
    """Each row's place among the combinations of groups that occur, and those combinations."""
    codes = np.zeros(len(groups), np.int64)
    for _, own in groups.items():
        combined = codes * len(own.cat.categories) + own.cat.codes.to_numpy()
        _, first, codes = np.unique(combined, return_index=True, return_inverse=True)
    return codes, list(groups.iloc[first].itertuples(index=False, name=None))
