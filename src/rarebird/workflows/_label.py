"""`label`: a target made from a column of names."""

from itertools import count as counting
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from rarebird.data.cells import MISSING_WORDS, as_text, blank_out, counts, is_word
from rarebird.data.keywords import Keywords, pair_of, plain
from rarebird.data.levels import find_levels
from rarebird.data.options import ReadOptions
from rarebird.data.readers import read_table
from rarebird.data.table import relabel
from rarebird.data.write import csv_output, write_csv
from rarebird.errors import RarebirdError, count, suggest
from rarebird.files import StrPath, atomic, typed_path
from rarebird.findings import Finding
from rarebird.parallel import Progress, silent


class _AsTyped(ReadOptions):
    def as_typed(self) -> Any:
        return lambda name: True


def label(
    data: Any,
    *,
    column: str,
    keywords: StrPath = "stem",
    overrides: Any = None,
    name: str = "label",
    output: StrPath | None = None,
    force: bool = False,
    progress: Progress = silent,
    **reading: Any,
) -> pd.DataFrame:
    """The table with a last column `name`, which is blank where a name needs review.

    `attrs` holds a `summary`, the `findings`, and as `review` a line for each such name.
    """
    save = csv_output(output, force=force, inputs=[data, keywords, overrides])
    progress("Labelling", 0, 1)
    table, lists = read_table(data, _AsTyped(**reading)), Keywords.read(keywords)
    source, settled = table.require(column, "--column"), _overrides(overrides, lists.labels)
    if table.find(name):
        raise RarebirdError(
            f"{table.name} already has a column {name!r}. Choose another with --name."
        )
    cells = {
        n: relabel(as_text(own), table.value_labels.get(n, {})) for n, own in table.columns.items()
    }
    names = find_levels(blank_out(cells[source], is_word(cells[source], MISSING_WORDS)))
    sizes, labels = counts(names.codes, len(names.names)), []
    review: list[dict[str, Any]] = []
    for text, rows in zip(names.names, sizes.tolist(), strict=True):
        found = {settled[plain(text)]: []} if plain(text) in settled else lists.found_in(text)
        labels.append(next(iter(found)) if len(found) == 1 else None)
        if len(found) != 1:
            why = "; ".join(
                f"{own}: {', '.join(dict.fromkeys(words))}" for own, words in found.items()
            )
            review.append({"name": text, "label": None, "rows": rows, "keywords": why or "none"})
    review.sort(key=lambda line: -line["rows"])
    frame = (
        data.copy()
        if isinstance(data, pd.DataFrame)
        else pd.DataFrame({n: own.to_pandas() for n, own in cells.items()})
    )
    frame[name] = np.array([*labels, None], object)[names.codes]
    tally = ", ".join(f"{n:,} {own!r}" for own, n in frame[name].value_counts().items())
    findings, path = list(table.findings), None
    save(frame)
    if output is not None and review:
        path = _write_review(typed_path(output), review)
    if review:
        rows = sum(line["rows"] for line in review)
        message = (
            f"{count(len(review), 'name')}, in {count(rows, 'row')}, "
            "matched several lists or none, and got no label. Fill in the column 'label' of "
            f"{path or 'the review'}, and run again with it as --overrides."
        )
        findings.append(Finding("needs-review", source, message))
    summary = [
        f"Labelled {tally or 'none'} of {count(table.n_rows, 'row')}, in the column {name!r}."
    ]
    frame.attrs = {"summary": summary, "findings": findings, "review": review, "review_file": path}
    return frame


def _overrides(source: Any, labels: list[str]) -> dict[str, str]:
    settled: dict[str, str] = {}
    for one in source if isinstance(source, list | tuple) else [source] * (source is not None):
        table, known = read_table(one, _AsTyped()), {plain(own): own for own in labels}
        cells = [as_text(own).to_pylist() for own in pair_of(table, "name", table.name)]
        for text, given in zip(*cells, strict=True):
            if not text or not given:
                continue
            if plain(given) not in known:
                raise RarebirdError(
                    f"In {table.name}, {given!r} is no label. {suggest(given, labels)}"
                )
            if settled.setdefault(plain(text), known[plain(given)]) != known[plain(given)]:
                raise RarebirdError(f"The overrides give {text!r} two labels. Keep one.")
    return settled


def _write_review(output: Path, review: list[dict[str, Any]]) -> Path:
    """Under a name of its own, since an earlier review may hold someone's work."""
    with TemporaryDirectory() as scratch:
        write_csv(pd.DataFrame(review).assign(label=""), Path(scratch, "review.csv"))
        content = Path(scratch, "review.csv").read_bytes()
    paths = (output.with_name(f"{output.stem}-review{f'-{n}' * (n > 1)}.csv") for n in counting(1))
    path = next(own for own in paths if not own.exists() or own.read_bytes() == content)
    with atomic(path) as draft:
        draft.write_bytes(content)
    return path
