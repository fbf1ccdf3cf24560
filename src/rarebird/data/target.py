"""The labels: which column holds them, and which class each row is in."""

import operator
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rarebird.arrays import Array, Ints
from rarebird.data import limits
from rarebird.data.cells import (
    MISSING_WORDS,
    Cells,
    as_text,
    blank_out,
    counts,
    is_word,
    without_codes,
)
from rarebird.data.columns import Column, apply_columns, learn_columns, missing_codes
from rarebird.data.levels import Levels, case_matters, find_levels
from rarebird.data.numbers import looks_like_codes, read_numbers
from rarebird.data.options import ReadOptions
from rarebird.data.placeholders import blank_placeholders, is_placeholder, without_placeholders
from rarebird.data.readers._memory import to_cells
from rarebird.data.table import Table, relabel
from rarebird.errors import RarebirdError, count, listing, suggest
from rarebird.findings import Finding
from rarebird.forms import Record, require
from rarebird.spelling import key

_TESTS = {
    "<": (operator.lt, ">="),
    "<=": (operator.le, ">"),
    ">": (operator.gt, "<="),
    ">=": (operator.ge, "<"),
    "=": (operator.eq, "!="),
    "!=": (operator.ne, "="),
}
_CONDITION = re.compile(r"(.+?)\s*(<=|>=|==|!=|<|>|=)\s*(.+)")


class Target(Record, stored_as="target"):
    """A column of labels, or a condition on a column such as `G3<10`."""

    column: Column
    classes: tuple[str, ...] = ()
    #: The type that Python gets its labels back in.
    label_type: str = "str"
    test: str | None = None
    value: str | None = None

    def check(self) -> None:
        require(len(set(self.classes)) == len(self.classes) >= 2, "too few classes")
        require(self.test is None or self.test in _TESTS, "unknown condition")
        self.labels()

    @property
    def name(self) -> str:
        return f"{self.column.name}{self.test or ''}{self.value or ''}"

    def labels(self) -> Array:
        """The classes, in the type in which they were given."""
        if self.label_type == "bool":
            return np.array([key(name) == "true" for name in self.classes])
        types = {"str": object, "int": np.int64, "float": np.float64}
        return np.array(self.classes, dtype=object).astype(types[self.label_type])

    def index(self, label: object, flag: str) -> int:
        """The position of a class that the user names."""
        cells = pa.array([str(label).strip()], pa.large_string())
        cells = relabel(cells, dict(self.column.value_labels))
        (name,) = find_levels(cells, known=self.classes, exact=self.column.exact_case).names
        if name not in self.classes:
            raise RarebirdError(
                f"{flag}: there is no class {label!r}. {suggest(label, self.classes)}"
            )
        return self.classes.index(name)


@dataclass(eq=False)
class Labels:
    target: Target
    y: Ints  # -1 for a row without a label
    findings: list[Finding]


def column_tested(table: Table, text: str) -> str | None:
    """The column that `text` is a condition on, if it is one."""
    condition = _CONDITION.fullmatch(text.strip())
    return table.find(condition[1]) if condition else None


def labels_in(table: Table, wanted: str, options: ReadOptions, kinds: dict[str, str]) -> Labels:
    """Read the labels from one of the table's columns."""
    condition = None if table.find(wanted) else _CONDITION.fullmatch(wanted.strip())
    name = table.require(condition[1] if condition else wanted, "--target")
    if table.of_photos and len(table.columns[name].unique().drop_null()) < 2:
        raise RarebirdError(
            f"{table.name} needs a folder for each class, as in plaque/1.jpg and guttate/2.jpg. "
            "If a table has the labels, give that, with --photos and --photo-id."
        )
    column = Column(name, "category", value_labels=tuple(table.value_labels.get(name, {}).items()))
    if condition:
        return _from_condition(
            table, column, condition[2].replace("==", "="), condition[3], options
        )
    text, findings = without_placeholders(
        name, _text(column, table.columns[name], options), options
    )
    if (
        kinds.get(name) != "category"
        and not table.of_photos
        and not pa.types.is_dictionary(table.columns[name].type)
    ):
        _refuse_measurement(name, text)
    label_type = "str" if table.path or column.value_labels else _type_of(table.columns[name])
    return _learn(Target(column, label_type=label_type), text, findings)


