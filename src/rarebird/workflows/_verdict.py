"""What is kept of the scored rows, from which a report is built."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from rarebird.arrays import Flags
from rarebird.assess.audit import proxies
from rarebird.assess.importance import Importance
from rarebird.assess.metrics import Scored
from rarebird.assess.words import telling_words
from rarebird.data.dataset import Dataset
from rarebird.findings import Finding
from rarebird.neural import Losses
from rarebird.report import (
    LabelSetReport,
    Report,
    build_fairness,
    build_label_set_report,
    build_report,
)
from rarebird.study.dominant_column import DominantColumn
from rarebird.study.mitigation import TradeOff
from rarebird.study.model import AnyModel


@dataclass(eq=False)
class Extras:
    """What only training can show."""

    losses: list[Losses] = field(default_factory=list)
    trade_off: TradeOff | None = None
    one_column: DominantColumn | None = None
    #: With --split-by, which scored rows are related to an earlier row.
    returning: Flags | None = None


@dataclass(eq=False)
class Verdict:
    """What a report needs beside the model, for each label. It holds none of the features."""

    source: str
    scored: list[Scored]
    validation: dict[str, Any]
    findings: list[list[Finding]]
    extras: list[Extras]

    def report(
        self,
        model: AnyModel,
        prevalence: float | None,
        importance: Sequence[list[Importance]] = (),
        rows: Dataset | None = None,
    ) -> Report | LabelSetReport:
        """With `rows`, it also has their telling words and the stand-ins for groups."""
        used, stand_ins = [column.name for column in model.schema.columns], []
        if rows is not None and rows.sensitive is not None:
            stand_ins = proxies(rows.features[used], rows.sensitive)
        reports = [
            build_report(
                own,
                scored,
                data=self.source,
                validation=self.validation,
                findings=self.findings[label],
                importance=[i for i in importance[label] if i.column in used] if importance else [],
                words=[] if rows is None else telling_words(rows.each()[label], used),
                prevalence=prevalence,
                fairness=build_fairness(
                    scored, own.target.classes, stand_ins, own.fair, extras.trade_off
                ),
                losses=extras.losses,
                one_column=extras.one_column,
                returning=extras.returning,
            )
            for label, (own, scored, extras) in enumerate(
                zip(model.each, self.scored, self.extras, strict=True)
            )
        ]
        return reports[0] if len(reports) == 1 else build_label_set_report(reports, self.scored)
