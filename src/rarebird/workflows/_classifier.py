from copy import copy
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from rarebird.arrays import Array, Floats
from rarebird.data.prepare import without_photo
from rarebird.errors import RarebirdError, count
from rarebird.files import StrPath, check_free
from rarebird.findings import warn, warn_about_training
from rarebird.neural.device import running_on
from rarebird.parallel import silent
from rarebird.report import LabelSetReport, Report
from rarebird.store import load_model, save_model
from rarebird.study.model import AnyModel
from rarebird.workflows._fitting import fit_model
from rarebird.workflows._options import FitOptions
from rarebird.workflows._scoring import decide, unfamiliar
from rarebird.workflows._threshold import with_threshold
from rarebird.workflows._verdict import Verdict


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, BaseEstimator, FitOptions):
    """A calibrated blend of learners with a decision rule for skewed classes.

    The parameters are the flags of `rarebird fit`, with underscores for hyphens; docs/commands.md
    lists them. `X` is a pandas or polars frame, an array, a sparse matrix or the path of a table.

    `predict_proba` gives probabilities at the real class shares. `predict` applies the rule for
    `optimize`, so it is not their argmax. With several labels, both have a column for each label,
    the probability is that of its presence, and `classes_` and `threshold_` are lists.

    Attributes
    ----------
    classes_ : array
    threshold_ : float or None
        The probability at which the positive class is predicted, where the rule has one.
    findings_ : list of Finding
        What the checks noticed while fitting.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> Classifier(effort="quick").fit(X, y).predict(X[[0, 149]]).tolist()
    [0, 2]
    """

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Fit to the labels `y`, or else to the column of `X` that `target` names."""
        if y is None and self.target is None and not isinstance(X, str | Path):
            raise RarebirdError(
                "Classifier requires y to be passed, but the target y is None. "
                "Pass the labels, or name their column with target=."
            )
        with running_on(self.device):
            done = fit_model(X, self, silent, y, groups)
        self._adopt(done.model, done.verdict)
        warn_about_training(self.findings_)
        return self

    def _adopt(self, model: AnyModel, verdict: Verdict | None) -> Self:
        self.model_, self._verdict = model, verdict
        self.classes_: Any = _one_or_all([own.target.labels() for own in model.each])
        self.threshold_ = _one_or_all([own.threshold for own in model.each])
        self.findings_ = list(dict.fromkeys(chain(*verdict.findings))) if verdict else []
        self.n_features_in_ = model.schema.width
        self.__dict__.pop("feature_names_in_", None)
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.inputs, dtype=object)
        return self

    def _answers(self, X: Any, *, classes: bool) -> list[Array]:
        """For each label, the probabilities or the classes."""
        check_is_fitted(self)
        schema, models = self.model_.schema, self.model_.each
        table = schema.read(X, self, every_row=True)
        features, findings = schema.features(table, self)
        groups, notices = models[0].groups_in(table, self) if classes else (None, [])
        warn(findings + notices)
        if len(unread := np.flatnonzero(without_photo(features))):
            raise RarebirdError(
                f"No photo can be read for {count(len(unread), 'row')}, the first at position "
                f"{unread[0]}. rarebird.predict leaves such rows blank, and answers for the rest."
            )
        with running_on(self.device):
            warn(unfamiliar(self.model_, features)[1])
            every = [own.probabilities(features, self.jobs) for own in models]
            if not classes:
                return every
            answers = zip(models, decide(self.model_, every, features, groups), strict=True)
        return [own.target.labels()[decided] for own, (_, decided) in answers]

    def predict_proba(self, X: Any) -> Floats:
        every = self._answers(X, classes=False)
        pairs = zip(self.model_.each, every, strict=True)
        return (
            every[0] if len(every) == 1 else np.column_stack([p[:, m.positive] for m, p in pairs])
        )

    def predict(self, X: Any) -> Array:
        labels = self._answers(X, classes=True)
        return labels[0] if len(labels) == 1 else np.column_stack(labels)

    def report(self) -> Report | LabelSetReport:
        """The figures from cross-validation, or from the held-out rows if there were any.

        `rarebird.fit` also measures which columns matter.
        """
        check_is_fitted(self)
        if self._verdict is None:
            raise RarebirdError(
                "A loaded or changed model has no scored rows. Use rarebird.evaluate."
            )
        return self._verdict.report(self.model_, self.prevalence)

    def with_threshold(self, threshold: float, target: str | None = None) -> Self:
        """A copy that says the positive class from this probability on. Nothing is refitted."""
        check_is_fitted(self)
        return copy(self)._adopt(with_threshold(self.model_, threshold, target), None)

    def save(self, path: StrPath, *, force: bool = False) -> None:
        """Write the model file that `rarebird.load` and the commands read."""
        check_is_fitted(self)
        check_free([Path(path)], force=force)
        save_model(self.model_, path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.allow_nan = inputs.sparse = inputs.string = True
        return tags


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


def load(path: StrPath) -> Classifier:
    """Open a model file as a fitted `Classifier`. No code in the file is run."""
    model = load_model(path)
    first, *others = model.each
    return Classifier(
        target=_one_or_all([own.target.name for own in model.each]),
        optimize=first.history.optimize,
        positive=None if others else first.target.classes[first.positive],
        seed=first.history.seed,
    )._adopt(model, None)
