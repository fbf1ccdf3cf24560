"""`predict`, kept clear of scikit-learn, whose import takes longer than most predictions."""

import os
from typing import TYPE_CHECKING, Any

import pandas as pd

from rarebird.data.options import Names, ReadOptions
from rarebird.data.prepare import without_photo
from rarebird.data.write import csv_output
from rarebird.errors import RarebirdError, listing, suggest
from rarebird.files import StrPath
from rarebird.neural.device import takes_device
from rarebird.parallel import Progress, silent
from rarebird.spelling import key
from rarebird.store import load_model
from rarebird.study.model import AnyModel, Model
from rarebird.workflows._scoring import decide, id_columns, prediction_table, unfamiliar

if TYPE_CHECKING:
    from rarebird.workflows._classifier import Classifier


def as_model(model: "Classifier | AnyModel | StrPath") -> AnyModel:
    if isinstance(model, AnyModel):
        return model
    if isinstance(model, str | os.PathLike):
        return load_model(model)
    if not hasattr(model, "model_"):
        raise RarebirdError("Give a fitted Classifier, or the path of a model file.")
    return model.model_


def one_label(model: AnyModel, target: str | None) -> Model:
    by_name = {key(own.target.name): own for own in model.each}
    names = [own.target.name for own in model.each]
    if target is None and len(names) > 1:
        raise RarebirdError(
            f"This model has several labels. Name one with --target: {listing(names)}."
        )
    if key(target or names[0]) not in by_name:
        raise RarebirdError(
            f"--target: the model has no label {target!r}. {suggest(target, names)}"
        )
    return by_name[key(target or names[0])]


@takes_device
def predict(
    model: "Classifier | AnyModel | StrPath",
    data: Any,
    *,
    output: StrPath | None = None,
    force: bool = False,
    id: Names = None,
    jobs: int | None = None,
    device: str = "auto",
    progress: Progress = silent,
    **reading: Any,
) -> pd.DataFrame:
    """A row for each row of `data`: `prediction` and `p_<class>`, with findings in `attrs`."""
    save = csv_output(output, force=force, inputs=[data, model])
    fitted, options = as_model(model), ReadOptions(**reading)
    progress("Reading", 0, 1)
    table = fitted.schema.read(data, options, id, every_row=True)
    features, findings = fitted.schema.features(table, options)
    groups, notices = fitted.each[0].groups_in(table, options)
    ids = id_columns(fitted, table, id)
    progress("Reading", 1, 1)
    p = [own.probabilities(features, jobs, progress) for own in fitted.each]
    marks, strange = unfamiliar(fitted, features)
    frame = prediction_table(
        fitted, table, ids, decide(fitted, p, features, groups), marks, without_photo(features)
    )
    save(frame)
    if isinstance(data, pd.DataFrame) and fitted.schema.long is None:
        frame.index = data.index
    frame.attrs["findings"] = findings + notices + strange
    return frame
