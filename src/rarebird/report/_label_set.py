"""The report on a model with several labels to a row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from rarebird.assess.labels import joint_draws
from rarebird.assess.metrics import Scored, estimates
from rarebird.assess.resample import Estimate, Resampler
from rarebird.errors import listing
from rarebird.findings import Finding
from rarebird.report import _words
from rarebird.report._report import Document, Report, by_urgency


@dataclass(repr=False)
class LabelSetReport(Document):
    """What `report.json` holds. docs/report.md describes each field."""

    data: str
    target: list[str]
    validation: dict[str, Any]
    metrics: dict[str, Estimate]
    findings: list[Finding]
    columns: dict[str, str]
    #: The whole report on each label alone.
    labels: list[Report]
    summary: list[str]
    methods: str

    def to_html(self) -> str:
        from rarebird.report._charts import label_chart
        from rarebird.report._pages import render

        return render("labels.html", r=self, chart=label_chart(self.labels))


def build_label_set_report(reports: list[Report], scored: Sequence[Scored]) -> LabelSetReport:
    first, one = reports[0], scored[0]
    resampler = Resampler(len(one.y), one.groups, one.seed)
    metrics = estimates(joint_draws(scored, resampler), resampler)
    times = Counter(finding for report in reports for finding in set(report.findings))
    findings = [
        f if times[f] == len(reports) else replace(f, message=f"For {r.target!r}: {f.message}")
        for r in reports
        for f in r.findings
    ]
    found = {r.target: r.positive_class["sensitivity"] for r in reports}
    found = {name: own for name, own in found.items() if own.value is not None}
    summary = [
        f"Over {len(reports)} labels, the model's mean balanced accuracy is "
        f"{_words.percent(metrics['balanced_accuracy'])}, where guessing gives 50%.",
        f"It gets {_words.percent(metrics['accuracy'])} of single labels right, and all of a "
        f"row's labels in {_words.percent(metrics['subset_accuracy'])} of rows.",
    ]
    if found:
        worst, best = (end(found, key=lambda name: found[name].value or 0) for end in (min, max))
        summary.append(
            f"Of 100 rows with a label, it finds from {_words.per_100(found[worst].value)} "
            f"({worst!r}) to {_words.per_100(found[best].value)} ({best!r})."
        )
    summary += [
        f"For {r.target!r}: {line}"
        for r in reports[:6]
        if r.fairness
        for line in r.fairness.summary
    ]
    summary += [f"For {r.target!r}: {r.one_column.sentence}" for r in reports[:6] if r.one_column]
    summary += [*_words.encoders_used(reports), *_words.how_validated(first.validation)]
    summary.append(f"These figures come from {_words.scored_rows(first.validation)}.")
    names = [report.target for report in reports]
    methods = (
        f"Each of {len(names)} labels ({listing(names)}) was given its own model, calibration and "
        "threshold, on the same folds, which were stratified by all the labels. For the first: "
    )
    return LabelSetReport(
        first.data,
        names,
        first.validation,
        metrics,
        by_urgency(dict.fromkeys(findings)),
        first.columns,
        reports,
        summary,
        methods + first.methods,
    )
