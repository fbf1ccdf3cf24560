"""`audit`: any model's predictions, by group."""

from functools import partial
from typing import Any

import numpy as np

from rarebird.assess.audit import proxies
from rarebird.assess.metrics import Assessment, Scored
from rarebird.assess.scores import COUNT_METRICS, RANK_METRICS
from rarebird.data.columns import learn_columns
from rarebird.data.multilabel import present_class
from rarebird.data.options import DataOptions, Names, as_list
from rarebird.data.predictions import read_predictions
from rarebird.data.prepare import group_codes, groups_column, value_kinds
from rarebird.data.readers import read_table
from rarebird.data.sensitive import banding, learn_attributes, read_groups
from rarebird.data.target import labels_in
from rarebird.data.write import write_csv
from rarebird.errors import RarebirdError, count
from rarebird.files import RunFolder, StrPath, text_writer
from rarebird.findings import Finding
from rarebird.method import between, whole
from rarebird.parallel import Progress, silent
from rarebird.report import Audit, build_fairness, by_urgency

_FILES = ("report.html", "report.json", "groups.csv")


def audit(
    data: Any,
    *,
    target: str,
    predicted: str,
    sensitive: Names,
    output: StrPath | None = None,
    force: bool = False,
    score: str | None = None,
    threshold: float | None = None,
    positive: Any = None,
    seed: int = 0,
    progress: Progress = silent,
    **reading: Any,
) -> Audit:
    """Do what `rarebird audit` does. `reading` are the reading flags, `kind` and `groups`."""
    whole(0).check("--seed", seed)
    between(-np.inf, np.inf).or_none().check("--threshold", threshold)
    if not as_list(sensitive):
        raise RarebirdError("--sensitive names no column.")
    folder = None if output is None else RunFolder(output, _FILES, force=force, inputs=[data])
    progress("Auditing", 0, 1)
    options = DataOptions(**reading, target=[target, predicted], sensitive=sensitive)
    table = read_table(data, options)
    kinds = value_kinds(table, options)
    labels = labels_in(table, target, options, kinds)
    classes, k = labels.target.classes, present_class(labels.target)
    if positive is not None:
        k = labels.target.index(positive, "--positive")
    elif k is None or len(classes) > 2:
        k = len(classes) - 1 - int(np.bincount(labels.y[labels.y >= 0])[::-1].argmin())
    said = read_predictions(table, labels, k, predicted, score, threshold, options)
    findings = [*table.findings, *labels.findings, *said.findings]
    p = np.eye(len(classes))[said.decided] if said.p is None else said.p
    rows = np.flatnonzero((labels.y >= 0) & (said.decided >= 0) & ~np.isnan(p).any(axis=1))
    if not len(rows):
        raise RarebirdError(f"No row has both a label and a prediction in {predicted!r}.")
    if blank := int((labels.y >= 0).sum()) - len(rows):
        findings.append(
            Finding(
                "unlabelled-rows",
                said.columns[0],
                f"Set aside {count(blank, 'row')} with no prediction.",
            )
        )
    units, by = None, groups_column(table, options.groups)
    if by and np.ptp(codes := group_codes(table, by, findings)[rows]):
        units = codes
    attributes = learn_attributes(table, sensitive, options, kinds)
    groups: Any = read_groups(table, attributes, options)
    scored = Scored(
        labels.y[rows], p[rows], said.decided[rows], k, units, seed, sensitive=groups.iloc[rows]
    )
    taken = {labels.target.column.name, *said.columns, *groups, by}
    others = learn_columns(table, [n for n in table.columns if n not in taken], options, kinds)
    stand_ins = (
        proxies(others.frame(others.columns).iloc[rows], scored.sensitive) if others.columns else []
    )
    fairness = build_fairness(scored, classes, stand_ins, scores=said.p is not None)
    assert fairness  # There are groups.
    shown = [*COUNT_METRICS, *[*RANK_METRICS, *["brier"] * said.given] * (said.p is not None)]
    metrics = Assessment(scored).overall()
    findings += banding(attributes)
    for name in ("balanced_accuracy", "roc_auc"):
        if len(classes) == 2 and name in shown and (metrics[name].high or 1) < 0.5:
            message = (
                f"Read as pointing to {classes[k]!r}, these predictions are clearly worse than "
                f"chance. If they point to {classes[1 - k]!r}, give that as --positive."
            )
            findings.append(Finding("no-signal", said.columns[0], message))
            fairness.summary.insert(0, message)
            break
    report = Audit(
        table.name,
        labels.target.name,
        classes[k],
        predicted,
        {"kind": "audit", "rows": len(rows), "groups": by},
        {name: metrics[name] for name in shown},
        fairness,
        by_urgency(findings),
        {own.column.name: own.column.kind for own in attributes},
        [
            *fairness.summary,
            f"The rates are for {classes[k]!r}, in {count(len(rows), 'row')} of {table.name}.",
        ],
    )
    if folder:
        writers = (
            text_writer(report.to_html),
            text_writer(report.to_json),
            partial(write_csv, report.to_frame()),
        )
        folder.write(dict(zip(_FILES, writers, strict=True)))
    return report
