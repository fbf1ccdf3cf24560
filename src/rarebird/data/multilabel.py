"""Several labels to a row, each of which is present or absent."""

from typing import Any

import numpy as np
from scipy import sparse

from rarebird.data.options import Names, ReadOptions, as_list
from rarebird.data.table import Table
from rarebird.data.target import Labels, Target, column_tested, labels_from, labels_in
from rarebird.errors import RarebirdError, listing
from rarebird.spelling import key, number_key

_PRESENT = {"1", "yes", "y", "true", "t", "present", "positive", "pos", "checked", "ja", "oui"}


def wanted_labels(table: Table, target: Names) -> list[str]:
    """The columns or conditions that --target lists. A comma may also be part of one."""
    if target is None:
        if not table.default_target:
            raise RarebirdError(
                f"Name the column to predict in {table.name} with --target. "
                f"Its columns are {listing(table.columns, 15)}."
            )
        return list(table.default_target)
    wanted = []
    for text in as_list(target):
        parts = [part.strip() for part in text.split(",") if part.strip()]
        like = [name for name in table.columns if key(name).startswith(key(text.rstrip("*")))]
        if text.endswith("*") and like and not table.find(text):
            wanted += like
        elif table.find(text) or len(parts) < 2:
            wanted.append(text)
        elif all(table.find(part) or column_tested(table, part) for part in parts):
            wanted += parts
        else:
            wanted += [text] if column_tested(table, text) else table.require_all(text, "--target")
    if not wanted:
        raise RarebirdError("--target names no column.")
    return wanted


def read_labels(
    table: Table, target: Names, y: Any, options: ReadOptions, kinds: dict[str, str]
) -> list[Labels]:
    """Each label, from the table's columns or from a `y` that was given apart."""
    if y is None:
        every = [labels_in(table, name, options, kinds) for name in wanted_labels(table, target)]
    else:
        y = y.toarray() if sparse.issparse(y) else y
        shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
        if len(shape) != 2 or shape[1] == 1:
            return [labels_from(y, table.n_rows, options)]
        columns = [y[name] for name in y.columns] if hasattr(y, "columns") else np.asarray(y).T
        every = [labels_from(own, table.n_rows, options, f"y{j}") for j, own in enumerate(columns)]
    every = list({labels.target.name: labels for labels in every}.values())
    for target_ in (labels.target for labels in every if len(every) > 1):
        if len(target_.classes) > 2:
            raise RarebirdError(
                f"With several targets, each must have two classes, but {target_.name!r} has "
                f"{listing(target_.classes, 5)}. Name one of them, as in "
                f"'{target_.name}={target_.classes[0]}', or fit it alone."
            )
    return every


def present_class(target: Target) -> int | None:
    """The class that says that a label applies, where its spelling shows that."""
    if target.test:
        return 1
    found = [k for k, name in enumerate(target.classes) if number_key(key(name)) in _PRESENT]
    # Beside a 2, a 1 may mean either.
    return found[0] if len(found) == 1 and "2" not in target.classes else None
