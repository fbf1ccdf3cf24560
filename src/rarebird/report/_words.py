"""The report's sentences."""

from typing import TYPE_CHECKING, Any

from rarebird.assess.resample import DRAWS, Estimate
from rarebird.errors import count, in_words, listing

if TYPE_CHECKING:
    from rarebird.report._report import Report

_FIXED_SPLITS = "split-by", "test"  # The rows to score were given, and not drawn.


def per_100(share: float | None) -> str:
    """Whole numbers, except where rounding would say "none" or "all" untruly.

    >>> per_100(0.874), per_100(0.002), per_100(0.9991), per_100(1.0)
    ('87', '0.2', '99.9', '100')
    """
    value = 100 * (share or 0)
    if 0 < value < 1 or 99 < value < 100:
        return f"{min(max(value, 0.1), 99.9):.1f}"
    return f"{value:,.0f}"


def percent(estimate: Estimate) -> str:
    value, low, high = (
        f"{100 * (x or 0):.1f}" for x in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value}% ({low} to {high})"


def scored_rows(about: dict[str, Any]) -> str:
    rows, column = count(about["rows"], "row"), about.get("column")
    return {
        "cross-validation": f"{about.get('folds')}-fold cross-validation on {rows}",
        "one-fold": f"one fold of {rows}, since fine-tuning for every fold would take too long",
        "test-folder": f"the {rows} of the test folder",
        "holdout": f"{rows} held out at random before training",
        "split-by": f"{rows} with a later {column!r} than any that the tested model had seen",
        "test": f"{rows} of {about.get('source')}",
    }[about["kind"]]


def summary(report: Report) -> list[str]:
    name = repr(report.positive)
    at = [entry["label"] for entry in report.classes].index(report.positive)
    own, lines = report.classes[at], []
    total, found = report.validation["rows"], own["sensitivity"]
    alarms = sum(row[at] for row in report.confusion) - report.confusion[at][at]
    if own["rows"]:
        lines.append(
            f"Of 100 {name} cases, the model finds {per_100(found.value)} "
            f"(95% interval {per_100(found.low)} to {per_100(found.high)})"
            + (f", judging by only {count(own['rows'], 'case')}." if own["rows"] < 30 else ".")
        )
    else:
        lines.append(f"These rows hold no {name} case, so they cannot show how many it finds.")
    if total > own["rows"]:
        line = (
            f"It raises a false alarm for {per_100(alarms / (total - own['rows']))} "
            "of 100 other cases"
        )
        right = own["ppv"].value
        lines.append(
            line + ("." if right is None else f", so {per_100(right)}% of its alarms are right.")
        )
    if (adjusted := own.get("ppv_at_prevalence")) and adjusted.value is not None:
        lines.append(
            f"Where {100 * (report.prevalence or 0):g}% of cases are {name}, "
            f"{per_100(adjusted.value)}% of its alarms would be right."
        )
    commonest = max(report.classes, key=lambda entry: entry["training_rows"])
    present = sum(entry["rows"] > 0 for entry in report.classes)
    guess = "all, with a false alarm for all other cases" if commonest is own else "none"
    accuracy, guessed = percent(report.metrics["accuracy"]), 100 * commonest["rows"] / total
    if present > 1:
        lines += [
            f"Its balanced accuracy is {percent(report.metrics['balanced_accuracy'])} and its "
            f"accuracy {accuracy}.",
            f"Always guessing {commonest['label']!r} finds {guess}, for a balanced accuracy of "
            f"{100 * bool(commonest['rows']) / present:.1f}% and an accuracy of {guessed:.1f}%.",
        ]
    else:
        lines.append(f"All these rows are of one class, and its accuracy on them is {accuracy}.")
    return [
        *lines,
        *(report.fairness.summary if report.fairness else ()),
        *([report.one_column.sentence] if report.one_column else ()),
        *_subjects(report),
        *encoders_used([report]),
        *how_validated(report.validation),
        f"These figures come from {scored_rows(report.validation)}.",
    ]


def _subjects(report: Report) -> list[str]:
    if report.subjects is None:
        return []
    if not report.subjects["new"].rows:
        return ["Every scored row is of a returning subject, so these are no figures for new ones."]
    if not report.subjects["returning"].rows:
        return ["Every scored row is of a new subject."]
    parts = []
    for name, subset in report.subjects.items():
        auc, rows = subset.metrics["roc_auc"], f"the {count(subset.rows, 'row')} of {name} subjects"
        figure = (
            "unknown" if auc.value is None else f"{auc.value:.2f} ({auc.low:.2f} to {auc.high:.2f})"
        )
        parts.append(f"{figure} for {rows}")
    return [f"Its ROC AUC is {' and '.join(parts)}."]


def how_validated(about: dict[str, Any]) -> list[str]:
    """Sentences on the columns and rows that were not used, and on what was kept together."""
    lines = []
    if unused := about.get("unused_sensitive"):
        one = len(unused) == 1
        used = "was not used as a predictor" if one else "were not used as predictors"
        lines.append(f"The sensitive column{'' if one else 's'} {listing(unused)} {used}.")
    if synthetic := about.get("synthetic_rows"):
        lines.append(f"{count(synthetic, 'oversampled row')} took no part in training or scoring.")
    if together := about.get("kept_together"):
        splits = "Within training, every fold" if about["kind"] in _FIXED_SPLITS else "Every split"
        lines.append(f"{splits} kept together {in_words(together)}.")
    elif about.get("grouping") is False:
        lines.append(
            "As asked, no rows were kept together, so related rows would flatter the figures."
        )
    if refitted := about.get("refitted_rows"):
        lines.append(
            f"After the test, the saved model was refitted on all {count(refitted, 'row')}."
        )
    return lines


def resampled(about: dict[str, Any]) -> str:
    """What the intervals resample."""
    if about.get("groups") and len(about.get("kept_together", ())) <= 1:
        return f"whole groups of {about['groups']!r}"
    return "whole sets of related rows" if about.get("resampled_sets") else "rows"


def encoders_used(reports: list[Report]) -> list[str]:
    lines = [
        f"It uses the pretrained encoder {own['name']}, "
        + (
            f"revision {own['revision'][:12]}."
            if own["revision"]
            else f"SHA-256 {str(own['sha256'])[:12]}."
        )
        for report in reports
        for own in report.encoders
    ]
    if not lines and "text" in reports[0].columns.values():
        lines = ["It uses no pretrained encoder."]
    return list(dict.fromkeys(lines))


def methods(report: Report, training: str) -> str:
    about = report.validation
    scoring = f"Performance was estimated from {scored_rows(report.validation)}"
    if part := {"cross-validation": "fold", "one-fold": "part"}.get(about["kind"]):
        scoring += (
            f"; the blend weights, calibration and decision rule applied to each {part} were "
            f"fitted to the other {part}s."
        )
    elif "refitted_rows" in about:
        scoring += ", by a model that was trained in the same way on the earlier rows alone."
    else:
        scoring += f" (SHA-256 {about['hash']})." if "hash" in about else "."
    unit = resampled(about)
    versions = ", ".join(f"{name} {version}" for name, version in report.versions.items())
    training = " ".join([training, *encoders_used([report])])
    return (
        f"{training} {scoring} The 95% intervals are from a Bayesian bootstrap of {unit} "
        f"({DRAWS:,} draws, Jeffreys prior). Software: {versions}; seed {report.seed}. "
        f"Training data SHA-256: {report.data_hash}."
    )
