"""HTML pages, each one file that opens offline."""

from functools import cache
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

if TYPE_CHECKING:
    from rarebird.report._report import Report

_METRICS = {
    "balanced_accuracy": ("Balanced accuracy", "The mean of the classes' sensitivities"),
    "accuracy": ("Accuracy", "The share of all rows that are right; flatters skewed data"),
    "macro_f1": ("Macro F1", "The mean of the classes' F1, which balances sensitivity and PPV"),
    "kappa": ("Cohen's kappa", "Agreement beyond chance; 0 is guessing"),
    "mcc": ("Matthews correlation", "Correlation of predicted and actual class; 0 is guessing"),
    "roc_auc": ("ROC AUC", "How often a case outranks a non-case; 0.5 is guessing"),
    "average_precision": (
        "Average precision",
        "Area under the precision-recall curve; guessing gives the class's share",
    ),
    "brier": (
        "Brier score",
        "Squared error of the probabilities, summed over classes; lower is better",
    ),
}


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader("rarebird.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


def report_page(report: "Report") -> str:
    from rarebird.report._charts import draw_charts

    return render("report.html", r=report, charts=draw_charts(report), metric_words=_METRICS)