def labels_from(y: Any, n_rows: int, options: ReadOptions, unnamed: str = "y") -> Labels:
    """Read labels that were given apart from the table, as scikit-learn does."""
    from sklearn.utils import column_or_1d

    name = getattr(y, "name", None)
    if hasattr(y, "columns") and len(y.columns) == 1:
        name = y.columns[0]
    values = column_or_1d(y.astype(object) if isinstance(y, pd.Series) else y, warn=True)
    if len(values) != n_rows:
        raise RarebirdError(f"X has {count(n_rows, 'row')}, but y has {len(values):,} labels.")
    cells = to_cells(values)
    if pa.types.is_floating(cells.type):
        numbers = cells.drop_null().to_numpy()
        if np.isinf(numbers).any():
            raise RarebirdError("Input y contains infinity, which is not a class.")
        if (numbers % 1).any():
            raise RarebirdError(
                "Unknown label type: y is continuous. Make classes of it first, such as y < 10."
            )
    column = Column(name.strip() if isinstance(name, str) and name.strip() else unnamed, "category")
    text, findings = without_placeholders(column.name, _text(column, cells, options), options)
    if pa.types.is_boolean(cells.type):
        text = relabel(text, {"true": "True", "false": "False"})
    return _learn(Target(column, label_type=_type_of(cells)), text, findings)


def known_labels(target: Target, table: Table, options: ReadOptions) -> Labels:
    """Read a new table's labels as a fitted model's classes."""
    name = table.default_target[0] if table.of_photos else target.column.name
    source = table.require(name, "The labels are missing")
    if labels := table.value_labels.get(source):
        target = replace(target, column=replace(target.column, value_labels=tuple(labels.items())))
    if target.test:
        return _tested(target, table, source, options)
    text = _text(target.column, table.columns[source], options)
    text = blank_placeholders(text, target.classes)
    levels = find_levels(text, known=target.classes, exact=target.column.exact_case)
    position = {name: i for i, name in enumerate(target.classes)}
    y = np.array([*(position.get(name, -1) for name in levels.names), -1])[levels.codes]
    findings = _unlabelled(source, levels.codes)
    if new := [name for name in levels.names if name not in position]:
        if (y < 0).all():
            raise RarebirdError(
                f"{source!r} holds {listing(new, 4)}, but the model's classes are "
                f"{listing(target.classes)}. Spell the labels as in the training data."
            )
        message = (
            f"{count(int(((y < 0) & (levels.codes >= 0)).sum()), 'row')} had a label that the "
            f"model was never taught ({listing(new, 4)}). It cannot get them right, and they "
            "are not in the figures."
        )
        findings.append(Finding("unseen-class", source, message, (f" ({listing(new, 4)})",)))
    return Labels(target, y, findings)


def _type_of(cells: Cells) -> str:
    if pa.types.is_boolean(cells.type):
        return "bool"
    if pa.types.is_integer(cells.type):
        return "int"
    return "float" if pa.types.is_floating(cells.type) else "str"


def _text(column: Column, cells: Cells, options: ReadOptions) -> Cells:
    text = as_text(without_codes(cells, missing_codes(options), dict(column.value_labels)))
    return relabel(text, dict(column.value_labels))


def _learn(target: Target, text: Cells, findings: list[Finding]) -> Labels:
    name = target.column.name
    seen = text.unique().drop_null()
    if len(seen) > 4 * limits.CLASSES:
        raise _too_many(name, len(seen))
    exact = case_matters(seen.to_pylist())
    # Where both 1 and 1.0 occur, two programs wrote the same label.
    typed = set(seen.to_pylist())
    known = [label for label in typed if f"{label}.0" in typed]
    levels = find_levels(_without_point(text, known), exact=exact)
    if len(levels.names) > limits.CLASSES:
        raise _too_many(name, len(levels.names))
    if target.label_type in ("int", "float"):
        order = np.argsort([float(label) for label in levels.names])
        codes = np.append(np.argsort(order), -1)[levels.codes]
        levels = Levels([levels.names[i] for i in order], codes, {})
    target = replace(
        target, column=replace(target.column, exact_case=exact), classes=tuple(levels.names)
    )
    _check_classes(target, levels.codes)
    findings = [*levels.findings(name), *findings, *_unlabelled(name, levels.codes)]
    for label in (label for label in levels.names if is_placeholder(label)):
        message = f"{label!r} is a class of its own. If it means no label, add --missing {label!r}."
        findings.append(Finding("label-looks-missing", name, message))
    return Labels(target, levels.codes, findings)


