import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from rarebird.arrays import Flags
from rarebird.assess.curves import Curves, curves
from rarebird.assess.importance import Importance
from rarebird.assess.metrics import Assessment, Scored
from rarebird.assess.resample import Estimate
from rarebird.assess.words import TellingWords
from rarebird.findings import Finding
from rarebird.forms import Backbone, Pretrained
from rarebird.neural import Losses
from rarebird.report import _words
from rarebird.report._fairness import Fairness
from rarebird.study.dominant_column import DominantColumn
from rarebird.study.model import Model
from rarebird.study.robustness import Curve

#: Findings that change what the figures mean come before those about reading the file.
_FIRST = (
    "recipe-failed",
    "leak",
    "synthetic-rows",
    "model-holds",
    "seen-in",
    "no-signal",
    "near-perfect",
    "aim",
    "ngrams-only",
    "levelled-down",
    "gap-remains",
    "one-column",
    "strong",
    "unseen-class",
    "repeating",
    "repeated-subjects",
    "runs-in-time",
    "near-copies",
    "small",
    "few",
)


def _shareable(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A dataclass's fields for a report, in which a finding leaves out its private parts."""
    values = dict(pairs)
    if "private" in values:
        finding = Finding(**values)
        return {"code": finding.code, "column": finding.column, "message": finding.public_message}
    return values


class Document:
    """A dataclass of results, which prints as its summary."""

    summary: list[str]

    def to_json(self) -> str:
        fields = asdict(self, dict_factory=_shareable)  # type: ignore[call-overload]
        ordered = {name: fields[name] for name in ("summary", "findings", "metrics")} | fields
        return json.dumps(ordered, indent=1, ensure_ascii=False, allow_nan=False) + "\n"

    def __repr__(self) -> str:
        return "\n".join(self.summary)


@dataclass(frozen=True)
class Subset:
    """The figures for some of the scored rows."""

    rows: int
    #: How many of them are of the positive class.
    cases: int
    metrics: dict[str, Estimate]


@dataclass(repr=False)
class Report(Document):
    """What `report.json` holds. docs/report.md describes each field."""

    data: str
    target: str
    positive: str
    #: How the scored rows were kept from training, and how many there are.
    validation: dict[str, Any]
    metrics: dict[str, Estimate]
    classes: list[dict[str, Any]]
    confusion: list[list[int]]
    decision: dict[str, Any]
    prevalence: float | None
    findings: list[Finding]
    columns: dict[str, str]
    importance: list[Importance]
    words: list[TellingWords]
    #: The pretrained encoders that the model needs.
    encoders: list[dict[str, str | None]]
    leaderboard: list[dict[str, Any]]
    curves: Curves
    fairness: Fairness | None
    losses: list[Losses]
    seed: int
    data_hash: str
    versions: dict[str, str]
    #: A column that carries most of the skill, with the ROC AUC with it and without it.
    one_column: DominantColumn | None = None
    #: With --split-by and related rows, the figures for returning and for new subjects.
    subjects: dict[str, Subset] | None = None
    robustness: list[Curve] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)
    methods: str = ""

    @property
    def positive_class(self) -> dict[str, Any]:
        return next(entry for entry in self.classes if entry["label"] == self.positive)

    def to_html(self) -> str:
        from rarebird.report._charts import draw_charts
        from rarebird.report._pages import render

        return render("report.html", r=self, charts=draw_charts(self))


def build_report(
    model: Model,
    scored: Scored,
    *,
    data: str,
    validation: dict[str, Any],
    findings: list[Finding],
    importance: list[Importance],
    words: list[TellingWords],
    prevalence: float | None,
    fairness: Fairness | None,
    losses: list[Losses],
    one_column: DominantColumn | None,
    returning: Flags | None,
) -> Report:
    assessment, history, labels = Assessment(scored), model.history, model.target.classes
    metrics, rates = assessment.overall(), assessment.by_class()
    if prevalence is not None:
        for own, adjusted in zip(rates, assessment.by_class(prevalence), strict=True):
            own |= {f"{name}_at_prevalence": value for name, value in adjusted.items()}
    rows = scored.confusion.sum(axis=1).tolist()
    gain = None if model.fair else getattr(model.rule, "gain", None)
    report = Report(
        data=data,
        target=model.target.name,
        positive=labels[model.positive],
        validation=validation | {"rows": len(scored.y)},
        metrics=metrics,
        classes=[
            {
                "label": label,
                "rows": rows[k],
                "training_rows": int(model.class_counts[k]),
                **rates[k],
            }
            for k, label in enumerate(labels)
        ],
        confusion=scored.confusion.tolist(),
        decision={
            "aim": history.aim,
            "threshold": model.threshold,
            "gain": None if gain is None else np.asarray(gain).tolist(),
            "fair": model.fair.criterion if model.fair else None,
            "fold_thresholds": scored.thresholds,
        },
        prevalence=prevalence,
        findings=by_urgency(
            [*findings, *_extreme(metrics["roc_auc"]), *(fairness.findings if fairness else ())]
        ),
        columns=model.schema.kinds,
        importance=importance,
        words=words,
        encoders=list(
            {
                part.digest: {"name": part.name, "revision": part.revision, "sha256": part.digest}
                for part in model.scorer.parts()
                if isinstance(part, Pretrained | Backbone) and part.digest
            }.values()
        ),
        leaderboard=[
            {"recipe": line.recipe, "weight": line.weight, **dict(line.metrics)}
            for line in history.leaderboard
        ],
        curves=curves(scored, model.threshold),
        fairness=fairness,
        losses=losses,
        seed=history.seed,
        data_hash=history.data_hash,
        versions=dict(history.versions),
        one_column=one_column,
        subjects=None
        if returning is None
        else {"returning": _subset(scored, returning), "new": _subset(scored, ~returning)},
    )
    report.summary, report.methods = _words.summary(report), _words.methods(report, history.methods)
    return report


def _subset(scored: Scored, among: Flags) -> Subset:
    rows = np.flatnonzero(among)
    if not len(rows):
        return Subset(0, 0, {})
    units = (
        None if scored.groups is None or not np.ptp(scored.groups[rows]) else scored.groups[rows]
    )
    part = replace(scored.take(rows), groups=units, seed=scored.seed)
    return Subset(len(rows), int((part.y == part.positive).sum()), Assessment(part).overall())


def _extreme(auc: Estimate) -> list[Finding]:
    if (auc.value or 0) >= 0.999 and (auc.low or 0) >= 0.95:
        message = (
            "The model is almost never wrong, which real data seldom allows. Check that the "
            "columns that matter most are known before the outcome."
        )
        return [Finding("near-perfect", None, message)]
    if auc.low is None or auc.low > 0.5:
        return []
    message = (
        f"These rows do not show that the model beats chance: its ROC AUC is {auc.value:.2f} "
        f"({auc.low:.2f} to {auc.high:.2f}), and chance is 0.5. Do not rely on it."
    )
    return [Finding("no-signal", None, message)]


def by_urgency(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=_urgency)


def _urgency(finding: Finding) -> int:
    return next(
        (i for i, start in enumerate(_FIRST) if finding.code.startswith(start)), len(_FIRST)
    )
