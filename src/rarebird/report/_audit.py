"""The result of `audit`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from rarebird.assess.resample import Estimate
from rarebird.findings import Finding
from rarebird.report._fairness import Fairness
from rarebird.report._report import Document


@dataclass(repr=False)
class Audit(Document):
    """What `report.json` holds. docs/fairness.md describes each field."""

    data: str
    target: str
    positive: str
    predicted: str
    validation: dict[str, Any]
    metrics: dict[str, Estimate]
    fairness: Fairness
    findings: list[Finding]
    columns: dict[str, str]
    summary: list[str]

    def to_frame(self) -> pd.DataFrame:
        """`groups.csv`: a row for each group and class."""
        rows = [
            {"sensitive": view.title, "group": own.name, "class": view.label}
            | {"rows": own.rows, "events": own.events, "predicted": own.predicted}
            | {
                f"{name}{end}": float("nan") if figure is None else figure
                for name, rate in own.rates.items()
                for end, figure in zip(("", "_low", "_high"), vars(rate).values(), strict=True)
            }
            for view in self.fairness.views
            for own in view.groups
        ]
        return pd.DataFrame(rows)

    def to_html(self) -> str:
        from rarebird.report._fairness_charts import fairness_charts
        from rarebird.report._pages import render

        return render("audit.html", r=self, charts=fairness_charts(self.fairness))