def _without_point(text: Cells, labels: list[str]) -> Cells:
    for label in labels:
        text = pc.if_else(pc.equal(text, f"{label}.0"), label, text)
    return text


def _too_many(name: str, classes: int) -> RarebirdError:
    return RarebirdError(
        f"{name!r} has {classes:,} different labels, and the limit is {limits.CLASSES:,} classes. "
        "Check --target, or merge the labels into fewer classes."
    )


def _check_classes(target: Target, y: Ints) -> None:
    rows = counts(y, len(target.classes))
    if not rows.any():
        raise RarebirdError(f"{target.name!r} is blank (NaN) in every row. Check --target.")
    if (rows > 0).sum() == 1:
        raise RarebirdError(
            f"{target.name!r} has only one class, {target.classes[rows.argmax()]!r}. "
            "A classifier needs rows of two or more. Check --target."
        )
    if rows.max() == 1:
        raise RarebirdError(
            f"Every row has a different {target.name!r}, so there are no classes to learn. "
            "Check --target."
        )


def _unlabelled(name: str, y: Ints) -> list[Finding]:
    rows = int((y < 0).sum())
    message = f"Set aside {count(rows, 'row')} with no label in {name!r}."
    return [Finding("unlabelled-rows", name, message)] if rows else []


def _refuse_measurement(name: str, text: Cells) -> None:
    if len(text.unique()) <= 10:
        return
    values = read_numbers(text).likeliest()
    values = values[~np.isnan(values)]
    if len(values) <= 0.9 * (len(text) - text.null_count) or looks_like_codes(text):
        return
    seen, rows = np.unique(values, return_counts=True)
    # Numbered classes each have rows to learn from; a measurement has thin tails.
    thin = rows.min() < 10 and np.ptp(seen) <= 5 * len(seen)
    if len(seen) > 10 and (thin or (seen % 1).any() or len(seen) > len(values) / 10):
        raise RarebirdError(
            f"{name!r} is continuous: it has {len(seen):,} different numbers, from {seen[0]:g} to "
            f"{seen[-1]:g}. Make classes of it, as in --target '{name}<{np.median(values):g}'. "
            f"If the numbers do name classes, add --kind '{name}=category'."
        )


def _from_condition(
    table: Table, column: Column, test: str, value: str, options: ReadOptions
) -> Labels:
    name, value = column.name, value.strip("'\"")
    if test not in ("=", "!="):
        if np.isnan(pd.to_numeric(value, errors="coerce")):
            raise RarebirdError(f"--target: {test} needs a number such as 7.5, not {value!r}.")
        column = learn_columns(table, [name], options, {name: "number"}).columns[name]
    # The condition's own class comes second, as 1 does after 0.
    classes = (f"{name}{_TESTS[test][1]}{value}", f"{name}{test}{value}")
    labels = _tested(Target(column, classes, test=test, value=value), table, name, options)
    _check_classes(labels.target, labels.y)
    return labels


def _tested(target: Target, table: Table, source: str, options: ReadOptions) -> Labels:
    holds, column, value = _TESTS[str(target.test)][0], target.column, str(target.value)
    findings: list[Finding] = []
    if column.kind == "number":
        parsed = apply_columns(table, [column], [source], options)
        numbers, findings = parsed.values[column.name], parsed.findings
        y = np.where(np.isnan(numbers), -1, holds(numbers, float(value)))
    else:
        text = _text(column, table.columns[source], options)
        value = dict(column.value_labels).get(value, value)
        # "Not yes" must not swallow the rows whose label is unknown.
        text = blank_out(text, is_word(text, MISSING_WORDS - {key(value), "-"}))
        text = blank_placeholders(text, [value])
        levels = find_levels(text, known=[value])
        y = np.array([*(int(holds(name, value)) for name in levels.names), -1])[levels.codes]
    return Labels(target, y, findings + _unlabelled(source, y))
