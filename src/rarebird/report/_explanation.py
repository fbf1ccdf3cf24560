"""The reasons for single predictions."""

from dataclasses import dataclass

import pandas as pd

from rarebird.assess.reasons import Span
from rarebird.findings import Finding


@dataclass(frozen=True)
class Reason:
    column: str
    value: str
    typical: str
    effect: float


@dataclass(frozen=True)
class Case:
    row: int  # from 1
    ids: dict[str, str]
    prediction: str
    #: The class whose probability is explained.
    explained: str
    probability: float
    typical: float
    #: Largest effect first.
    reasons: list[Reason]
    #: Each text, in pieces.
    words: dict[str, list[Span]]


@dataclass(frozen=True, repr=False)
class Explanation:
    target: str
    cases: list[Case]
    summary: list[str]
    findings: list[Finding]

    def to_frame(self) -> pd.DataFrame:
        """A line for each row and column."""
        return pd.DataFrame(
            {f"id_{name}": value for name, value in case.ids.items()}
            | {"row": case.row, "prediction": case.prediction, "explained": case.explained}
            | {"probability": case.probability, "typical_probability": case.typical}
            | vars(reason)
            for case in self.cases
            for reason in case.reasons
        )

    def words_frame(self) -> pd.DataFrame:
        """A line for each word of each text, with its effect on the log-odds."""
        lines = [
            (case.row, column, case.explained, span.text, span.effect)
            for case in self.cases
            for column, spans in case.words.items()
            for span in spans
            if span.text.strip()
        ]
        return pd.DataFrame(lines, columns=["row", "column", "explained", "word", "effect"])

    def to_html(self) -> str:
        from rarebird.report._pages import render

        return render("reasons.html", e=self)

    def __repr__(self) -> str:
        return "\n".join(self.summary)
