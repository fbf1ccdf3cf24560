"""From a table and the user's flags to a dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Flags, Ints, Rows, as_numbers
from rarebird.data.cells import as_text, distinct
from rarebird.data.checks import (
    check_columns,
    check_repeats,
    same_value,
)
from rarebird.data.columns import Column, category_text, learn_columns
from rarebird.data.dataset import Dataset
from rarebird.data.images import holds_photos
from rarebird.data.kinds import KINDS, infer_kind
from rarebird.data.levels import find_levels
from rarebird.data.long import Long, learn_long
from rarebird.data.multilabel import read_labels, wanted_labels
from rarebird.data.names import id_likeness
from rarebird.data.numbers import read_numbers
from rarebird.data.options import DataOptions, as_list
from rarebird.data.readers import FOLDER
from rarebird.data.readers._memory import to_cells
from rarebird.data.redcap import record_id
from rarebird.data.sensitive import banding, learn_attributes, named_sensitive, read_groups
from rarebird.data.sequences import recognise, stated_sequences
from rarebird.data.table import WEIGHT_COLUMN, Table
from rarebird.data.target import Labels, column_tested
from rarebird.errors import RarebirdError, count, listing, one_of
from rarebird.findings import Finding
from rarebird.forms import Sequences
from rarebird.photos import photo_columns
from rarebird.spelling import key

_SPARE_COLUMNS = 20


@dataclass(eq=False)
class Roles:
    """What the user's flags say each column is for, in the table's own spelling."""

    features: list[str]
    insisted: frozenset[str]
    ids: list[str]
    groups: str | None
    split_by: str | None


def stated_kinds(table: Table, options: DataOptions) -> dict[str, str]:
    if isinstance(options.kind, Mapping):
        pairs = [(str(name), kind) for name, kind in options.kind.items()]
    else:
        pairs = []
        for text in as_list(options.kind):
            parts = text.split(",") if text.count("=") > 1 else [text]
            if not all("=" in part for part in parts):
                raise RarebirdError(
                    f"--kind is written COLUMN=KIND, as in zip=category, not {text!r}."
                )
            pairs += [(name, kind.strip()) for name, _, kind in (p.rpartition("=") for p in parts)]
    for _, kind in pairs:
        one_of("--kind", kind, (*KINDS, "sequence"))
    return {own: kind for name, kind in pairs for own in table.require_all(name, "--kind")}


def value_kinds(table: Table, options: DataOptions) -> dict[str, str]:
    """The stated kinds as cells are read, for which a sequence's are numbers."""
    stated = stated_kinds(table, options)
    return {name: "number" if kind == "sequence" else kind for name, kind in stated.items()}


def widened(table: Table, options: DataOptions) -> tuple[Table, Long | None]:
    """With --time, the long file as a row for each --id, and how that was done."""
    if options.time is None:
        return table, None
    wanted = wanted_labels(table, options.target)
    targets = [
        table.find(n) or column_tested(table, n) or table.require(n, "--target") for n in wanted
    ]
    static = {*targets, *named_sensitive(table, options.sensitive)}
    static |= {
        n for n, kind in stated_kinds(table, options).items() if kind not in ("number", "sequence")
    }
    static |= {table.find(name) or "" for name in (options.groups, options.split_by) if name}
    ids, time = table.require_all(options.id, "--id"), table.require(options.time, "--time")
    if options.split_by and table.find(options.split_by) == time:
        raise RarebirdError(
            "--split-by cannot be the --time column, since a case's periods stay together. "
            "Give a column with one date for each case, such as its cohort."
        )
    long = learn_long(table, ids, time, options, static)
    return long.widen(table, options, targets), long


def _sequences(table: Table, options: DataOptions, data: Dataset) -> Sequences:
    if (stated := stated_sequences(table, options.sequence)) is None:
        return Sequences()
    kinds = stated_kinds(table, options)
    numbers = [n for n, c in data.columns.items() if c.kind == "number"]
    taken = [name for own in (*stated.values(), *table.measures.values()) for name in own.values()]
    for name in (name for name in taken if name in data.columns and name not in numbers and stated):
        raise RarebirdError(f"--sequence: {name!r} does not hold numbers.")
    free = [name for name in numbers if name not in taken and kinds.get(name) != "number"]
    forced = [name for name, kind in kinds.items() if kind == "sequence"]
    found = {} if table.measures or not table.named else recognise(free, forced)
    return Sequences.of(found | table.measures | stated).among(numbers)


