"""HTML pages, each one file that opens offline."""

from functools import cache
from typing import Any

from rarebird.report._words import resampled

METRICS = {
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
    "cost": ("Mean cost", "Of each row's decision, by the cost file; lower is better"),
    "micro_f1": ("Micro F1", "F1 over all rows and labels together, so common labels count most"),
    "hamming_loss": ("Hamming loss", "The share of single labels that are wrong; lower is better"),
    "subset_accuracy": ("Subset accuracy", "The share of rows whose labels are all right"),
}


RATES = {
    "accuracy": "accuracy",
    "recall": "recall",
    "false_positive_rate": "false-positive rate",
    "precision": "precision",
    "selection_rate": "selection rate",
    "roc_auc": "ROC AUC",
    "calibration": "calibration",
    "equalized_odds": "equalized odds",
}


@cache
def _templates() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader("rarebird.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, **values: Any) -> str:
    return (
        _templates()
        .get_template(template)
        .render(**values, metric_words=METRICS, rate_words=RATES, resampled=resampled)
    )
