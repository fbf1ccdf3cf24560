"""Which new rows a model has already seen, exactly, nearly or through their subject."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rarebird.arrays import Array, Flags
from rarebird.assess.metrics import Scored
from rarebird.data.checks import (
    fingerprints,
    group_prints,
)
from rarebird.data.dataset import Dataset
from rarebird.data.images import nearly_among
from rarebird.data.recognition import CopyIndex, HashIndex, beyond_chance, copy_indexes
from rarebird.data.schema import Schema
from rarebird.data.table import Table
from rarebird.errors import count
from rarebird.findings import Finding
from rarebird.forms import Backbone
from rarebird.photos import photo_columns
from rarebird.study.photo_copies import PhotoIndex, photo_indexes

if TYPE_CHECKING:
    from rarebird.workflows._scoring import NewRows


def training_prints(table: Table, data: Dataset, schema: Schema) -> tuple[Array, Array]:
    """The hashes by which the training rows, and their groups, can be known again."""
    prints = np.unique(fingerprints(data.features, data.columns))
    known = group_prints(table.columns[schema.groups])[data.rows] if schema.groups else prints[:0]
    return prints, np.unique(known[known > 0])


def training_indexes(data: Dataset, network: Backbone | None) -> tuple[HashIndex | PhotoIndex, ...]:
    """What recognises near copies of the training rows, and further rows of their subjects."""
    return (*copy_indexes(data), *photo_indexes(data, network))


def copies_of_training(
    table: Table, data: Dataset, schema: Schema, new: NewRows, network: Backbone | None
) -> list[Finding]:
    known = *training_prints(table, data, schema), training_indexes(data, network)
    return seen_in_training(find_matches(schema, *known, new, data), None)


class Match(NamedTuple):
    """New rows that are related to training rows in one way."""

    column: str | None
    how: str
    rows: Flags
    #: False for a search that can miss some.
    complete: bool = True


def find_matches(
    schema: Schema,
    rows: Array,
    groups: Array,
    indexes: Sequence[CopyIndex],
    new: NewRows,
    training: Dataset | None,
) -> list[Match]:
    data = new.labelled
    exact = np.isin(fingerprints(data.features, data.columns), rows)
    matches = [Match(None, "match a training row in every column used", exact)]
    if name := schema.groups and new.table.find(schema.groups):
        shared = np.isin(group_prints(new.table.columns[name])[data.rows], groups)
        matches.append(Match(name, f"share their {name!r} with a training row", shared))
    explained = np.any([match.rows for match in matches], axis=0)
    for index in indexes:
        found = index.matches(data.features, data.columns)
        if beyond_chance(found[~explained], index.chance):
            column = index.columns[0] if len(index.columns) == 1 else None
            matches.append(Match(column, f"{index.relation} a training row", found, False))
            explained |= found
    for name in photo_columns(data.features):
        if training is not None and name in training.columns:
            found = nearly_among(data.features[name], training.features[name])
            if (found & ~explained).any():
                matches.append(Match(name, "show the same photo as a training row", found))
    return [match for match in matches if match.rows.any()]


def seen_in_training(matches: list[Match], scored: Scored | None) -> list[Finding]:
    findings = []
    for column, how, seen, complete in matches:
        advice = "evaluate on new ones"
        if scored and not seen.all():
            rest = scored.take(np.flatnonzero(~seen)).points()["balanced_accuracy"]
            advice = f"on the other rows, balanced accuracy is {rest:.1%}"
            advice += "" if complete else ", and some of those may be related too"
        message = (
            f"{int(seen.sum()):,} of these {count(len(seen), 'row')} {how}. If they are the same "
            f"cases, the figures are too good: {advice}."
        )
        findings.append(Finding("seen-in-training", column, message))
    return findings
