"""`resample`: a table with its classes balanced, in the user's own units."""

from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rarebird.arrays import Flags, Ints
from rarebird.data.cells import MISSING_WORDS, Cells, as_text, is_number, is_word
from rarebird.data.checks import SYNTHETIC
from rarebird.data.columns import learn_columns
from rarebird.data.dataset import Dataset
from rarebird.data.multilabel import present_class
from rarebird.data.numbers import BOUND
from rarebird.data.options import DataOptions
from rarebird.data.prepare import prepare, widened
from rarebird.data.readers import read_table
from rarebird.data.table import WEIGHT_COLUMN, Table, relabel
from rarebird.data.write import csv_output
from rarebird.errors import RarebirdError, count
from rarebird.files import StrPath
from rarebird.findings import Finding
from rarebird.method import whole
from rarebird.parallel import Progress, silent
from rarebird.study.recipe import pinned
from rarebird.study.stage import Label, resample_labels

_ZONE = r":\d\d(?:\.\d+)? ?(?:Z|UTC|[-+]\d\d:?\d\d)$"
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
    save = csv_output(output, force=force, inputs=[data])
    progress("Resampling", 0, 1)
    options, method = DataOptions(**reading), step.make(seed)
    table = widened(read_table(data, options), options)[0]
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
    features, y = resample_labels(method, rows.features, rows.Y, labels, 0, rows.sensitive)
    columns = _as_read(None if options.time else data, table, options, rows)
    frame = _assemble(columns, rows, features, y, method)
    # A made-up row is nobody's record. It keeps its group, so that a later split can follow it.
    added = np.arange(len(frame)) >= len(frame) - len(y) + method.n_real_
    ids = {str(f.column) for f in rows.findings if f.code == "identifier"}
    for name in {*ids, *table.require_all(options.id, "--id")} - {
        rows.groups_column,
        *rows.columns,
    }:
        frame[name] = frame[name].convert_dtypes().mask(added)
    frame = frame.drop(columns=dropped)
    findings = [f for f in rows.findings if f.code not in _ABOUT_FITTING]
    findings += [Finding("method-note", None, note) for note in method.notes_]
    save(frame)
    frame.attrs = {"summary": _summary(rows, labels, y, method), "findings": findings}
    return frame


def _present(data: Dataset) -> int:
    present = present_class(data.target)
    return int(data.class_counts.argmin()) if present is None else present


def _assemble(
    columns: dict[str, pd.Series], data: Dataset, features: pd.DataFrame, y: Ints, sampler: Any
) -> pd.DataFrame:
    """Each row as a copy of the real row that it is most like, but for the values that differ."""
    # Rows without a label are no concern of the sampler's, and stay in their places.
    frame, like = pd.DataFrame(columns), sampler.sample_indices_
    blank = np.setdiff1d(np.arange(len(frame)), data.rows)
    at = np.searchsorted(data.rows[like[: sampler.n_real_]], blank)
    frame = frame.iloc[np.insert(data.rows[like], at, blank)].reset_index(drop=True)
    made = dict(frame.items())  # A wide frame is slow to change column by column.
    pairs = [
        (n, data.features[n], features[n])
        for n, c in data.columns.items()
        if c.kind not in ("text", "image")
    ]
    for own, classes in zip(data.each(), y.T, strict=True):
        pairs.append((own.target.column.name, pd.Series(own.y), pd.Series(classes)))
    for name in set(() if data.sensitive is None else data.sensitive) - data.columns.keys():
        pairs.append((name, cast("pd.DataFrame", data.sensitive)[name], sampler.sensitive_[name]))
    if sampler.weights_ is not None:
        factors = np.insert(sampler.weights_, at, 1)
        made[WEIGHT_COLUMN] = made.get(WEIGHT_COLUMN, 1) * factors
    for name, real, new in pairs:
        differs = new.notna().to_numpy() & (new.to_numpy() != real.to_numpy()[like])
        values = new[differs]
        if values.dtype.kind not in "fM":
            # A category or a label takes its cell from a real row that has it.
            first = real.reset_index(drop=True).drop_duplicates()
            values = columns[name].iloc[data.rows[first.index[pd.Index(first).get_indexer(values)]]]
        made[name] = _replaced(made[name], np.insert(differs, at, False), values)
    return pd.DataFrame(made | {SYNTHETIC: np.insert(sampler.synthetic_, at, False)})


def _as_read(source: Any, table: Table, options: DataOptions, data: Dataset) -> dict[str, Any]:
    """Features that are numbers or dates as such, and any other cell as it was typed."""
    kinds = {n: c.kind for n, c in data.columns.items() if c.kind in ("number", "date")}
    parsed, columns = learn_columns(table, list(kinds), options, kinds).values, {}
    for name, cells in table.columns.items():
        labels = table.value_labels.get(name, {})
        own = source.get(name) if isinstance(source, pd.DataFrame) else None
        whole = isinstance(own, pd.Series) and len(own) == len(cells)
        if own is not None and whole and (name not in kinds or own.dtype.kind in "fiubM"):
            columns[name] = own.reset_index(drop=True)
            continue
        if name in kinds:
            columns[name] = _measured(cells, pd.Series(parsed[name]))
        else:
            columns[name] = relabel(as_text(cells), labels).to_pandas().astype(object)
    if table.weights is not None:
        columns[WEIGHT_COLUMN] = pd.Series(table.weights)
    return columns


def _measured(cells: Cells, values: pd.Series) -> pd.Series:
    """The values, or text if a cell says more than it is read as: "<5", "pending", a time zone."""
    odd = pd.isna(values.to_numpy())
    if is_number(cells) and odd.sum() == cells.null_count:
        return values
    text = as_text(cells)
    more = pc.match_substring_regex(text, _ZONE if values.dtype.kind == "M" else BOUND)
    odd |= np.asarray(more.fill_null(False))
    odd &= np.asarray(text.is_valid()) & ~np.asarray(is_word(text, MISSING_WORDS))
    return text.to_pandas().astype(object).where(odd, _text(values)) if odd.any() else values


def _text(values: pd.Series) -> pd.Series:
    return as_text(pa.array(values, from_pandas=True)).to_pandas().astype(object)


def _replaced(column: pd.Series, where: Flags, values: pd.Series) -> Any:
    if column.dtype == values.dtype == np.float64:
        numbers = column.to_numpy(copy=True)
        numbers[where] = values.to_numpy()
        return numbers
    column = column.copy()
    if column.dtype == object and values.dtype != object:
        zoned = values.dtype.kind == "M" and column.str.contains(_ZONE, na=False).any()
        values = values.dt.strftime("%Y-%m-%dT%H:%M:%S+00:00") if zoned else _text(values)
    elif (zone := getattr(column.dtype, "tz", None)) and values.dt.tz is None:
        values = values.dt.tz_localize(
            zone, ambiguous=np.zeros(len(values), bool), nonexistent="shift_forward"
        )
    column[where] = values.astype(column.dtype).array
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
    done = done if sampler.weights_ is None else f"put each row's weight in {WEIGHT_COLUMN!r}"
    return [
        f"{sampler.title} {done or 'changed nothing'}: {shown}{', and so on' * (len(sizes) > 12)}.",
        "Do not test a model on this table: its new rows are made from its real ones. "
        "`fit --sampler` and `compare` resample inside each fold.",
    ]
