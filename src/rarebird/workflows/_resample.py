"""`resample`: a table with its classes balanced, in the user's own units."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rarebird.arrays import Flags, Ints
from rarebird.data.cells import MISSING_WORDS, as_text, is_number
from rarebird.data.checks import SYNTHETIC
from rarebird.data.columns import learn_columns
from rarebird.data.dataset import Dataset
from rarebird.data.multilabel import present_class
from rarebird.data.numbers import BOUND
from rarebird.data.options import DataOptions
from rarebird.data.prepare import prepare
from rarebird.data.readers import read_table
from rarebird.data.table import WEIGHT_COLUMN, Table, relabel
from rarebird.data.write import check_csv_name, write_csv
from rarebird.errors import RarebirdError, count
from rarebird.files import StrPath, atomic, check_free
from rarebird.findings import Finding
from rarebird.method import whole
from rarebird.parallel import Progress, silent
from rarebird.study.recipe import pinned
from rarebird.study.stage import Label, resample_labels

#: Findings that concern a model's score, which resampling does not give.
_ABOUT_FITTING = (
    "constant-column",
    "repeated-rows",
    "conflicting-labels",
    "repeating-id",
    "leak-name",
    "row-weights",
)


def resample(
    data: Any,
    *,
    sampler: str,
    output: StrPath | None = None,
    force: bool = False,
    seed: int = 0,
    progress: Progress = silent,
    **reading: Any,
) -> pd.DataFrame:
    """The real rows that the sampler keeps, then its new ones, with a `synthetic` column.

    `reading` are the reading and column flags. `attrs` holds a `summary` and the `findings`.
    """
    whole(0).check("--seed", seed)
    if (step := pinned(sampler, "sampler")) is None:
        raise RarebirdError("--sampler must name a method. `rarebird methods` lists them.")
    if output is not None:
        check_csv_name(Path(output))
        check_free([Path(output)], force=force, inputs=[data])
    progress("Resampling", 0, 1)
    options, method = DataOptions(**reading), step.make(seed)
    table = read_table(data, options)
    dropped = table.require_all(options.drop, "--drop")
    if (clash := table.find(SYNTHETIC)) and clash not in dropped:
        raise RarebirdError(
            f"{table.name} already has a column {clash!r}. If it was resampled, start from the "
            "original table. Otherwise rename the column, or --drop it."
        )
    rows = prepare(table, options)
    if rows.labels is not None and not method.multilabel:
        raise RarebirdError("With several targets, only 'mlsmote' can resample the table.")
    labels = [
        Label(own.target.name, own.target.classes, own.class_counts, _present(own))
        for own in rows.each()
    ]
    features, y = resample_labels(method, rows.features, rows.Y, labels, 0)
    new = replace(rows, features=features, rows=rows.rows[method.sample_indices_])
    frame = _assemble(table, options, new, y, method, rows.rows).drop(columns=dropped)
    findings = [f for f in rows.findings if f.code not in _ABOUT_FITTING]
    findings += [Finding("method-note", None, note) for note in method.notes_]
    if output is not None:
        with atomic(output) as draft:
            write_csv(frame, draft)
    frame.attrs = {"summary": _summary(rows, labels, y, method), "findings": findings}
    return frame


def _present(data: Dataset) -> int:
    present = present_class(data.target)
    return int(data.class_counts.argmin()) if present is None else present


def _assemble(
    table: Table, options: DataOptions, new: Dataset, y: Ints, sampler: Any, labelled: Ints
) -> pd.DataFrame:
    """Every column of the table: generated where it is a feature, and otherwise copied."""
    # Rows without a label are no concern of the sampler's, and stay in their places.
    blank = np.setdiff1d(np.arange(table.n_rows), labelled)
    at = np.searchsorted(new.rows[: sampler.n_real_], blank)
    source, made = np.insert(new.rows, at, blank), np.insert(sampler.synthetic_, at, False)
    added = np.arange(len(source)) >= sampler.n_real_ + len(blank)
    columns = _as_read(table, options, new)
    frame = pd.DataFrame(columns).iloc[source].reset_index(drop=True)
    for name, column in new.columns.items():
        if column.kind != "text":
            values = new.features[name][sampler.synthetic_]
            frame[name] = _replaced(frame[name], made, values)
    for own, classes in zip(new.each(), y.T, strict=True):
        if new.labels is not None:
            # A label that the vote changed takes its cell from a real row that has it.
            example = labelled[[np.argmax(own.y == k) for k in range(2)]]
            changed = np.insert(classes != own.y[sampler.sample_indices_], at, False)
            name, wanted = own.target.column.name, np.insert(classes, at, 0)[changed]
            frame[name] = _replaced(frame[name], changed, columns[name].iloc[example[wanted]])
    # A made-up row is nobody's record. It keeps its group, so that a later split can follow it.
    ids = [str(f.column) for f in new.findings if f.code == "identifier"]
    for name in {*ids, *table.require_all(options.id, "--id")} - {new.groups_column, *new.columns}:
        frame[name] = frame[name].mask(added)
    return frame.assign(**{SYNTHETIC: made})


def _as_read(table: Table, options: DataOptions, data: Dataset) -> dict[str, "pd.Series"]:
    """Features that are numbers or dates as such, and any other cell as it was typed."""
    kinds = {n: c.kind for n, c in data.columns.items() if c.kind in ("number", "date")}
    parsed, columns = learn_columns(table, list(kinds), options, kinds).values, {}
    for name, cells in table.columns.items():
        labels = table.value_labels.get(name, {})
        typed = relabel(as_text(cells), {} if name in kinds else labels)
        columns[name] = typed.to_pandas().astype(object)
        if name in kinds:
            values = pd.Series(parsed[name])
            # "<5" and "pending" say more than the 5 and the blank that they are read as.
            odd = values.isna() | columns[name].str.contains(BOUND, na=False)
            odd &= columns[name].notna() & ~columns[name].str.lower().isin(MISSING_WORDS)
            columns[name] = columns[name].where(odd, _text(values)) if odd.any() else values
        elif is_number(cells) and not labels and table.path is None:
            columns[name] = cells.to_pandas(integer_object_nulls=True)
    if table.weights is not None:
        columns[WEIGHT_COLUMN] = pd.Series(table.weights)
    return columns


def _text(values: "pd.Series") -> "pd.Series":
    return as_text(pa.array(values, from_pandas=True)).to_pandas().astype(object)


def _replaced(column: "pd.Series", where: Flags, values: "pd.Series") -> "pd.Series":
    column = column.copy()
    same = column.dtype == values.dtype
    column[where] = (values if same else _text(values)).to_numpy()
    return column


def _summary(data: Dataset, labels: list[Label], y: Ints, sampler: Any) -> list[str]:
    if data.labels is None:
        after = np.bincount(y[:, 0], minlength=len(labels[0].real))
        sizes = list(zip(labels[0].classes, labels[0].real, after, strict=True))
    else:
        pairs = zip(labels, y.T, strict=True)
        sizes = [(own.name, own.real[own.positive], (k == own.positive).sum()) for own, k in pairs]
    shown = ", ".join(f"{name!r} from {old:,} to {new:,}" for name, old, new in sizes[:12])
    real = sampler.n_real_
    changes = {"added": len(y) - real, "removed": len(data.y) - real}
    changes["moved"] = int(sampler.synthetic_[:real].sum())
    done = " and ".join(f"{verb} {count(n, 'row')}" for verb, n in changes.items() if n)
    return [
        f"{sampler.title} {done or 'changed nothing'}: {shown}{', and so on' * (len(sizes) > 12)}.",
        "Do not test a model on this table: its new rows are made from its real ones. "
        "`fit --sampler` and `compare` resample inside each fold.",
    ]
