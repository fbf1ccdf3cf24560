"""`fit` and `evaluate`: each reads its input, does its work and writes its files."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Floats
from rarebird.assess.importance import column_importance
from rarebird.data.options import Names, ReadOptions
from rarebird.data.prepare import without_photo
from rarebird.data.write import write_csv
from rarebird.errors import RarebirdError
from rarebird.files import RunFolder, StrPath, text_writer
from rarebird.findings import warn_about_training
from rarebird.method import SHARE
from rarebird.neural.device import takes_device
from rarebird.parallel import Progress, silent
from rarebird.report import LabelSetReport, Report
from rarebird.store import write_model
from rarebird.study.model import AnyModel
from rarebird.study.robustness import robustness_curves
from rarebird.workflows._classifier import Classifier
from rarebird.workflows._fitting import fit_model
from rarebird.workflows._predict import as_model
from rarebird.workflows._scoring import (
    NewRows,
    actual_labels,
    decide,
    id_columns,
    prediction_table,
    score_new,
)
from rarebird.workflows._verdict import Extras, Verdict

MODEL, PREDICTIONS, TEST_PREDICTIONS = "model.rarebird", "predictions.csv", "test-predictions.csv"
_REPORT_FILES = ("report.html", "report.json", PREDICTIONS)


@dataclass(frozen=True, repr=False)
class Run:
    """The result of `fit` or `evaluate`."""

    model: Classifier
    report: Report | LabelSetReport
    predictions: pd.DataFrame

    def __repr__(self) -> str:
        return repr(self.report)


def _write(
    run: Run, folder: RunFolder, more: dict[str, Callable[[Path], object]], progress: Progress
) -> None:
    progress("Writing the results", 0, 1)
    views: list[Callable[[Path], object]] = [
        text_writer(run.report.to_html),
        text_writer(run.report.to_json),
        partial(write_csv, run.predictions),
    ]
    folder.write(dict(zip(_REPORT_FILES, views, strict=True)) | more)
    progress("Writing the results", 1, 1)


@takes_device
def fit(
    data: Any,
    *,
    output: StrPath | None = None,
    force: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Run:
    """Do what `rarebird fit` does. `options` are the parameters of `Classifier`.

    With `output`, the model, the report and the out-of-fold predictions go into that folder.
    """
    model = Classifier(**options)
    names = (MODEL, TEST_PREDICTIONS, *_REPORT_FILES)
    folder = (
        None
        if output is None
        else RunFolder(output, names, force=force, inputs=[data, model.test, model.unlabelled])
    )
    done = fit_model(data, model, progress)
    report = done.verdict.report(
        done.model, model.prevalence, done.importance(progress), done.setup.data
    )
    run = Run(model._adopt(done.model, done.verdict), report, done.predictions())
    if folder:
        more: dict[str, Callable[[Path], object]] = {MODEL: partial(write_model, done.model)}
        if done.setup.new and done.tested:
            tested = _beside_truth(done.model, done.setup.new, done.tested, None)
            more[TEST_PREDICTIONS] = partial(write_csv, tested)
        _write(run, folder, more, progress)
    warn_about_training(model.findings_)
    return run


@takes_device
def evaluate(
    model: Classifier | StrPath,
    data: Any,
    *,
    output: StrPath | None = None,
    force: bool = False,
    id: Names = None,
    groups: str | None = None,
    sensitive: Names = None,
    robustness: bool = False,
    prevalence: float | None = None,
    jobs: int | None = None,
    device: str = "auto",
    progress: Progress = silent,
    **reading: Any,
) -> Run:
    """Score a model on new labelled rows, and report as `fit` does."""
    SHARE.or_none().check("--prevalence", prevalence)
    folder = (
        None
        if output is None
        else RunFolder(output, _REPORT_FILES, force=force, inputs=[data, model])
    )
    fitted, options = as_model(model), ReadOptions(**reading)
    if robustness and (len(fitted.each) > 1 or "image" not in fitted.schema.kinds.values()):
        raise RarebirdError("--robustness is for a model of photos, with one label.")
    progress("Reading", 0, 1)
    targets = [own.target for own in fitted.each]
    new = NewRows.read(
        data,
        fitted.schema,
        targets,
        options,
        groups,
        id,
        needs_groups=fitted.each[0].needs_groups,
        sensitive=sensitive,
    )
    progress("Reading", 1, 1)
    p, results = score_new(fitted, new, jobs, progress)
    scored, findings = map(list, zip(*results, strict=True))
    verdict = Verdict(new.table.name, scored, new.validation, findings, [Extras() for _ in scored])
    importance = [
        column_importance(
            rows, [own.scorer], np.zeros_like(rows.y), own.history.seed, jobs, progress
        )
        for own, rows in zip(fitted.each, new.labelled.each(), strict=True)
    ]
    report = verdict.report(fitted, prevalence, importance, new.labelled)
    if robustness and isinstance(report, Report):
        own = None if new.sensitive is None else new.sensitive.iloc[new.labelled.rows]
        report.robustness = robustness_curves(fitted.each[0], new.labelled, own, jobs, progress)
    run = Run(Classifier()._adopt(fitted, verdict), report, _beside_truth(fitted, new, p, id))
    if folder:
        _write(run, folder, {}, progress)
    return run


def _beside_truth(model: AnyModel, new: NewRows, p: list[Floats], ids: Names) -> pd.DataFrame:
    actual = actual_labels(new.labelled, new.table.n_rows)
    copied = id_columns(model, new.table, ids)
    return prediction_table(
        model,
        new.table,
        copied,
        decide(model, p, new.features, new.sensitive),
        actual,
        without_photo(new.features),
    )
