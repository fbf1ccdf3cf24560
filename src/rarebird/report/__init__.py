"""Results as plain data, and the JSON and HTML views of them."""

from rarebird.report import _comparison_words as comparison_words
from rarebird.report._audit import Audit
from rarebird.report._comparison import Comparison
from rarebird.report._explanation import Case, Explanation, Reason
from rarebird.report._fairness import build_fairness
from rarebird.report._label_set import LabelSetReport, build_label_set_report
from rarebird.report._pretraining import Pretraining
from rarebird.report._report import Report, build_report, by_urgency

__all__ = [
    "Audit",
    "Case",
    "Comparison",
    "Explanation",
    "LabelSetReport",
    "Pretraining",
    "Reason",
    "Report",
    "build_fairness",
    "build_label_set_report",
    "build_report",
    "by_urgency",
    "comparison_words",
]
