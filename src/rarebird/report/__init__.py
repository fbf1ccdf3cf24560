"""Results as plain data, and the JSON and HTML views of them."""

from rarebird.report._explanation import Case, Explanation, Reason
from rarebird.report._report import Report, build_report

__all__ = ["Case", "Explanation", "Reason", "Report", "build_report"]
