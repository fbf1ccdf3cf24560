"""A comparison's sentences."""

from rarebird.assess.resample import DRAWS, Estimate
from rarebird.errors import count
from rarebird.report._comparison import Comparison
from rarebird.report._words import how_validated, resampled, scored_rows
from rarebird.study.ranking import ALPHA, Result

_METRICS = {
    "macro_f1": "macro F1",
    "mcc": "Matthews correlation",
    "roc_auc": "ROC AUC",
    "cost": "mean cost",
}
_ENOUGH = 10  # splits, below which the t-test has little power
_TESTS = {
    "corrected-t": "the corrected resampled t-test of Nadeau and Bengio (2003) over the splits",
    "bootstrap": "a paired bootstrap of the scored rows, which takes the training rows as given",
}


def _figure(own: Estimate, spec: str = ".3f") -> str:
    if own.value is None:
        return "undefined"
    return f"{own.value:{spec}} ({own.low:{spec}} to {own.high:{spec}})"


def _metric(report: Comparison) -> str:
    return _METRICS.get(report.metric, report.metric.replace("_", " "))


def _rows(report: Comparison) -> str:
    repeats = report.validation["repeats"]
    return scored_rows(report.validation) + f", repeated {repeats} times" * (repeats > 1)


def _verdict(report: Comparison, ran: list[Result], what: str) -> list[str]:
    base, metric = report.baseline, _metric(report)
    if base is None:
        return ["The baseline failed, so nothing could be tested against it."]
    baseline = f"the baseline, {report.short(base.recipe)} with {what}"
    tested = [line for line in ran if line.p_adjusted is not None]
    better, worse = ([r for r in tested if r.verdict == kind] for kind in ("better", "worse"))
    if not tested:
        why = "these rows are too few for a test" if len(ran) > 1 else "no other recipe ran"
        return [f"Nothing was tested against {baseline}: {why}."]
    top = (better or tested)[0]
    lines = [
        f"{len(better):,} of {count(len(tested), 'recipe')} beat {baseline}."
        if better
        else f"Nothing beat {baseline}, by more than chance would explain.",
        f"The baseline's {metric} is {_figure(base.metrics[report.metric])}. The best "
        f"{'of those that beat it' if better else 'other recipe'}, {report.name(top)}, differs by "
        f"{_figure(top.difference, '+.3f')}, with an adjusted p of {top.p_adjusted:.2g}.",
    ]
    lines += [f"{count(len(worse), 'recipe')} did clearly worse."] * bool(worse)
    about = report.validation
    splits = about["repeats"] * (about["folds"] if about["kind"] == "cross-validation" else 1)
    if report.test == "corrected-t" and splits < _ENOUGH and len(better + worse) < len(tested):
        lines.append(f"With {splits} splits only a large gap can show; more --repeats would help.")
    return lines


def summary(report: Comparison, *, named_baseline: bool) -> list[str]:
    ran, metric = [line for line in report.results if not line.error], _metric(report)
    what = "a moved threshold" if named_baseline else "no remedy and a moved threshold"
    lines, best = _verdict(report, ran, what), ran[0]
    if best is not report.baseline:
        own = best.metrics[report.metric]
        line = f"{report.name(best)} ranks first, and its {metric} is {_figure(own)}."
        after, value = report.after_picking, own.value
        if after is not None and f"{after:.3f}" != f"{value:.3f}":
            line += f" Being picked from {len(ran):,} flatters it: expect nearer {after:.3f}."
        elif after is None and len(ran) > 2:
            line += f" Being picked from {len(ran):,} on these same rows flatters it."
        lines.append(line)
    for other in (reference for reference in report.references if not reference.levels):
        for name, figure in other.metrics.items():
            lines.append(
                f"For reference, the {name.replace('_', ' ')} of {other.source} is {figure:.3f}."
            )
    if failed := len(report.results) - len(ran):
        lines.append(f"{count(failed, 'recipe')} failed; the findings say why.")
    plain = any(line.levels["decisions"] == "plain" for line in ran)
    scoring = (
        "Recipes marked plain are scored by their own decisions, and the others"
        if plain
        else "Every recipe is scored"
    )
    lines += how_validated(report.validation)
    return [*lines, f"{scoring} after the decision layer. The figures come from {_rows(report)}."]


def methods(report: Comparison) -> str:
    about, versions = report.validation, ", ".join(map(" ".join, report.versions.items()))
    unit = resampled(about)
    layer = (
        "the other folds"
        if about["kind"] == "cross-validation"
        else f"{about['folds']}-fold cross-validation of the training rows"
    )
    plain = any(line.levels["decisions"] == "plain" for line in report.results)
    return (
        f"{count(len(report.results), 'recipe')} were compared on the same stratified splits: "
        f"{_rows(report)}. Encoding, selection and resampling were fitted to each split's training "
        "rows only, and only real rows were scored. "
        + "Recipes marked plain predicted the class that their learner found likeliest. "
        * plain
        + "In the decision layer, probabilities were restored to the observed class shares and "
        f"calibrated, and the decision rule aimed at {report.aim}; both were fitted to {layer}. "
        f"Recipes were ranked by {_metric(report)}, and each was tested against the baseline with "
        f"{_TESTS[report.test]}. The p-values are two-sided, and were adjusted by Holm's method at "
        f"a level of {ALPHA}; the intervals of differences are not adjusted. The 95% intervals of "
        f"metrics are from a Bayesian bootstrap of {unit} ({DRAWS:,} draws, Jeffreys prior). "
        f"Software: {versions}; seed {report.seed}. Data SHA-256: {report.data_hash}."
    )