def ungrouped(table: Table, groups: object) -> bool:
    """Whether --groups says "none", and the table has no column of that name."""
    return isinstance(groups, str) and key(groups) == "none" and not table.find(groups)


def groups_column(table: Table, groups: str | None) -> str | None:
    """The column that --groups names, if it names one."""
    return None if groups is None or ungrouped(table, groups) else table.require(groups, "--groups")


def assign_roles(table: Table, options: DataOptions, targets: Sequence[str]) -> Roles:
    use, drop, keep, ids = (
        table.require_all(getattr(options, flag), f"--{flag}")
        for flag in ("use", "drop", "keep", "id")
    )
    if hasattr(options.groups, "__len__") and not isinstance(options.groups, str):
        raise RarebirdError("groups names a column. Pass an array as fit(X, y, groups=...).")
    groups = groups_column(table, options.groups)
    split_by = None if options.split_by is None else table.require(options.split_by, "--split-by")
    insisted = frozenset([*use, *keep])
    sensitive = named_sensitive(table, options.sensitive)
    for target in (name for name in targets if name in (*insisted, *sensitive, groups, split_by)):
        raise RarebirdError(f"{target!r} is the target, so it cannot have another role as well.")
    if both := insisted.intersection(drop):
        raise RarebirdError(f"{listing(sorted(both))} cannot be both dropped and used. Choose one.")
    named = options.photo_id and table.find(options.photo_id)
    aside = {named, *targets, groups, split_by, WEIGHT_COLUMN, *ids, *drop, *sensitive} - insisted
    features = [
        n
        for n in table.columns
        if n not in aside and (n in insisted or n in table.photos or not use)
    ]
    features += [
        n for n in ids if n not in (*features, *drop) and not use and holds_photos(table, n)
    ]
    return Roles(features, insisted, ids, groups, split_by)


def prepare(table: Table, options: DataOptions, y: Any = None, groups: Any = None) -> Dataset:
    """Read the labelled rows and run the checks that do not look at the labels."""
    kinds = value_kinds(table, options)
    every = read_labels(table, options.target, y, options, kinds)
    # Labels passed apart may still be in the frame under their own name.
    inside = y is None or (table.named and (hasattr(y, "name") or len(every) > 1))
    targets = [name for own in every if inside and (name := table.find(own.target.column.name))]
    roles = assign_roles(table, options, targets)
    findings = [*table.findings, *(finding for own in every for finding in own.findings)]
    for target in targets if y is not None else ():
        message = f"Left out {target!r}: y has its name. If y does not come from it, rename y."
        findings.append(Finding("leak-name", target, message))
    grouping = groups is not None or not ungrouped(table, options.groups)
    if groups is None and roles.groups is None and (found := _own_groups(table, options, targets)):
        roles.features = [n for n in roles.features if n != found.column or n in roles.insisted]
        if grouping:
            roles.groups = found.column
            findings.append(found)
    if table.of_photos:
        roles.features = [n for n in roles.features if n != FOLDER]
    parsed, labels = learn_columns(table, roles.features, options, kinds), every[0]
    data = Dataset(
        parsed.frame(roles.features) if table.matrix is None else table.matrix,
        parsed.columns,
        labels.y,
        labels.target,
        np.arange(table.n_rows),
        weights=table.weights,
        insisted=roles.insisted,
        grouping=grouping,
        findings=findings + parsed.findings,
    )
    if table.matrix is None and not roles.features:
        raise RarebirdError(f"There is no column to learn from beside {labels.target.name!r}.")
    if groups is not None or roles.groups is not None:
        data.groups_column = roles.groups or "groups"
        data.groups = group_codes(table, roles.groups, data.findings, groups)
    data.attributes = learn_attributes(table, options.sensitive, options, kinds)
    data.sensitive = read_groups(table, data.attributes, options)
    data.findings += banding(data.attributes)
    data.sequences = _sequences(table, options, data)
    data.preset = table.held
    if roles.split_by is not None:
        data.dates = _dates(table, roles.split_by, options, kinds)
    if data.weights is not None:
        message = "The file's row weights are used in training. The figures count each row once."
        data.note("row-weights", None, message)
    if set(targets) & set(table.default_target):
        reason = "the file lists it as another label, which new rows will not have."
        data.leave_out(
            {n: ("leak-name", reason) for n in table.default_target if n in data.columns}
        )
    data = labelled_rows(data, every)
    if data.groups is not None:
        data.together, data.kept_together = data.groups, (same_value(str(data.groups_column)),)
    taken = {*data.columns, *targets, roles.groups, roles.split_by}
    taken |= {attribute.column.name for attribute in data.attributes}
    spare = [name for name in table.columns if name not in taken]
    others = {n: _levels(table, n) for n in spare if n in roles.ids or id_likeness(n)}
    others |= {n: _as_codes(table, n) for n in spare[:_SPARE_COLUMNS] if n not in others}
    others = {name: values.iloc[data.rows] for name, values in others.items()}
    check_columns(data, others, list(table.columns), named=table.named)
    check_repeats(data)
    return data


