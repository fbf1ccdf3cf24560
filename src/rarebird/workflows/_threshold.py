"""`threshold`: what each threshold would do, and a model with another, without refitting."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rarebird.assess.curves import Outcomes
from rarebird.data.options import ReadOptions
from rarebird.data.readers import READERS
from rarebird.errors import RarebirdError, count
from rarebird.files import StrPath, check_free
from rarebird.findings import Finding
from rarebird.method import SHARE
from rarebird.neural.device import takes_device
from rarebird.parallel import Progress, silent
from rarebird.store import model_file, save_model
from rarebird.study.model import AnyModel, Model, joined
from rarebird.workflows._predict import as_model, one_label
from rarebird.workflows._scoring import NewRows, score_new

if TYPE_CHECKING:
    from rarebird.workflows._classifier import Classifier


@dataclass(frozen=True, repr=False)
class Thresholds:
    #: With any new threshold.
    model_: AnyModel
    #: `threshold`, and per 1,000 rows `found`, `missed`, `falsely_flagged` and `cleared`.
    table: pd.DataFrame
    #: The model's, if one threshold decides.
    threshold: float | None
    summary: list[str]
    findings: list[Finding]

    def __repr__(self) -> str:
        return "\n".join(self.summary)


def with_threshold(model: AnyModel, value: float, target: str | None) -> AnyModel:
    SHARE.check("The threshold", value)
    own = one_label(model, target)
    return joined(tuple(m.with_threshold(value) if m is own else m for m in model.each))


@takes_device
def threshold(
    model: "Classifier | AnyModel | StrPath",
    *,
    set: float | None = None,
    output: StrPath | None = None,
    force: bool = False,
    target: str | None = None,
    test: Any = None,
    jobs: int | None = None,
    device: str = "auto",
    progress: Progress = silent,
    **reading: Any,
) -> Thresholds:
    """Show what each threshold does per 1,000 rows, and with `set` give the model that one.

    The figures are of the rows that the model was scored on, or of the labelled table `test`.
    """
    if output is not None:
        if set is None:
            raise RarebirdError("-o saves a model with a new threshold. Give that with --set.")
        if Path(output).suffix.lower() in READERS.keys() - {""}:
            raise RarebirdError("-o is a model, not a table. End its name in .rarebird.")
        source = model_file(model) if isinstance(model, str | Path) else None
        check_free([Path(output)], force=force, inputs=[source, test])
    fitted, findings = as_model(model), list[Finding]()
    one_label(fitted, target).with_threshold(0.5)  # which refuses a fair rule
    if test is not None:
        fitted, findings = _rescored(fitted, test, ReadOptions(**reading), jobs, progress)
    fitted = fitted if set is None else with_threshold(fitted, set, target)
    own = one_label(fitted, target)
    if own.outcomes is None and set is None:
        raise RarebirdError(
            "This model was saved without its scores. Give labelled rows that it was not trained "
            "on with --test, or fit it again."
        )
    if output is not None:
        save_model(fitted, output)
    table = pd.DataFrame()
    if own.outcomes:
        cuts = np.union1d(own.outcomes.thresholds, [own.threshold or 0.5])
        table = pd.DataFrame({"threshold": cuts} | own.outcomes.per_thousand(cuts))
    return Thresholds(fitted, table, own.threshold, _summary(own), findings)


def _rescored(
    model: AnyModel, test: Any, options: ReadOptions, jobs: int | None, progress: Progress
) -> tuple[AnyModel, list[Finding]]:
    new = NewRows.read(test, model.schema, [own.target for own in model.each], options)
    results = score_new(model, new, jobs, progress)[1]
    each = (
        replace(own, outcomes=Outcomes.of(scored, own.threshold))
        for own, (scored, _) in zip(model.each, results, strict=True)
    )
    return joined(tuple(each)), list(dict.fromkeys(f for _, found in results for f in found))


def _summary(model: Model) -> list[str]:
    positive, outcomes = model.target.classes[model.positive], model.outcomes
    if model.threshold is None:
        lines = [f"The model weighs {positive!r} against the other classes, with no one threshold."]
    else:
        lines = [f"The model says {positive!r} at a probability of {model.threshold:.3g} or more."]
    if outcomes and model.threshold is not None:
        found, missed, flagged, _ = (
            own[0] for own in outcomes.per_thousand(np.array([model.threshold])).values()
        )
        lines.append(
            f"Per 1,000 rows, it then finds {found:.3g} cases, misses {missed:.3g} and falsely "
            f"flags {flagged:.3g}."
        )
    if outcomes:
        lines.append(
            f"The figures come from {count(outcomes.cases + outcomes.others, 'scored row')} with "
            f"{count(outcomes.cases, 'case')}. A threshold picked by them looks a little better "
            "than it is."
        )
    return lines
