import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints
from rarebird.assess.heat import heat_map
from rarebird.assess.reasons import Span, shapley_effects, word_effects
from rarebird.data.cells import as_text
from rarebird.data.frames import text_columns
from rarebird.data.options import Names, ReadOptions, as_list
from rarebird.data.prepare import without_photo
from rarebird.data.write import write_csv
from rarebird.errors import RarebirdError, count
from rarebird.files import RunFolder, StrPath, text_writer
from rarebird.neural.device import takes_device
from rarebird.parallel import Progress, run_all, silent
from rarebird.photos import Photo, photo_columns
from rarebird.report import Case, Explanation, Reason
from rarebird.study.model import AnyModel
from rarebird.workflows._classifier import Classifier
from rarebird.workflows._predict import as_model, one_label
from rarebird.workflows._scoring import id_columns

_BY_DEFAULT, _PHOTOS = 200, 24


@takes_device
def explain(
    model: Classifier | AnyModel | StrPath,
    data: Any,
    *,
    output: StrPath | None = None,
    force: bool = False,
    rows: Names | int = None,
    target: str | None = None,
    id: Names = None,
    jobs: int | None = None,
    device: str = "auto",
    progress: Progress = silent,
    **reading: Any,
) -> Explanation:
    """Say which values led to each prediction.

    `rows` counts from 1, as in "3,10-20", or is "all". By default every row is explained, or in a
    long table the 200 likeliest to be of the positive class. `target` names one label of several.
    """
    names = "reasons.html", "reasons.csv", "words.csv"
    folder = None if output is None else RunFolder(output, names, force=force, inputs=[data, model])
    fitted, options = one_label(as_model(model), target), ReadOptions(**reading)
    if not fitted.schema.columns:
        raise RarebirdError(
            "This model takes a sparse matrix, whose columns have no names to give."
        )
    table = fitted.schema.read(data, options, id, every_row=True)
    features, findings = fitted.schema.features(table, options)
    ids = {
        name: as_text(table.columns[name]).fill_null("") for name in id_columns(fitted, table, id)
    }
    labels, photos = fitted.target.classes, photo_columns(features)
    chosen, most = _named_rows(rows, table.n_rows), _PHOTOS if photos else _BY_DEFAULT
    if not len(chosen := chosen[~without_photo(features)[chosen]]):
        raise RarebirdError("None of those rows has a photo that can be read.")
    p = fitted.probabilities(features.iloc[chosen], jobs, progress)
    if rows is None and len(chosen) > most:
        likeliest = np.argsort(-p[:, fitted.positive], kind="stable")[:most]
        chosen, p = chosen[likeliest], p[likeliest]
    groups, notices = fitted.groups_in(table, options)
    features = features.iloc[chosen]
    typical = fitted.schema.typical_row()
    findings = findings + notices
    decided = fitted.decide(p, features, None if groups is None else groups.iloc[chosen])
    explained = np.full_like(decided, fitted.positive) if len(labels) == 2 else decided
    effects = shapley_effects(fitted.scorer, features, typical, explained, jobs, progress)
    base, values, (usual,) = fitted.scorer.apply(typical)[0], _shown(features), _shown(typical)
    columns = list(features.columns)
    texts = text_columns(features)

    def by_word(i: int) -> dict[str, list[Span]]:
        return {n: word_effects(fitted.scorer, features.iloc[[i]], n, explained[i]) for n in texts}

    words = run_all(by_word, range(len(chosen)), jobs, progress, "Weighing the words" * bool(texts))

    def by_part(i: int) -> dict[str, tuple[Photo, Floats]]:
        maps = {n: heat_map(fitted.scorer, features.iloc[[i]], n, explained[i]) for n in photos}
        return {name: own for name, own in maps.items() if own}

    heat = run_all(by_part, range(len(chosen)), jobs, progress, "Hiding parts" * bool(photos))
    cases = [
        Case(
            int(row) + 1,
            {name: cells[int(row)].as_py() for name, cells in ids.items()},
            labels[decided[i]],
            labels[k],
            float(p[i, k]),
            float(base[k]),
            [
                Reason(columns[j], values[i][j], usual[j], float(effects[i, j]))
                for j in np.argsort(-np.abs(effects[i]), kind="stable")
            ],
            words[i],
            heat[i],
        )
        for i, (row, k) in enumerate(zip(chosen, explained, strict=True))
    ]
    summary = [f"Explained {len(cases):,} of {count(table.n_rows, 'row')} in {table.name}."]
    if rows is None and len(cases) < table.n_rows:
        summary.append(
            f"They are the likeliest to be {labels[fitted.positive]!r}; --rows chooses others."
        )
    if fitted.threshold is not None:
        summary.append(
            f"The model says {labels[fitted.positive]!r} at a probability of "
            f"{100 * fitted.threshold:.3g}% or more."
        )
    result = Explanation(fitted.target.name, cases, summary, findings)
    if folder:
        writers: list[Any] = [text_writer(result.to_html), partial(write_csv, result.to_frame())]
        writers += [partial(write_csv, result.words_frame())] * bool(texts)
        folder.write(dict(zip(names, writers, strict=False)))
    return result


def _named_rows(rows: Names | int, n: int) -> Ints:
    parts = ",".join(as_list(rows)).split(",")
    if rows is None or parts == ["all"]:
        return np.arange(n)
    chosen: list[int] = []
    for part in parts:
        found = re.fullmatch(r"\s*(\d{1,12})(?:-(\d{1,12}))?\s*", part)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= n:
            raise RarebirdError(
                f"--rows takes numbers from 1 to {n:,}, as in 3,10-20, or all; not {part!r}."
            )
        chosen += range(int(found[1]) - 1, int(found[2] or found[1]))
    return pd.unique(np.array(chosen))


def _shown(frame: pd.DataFrame) -> list[list[str]]:
    def text(value: Any) -> str:
        if pd.isna(value) or isinstance(value, bytes):
            return "(photo)" * isinstance(value, bytes)
        if isinstance(value, pd.Timestamp):
            return str(value).removesuffix(" 00:00:00")
        return f"{value:.10g}" if isinstance(value, float) else str(value)

    return [[text(value) for value in row] for row in frame.to_numpy(object)]