def labelled_rows(data: Dataset, every: Sequence[Labels]) -> Dataset:
    """The rows that have every label."""
    known = np.all([labels.y >= 0 for labels in every], axis=0)
    known &= ~without_photo(data.features)
    if not known.any():
        names = listing(labels.target.column.name for labels in every)
        hint = " A folder of photos needs a subfolder for each class." * only_photos(data.features)
        raise RarebirdError(f"No row has a label in {'all of ' * (len(every) > 1)}{names}.{hint}")
    if len(every) > 1:
        data.targets = tuple(labels.target for labels in every)
        data.labels = np.column_stack([labels.y for labels in every])
    return data.take(np.flatnonzero(known))


def only_photos(features: Rows) -> bool:
    return 0 < len(photo_columns(features)) == features.shape[1]


def without_photo(features: Rows) -> Flags:
    """The rows that have nothing to go by, where photos are the only columns."""
    if not only_photos(features):
        return np.zeros(features.shape[0], bool)
    return features.isna().all(axis=1).to_numpy()


def metadata_of(table: Table, names: Sequence[str]) -> pd.DataFrame:
    """Columns as categories, for pairing rows. One that the table lacks is blank."""
    found = {name: table.find(name) for name in names}
    columns = {
        name: _levels(table, own).astype(object) if own else None for name, own in found.items()
    }
    return pd.DataFrame(columns, range(table.n_rows))


def _levels(table: Table, name: str) -> pd.Series:
    text = category_text(Column(name, "category"), table.columns[name])
    return pd.Series(find_levels(text).categorical())


def _as_codes(table: Table, name: str) -> pd.Series:
    """An unused column, read only so far as to tell which rows share a value."""
    cells = table.columns[name]
    kind, numbers = infer_kind(name, cells, {})
    if kind == "number":
        return pd.Series((numbers or read_numbers(cells)).likeliest())
    codes, seen = distinct(as_text(cells))
    return pd.Series(pd.Categorical.from_codes(codes, seen.to_pandas(), validate=False))


def group_codes(table: Table, name: str | None, findings: list[Finding], given: Any = None) -> Ints:
    """Each row's group, from a column or from values `given` apart. A blank is a group of one."""
    cells = table.columns[str(name)] if given is None else to_cells(np.asarray(given).ravel())
    if len(cells) != table.n_rows:
        raise RarebirdError(f"X has {count(table.n_rows, 'row')}, but groups has {len(cells):,}.")
    levels = find_levels(as_text(cells))
    findings += levels.findings(name or "groups")
    return np.where(levels.codes < 0, len(levels.names) + np.arange(len(cells)), levels.codes)


def _dates(table: Table, name: str, options: DataOptions, kinds: dict[str, str]) -> Any:
    parsed = learn_columns(table, [name], options, kinds)
    if parsed.columns[name].kind not in ("date", "number"):
        raise RarebirdError(f"--split-by needs dates or numbers, and {name!r} holds neither.")
    return as_numbers(parsed.frame([name])[name])


def _own_groups(table: Table, options: DataOptions, targets: Sequence[str]) -> Finding | None:
    """The column that the source's own layout makes the group, if there is one."""
    if (record := record_id(table)) and record not in targets:
        message = (
            f"This is a REDCap export with several rows to a record, so {record!r} is the group."
        )
        return Finding("redcap-export", record, message)
    if table.of_photos and FOLDER in table.columns.keys() - {*as_list(options.drop), *targets}:
        message = (
            "Each subfolder is taken for one case, whose photos stay on one side of every split. "
            f"If they are not, add --drop {FOLDER}."
        )
        return Finding("case-folders", FOLDER, message)
    return None
