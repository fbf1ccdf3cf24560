"""The only place where a recipe is fitted, and only ever on the rows given for training."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any, Self

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints, Rows, ratio, take_rows
from rarebird.catalog import Step
from rarebird.data.folds import VALIDATION, hold_out, make_folds, splits_of
from rarebird.data.unlabelled import Unlabelled
from rarebird.forms import Chain, ClassMap, Constant, Form, Sequences
from rarebird.neural import Losses
from rarebird.study.neural import goes_on
from rarebird.study.recipe import inner_split_too_late, resamples

BLOCK = 20_000  # rows scored at once


@dataclass(frozen=True, eq=False)
class Fitted:
    #: From the table's rows to the learner's own probabilities of the `classes` that it saw.
    forms: tuple[Form, ...]
    classes: Ints
    #: For every class, what undoes the resampling and the class weights.
    factors: Floats
    #: The learner's own probabilities for the test rows, of every class.
    plain: Floats | None
    notes: tuple[str, ...]
    losses: Losses | None = None

    @property
    def form(self) -> Form:
        """Gives probabilities of all the classes, at their real shares."""
        return Chain((*self.forms, self._placed(self.factors[self.classes])))

    def plain_form(self, skip: int = 0) -> Form:
        """Gives the learner's own, from the output of the first `skip` forms."""
        return Chain((*self.forms[skip:], self._placed(np.ones(len(self.classes)))))

    def _placed(self, factors: Floats) -> ClassMap:
        return ClassMap(self.classes, factors, len(self.factors))


def restored(plain: Floats, factors: Floats) -> Floats:
    """A learner's own probabilities, taken back to the real class shares."""
    p = plain * factors
    return p / p.sum(axis=1, keepdims=True)


class _Memo:
    """Results by key, each worked out once however many threads ask. A copy starts empty."""

    def __init__(self) -> None:
        self.values: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = {}

    def get[T](self, key: Hashable, make: Callable[[], T]) -> T:
        with self._locks.setdefault(key, Lock()):
            if key not in self.values:
                self.values[key] = make()
            return self.values[key]

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()


@dataclass(frozen=True, eq=False)
class Label:
    """One column of `Stage.y`."""

    name: str
    classes: Sequence[str]
    #: The training rows of each class, before any resampling.
    real: Ints
    positive: int = 1


@dataclass(frozen=True, eq=False)
class Stage:
    """Training rows after some steps, with test rows and the forms that took them along.

    A stage remembers what was made from it, so recipes that begin alike share that work.
    """

    X: Rows
    y: Ints  # a column for each label
    labels: tuple[Label, ...]
    seed: int
    weights: Floats | None = None
    groups: Ints | None = None
    test: Rows | None = None
    sensitive: Any = None  # a frame, with each row's group in each sensitive column
    sequences: Sequences | None = None
    #: For pretraining: the user's own groups, the columns that pair rows, and further rows.
    cases: Ints | None = None
    metadata: Any = None
    unlabelled: Unlabelled | None = None
    #: The fitted method of --pretrain.
    pretrainer: Any = None
    forms: tuple[Form, ...] = ()
    notes: tuple[str, ...] = ()
    #: Once the rows are resampled: the last stage of real rows, and the steps since.
    origin: Stage | None = None
    since: tuple[Step, ...] = ()
    memo: _Memo = field(default_factory=_Memo, init=False)

    def fit(self, steps: Sequence[Step], label: int) -> Fitted:
        """Run steps that end with a learner, for one of the labels."""
        step, *rest = steps
        if not rest:
            return self.memo.get((step, label), lambda: self._learn(step, label))
        if step.slot == "loss":
            return self.fit([rest[0].with_default("loss", f"({step})")], label)
        if step.slot == "pretrain" and rest[0].slot == "sampler" and goes_on(rest):
            self.after(rest[0], label)  # It gets the table. If it cannot take that, say so now.
        shared = len(self.labels) > 1 and self.memo.get(
            step, lambda: step.make().serves_all_labels(self.X)
        )
        key = step, None if shared else label
        stage = self.memo.get(key, lambda: self.after(step, label))
        if step.slot == "pretrain" and goes_on(rest):
            stage = replace(self, pretrainer=stage.pretrainer, notes=stage.notes)
        return stage.fit(rest, label)

    def forget(self, steps: Sequence[Step]) -> None:
        """Free what these first steps made."""
        for key, value in list(self.memo.values.items()):
            if isinstance(key, tuple) and key[0] == steps[0]:
                if len(steps) == 1:
                    self.memo.values.pop(key, None)
                else:
                    value.forget(steps[1:])

    def after(self, step: Step, label: int) -> Stage:
        method, y = step.make(self.seed), self.y[:, label]
        if step.slot == "sampler":
            X, labels = resample_labels(method, self.X, self.y, self.labels, label, self.sensitive)
            changes: dict[str, Any] = self._rows(method.sample_indices_)
            changes |= {"X": X, "y": labels, "sensitive": method.sensitive_}
            if method.weights_ is not None:
                changes["weights"] = changes.get("weights", 1) * method.weights_
        elif step.slot == "select" and not np.ptp(y):
            changes = {}
        else:
            if method.cross_validates and self.origin:
                raise inner_split_too_late(step)
            if step.slot == "pretrain":
                X = self._pretrain(method, y)
            elif step.slot == "encode":
                X = method.fit_transform(self.X, y, **self._asked(method))
            else:
                X = method.fit(self.X, y, **self._asked(method)).form_.apply(self.X)
            test = None if self.test is None else method.form_.apply(self.test)
            changes = {"X": X, "test": test, "forms": (*self.forms, method.form_)}
            changes |= {"pretrainer": method} if step.slot == "pretrain" else {}
            if (kept := getattr(method, "training_rows_", None)) is not None:
                changes |= self._rows(kept) | {"X": take_rows(X, kept)}
        if self.origin or resamples(step):
            changes |= {"origin": self.origin or self, "since": (*self.since, step)}
        return replace(self, notes=(*self.notes, *getattr(method, "notes_", ())), **changes)

    def _pretrain(self, method: Any, y: Ints) -> Rows:
        if method.multilabel and len(self.labels) > 1:
            y = (self.y == np.array([own.positive for own in self.labels])).astype(int)
        more, groups, metadata = None, self.cases, self.metadata
        if self.unlabelled and not method.labelled:
            pool = self.unlabelled.beside(self.cases)
            more = (
                Chain(self.forms).apply(pool.features)
                if len(pool.groups)
                else take_rows(self.X, slice(0))
            )
            groups = None if groups is None else np.r_[groups, pool.groups]
            metadata = None if metadata is None else pd.concat([metadata, pool.metadata])
        return method.fit_transform(
            self.X, y, unlabelled=more, groups=groups, metadata=metadata, sequences=self.sequences
        )

    def _asked(self, method: Any) -> dict[str, Any]:
        return {name: getattr(self, name) for name in method.asks if name != "validation"}

    def _rows(self, index: Ints) -> dict[str, Any]:
        names = "y", "weights", "groups", "sensitive", "cases", "metadata"
        given = {name: getattr(self, name) for name in names}
        return {
            name: take_rows(values, index) for name, values in given.items() if values is not None
        }

    def _part(self, train: Ints, test: Ints) -> Stage:
        rows = {"X": take_rows(self.X, train), "test": take_rows(self.X, test)}
        return replace(self, **rows, **self._rows(train))

    def _less_validation(self, label: int) -> tuple[Stage, Ints]:
        """These steps again without some real rows, now its test rows; and their classes."""
        real = self.origin or self
        held = hold_out(real.y[:, label], real.groups, VALIDATION, self.seed)
        stage = real._part(np.flatnonzero(~held), np.flatnonzero(held))
        for step in self.since:
            stage = stage.after(step, label)
        return stage, real.y[held, label]

    def out_of_fold(self, steps: Sequence[Step], label: int, folds: int) -> Floats:
        """The plain probabilities for these rows, each from the steps as fitted without it."""

        def parts() -> list[tuple[Ints, Stage]]:
            fold = make_folds(self.y[:, label], self.groups, folds, self.seed)
            return [(test, self._part(train, test)) for train, test in splits_of(fold)]

        p = np.empty((len(self.y), len(self.labels[label].classes)))
        for test, stage in self.memo.get(f"{folds} folds of label {label}", parts):
            p[test] = stage.fit(steps, label).plain
        return p

    def _learn(self, step: Step, label: int) -> Fitted:
        learner, real, stage = step.make(self.seed), self.labels[label].real, self
        classes, factors, notes = np.unique(self.y[:, label]), np.ones(len(real)), self.notes
        if len(classes) == 1:
            head: Form = Constant(np.ones(1))
        elif hasattr(learner, "assemble"):
            return learner.assemble(self, label)
        else:
            asked = self._asked(learner)
            if "validation" in learner.asks:
                stage, labels = self.memo.get(label, lambda: self._less_validation(label))
                asked["validation"] = stage.test, labels
            head = learner.fit(stage.X, stage.y[:, label], stage.weights, **asked).form_
            classes, notes = learner.classes_, notes + tuple(learner.notes_)
            seen = np.bincount(stage.y[:, label], stage.weights, len(real))
            factors[classes] = ratio(real, seen, 1.0)[classes] / learner.tilt_
            factors[classes] /= factors[classes].max()
        losses = getattr(learner, "losses_", None)
        fitted = Fitted((*stage.forms, head), classes, factors, None, notes, losses)
        start = self if stage is self else self.origin or self
        if start.test is None:
            return fitted
        form = fitted.plain_form(len(start.forms))
        return replace(fitted, plain=np.vstack([form.apply(b) for b in blocks_of(start.test)]))


def resample_labels(
    sampler: Any, X: Rows, y: Ints, labels: Sequence[Label], label: int, sensitive: Any
) -> tuple[Rows, Ints]:
    """Resample for one label, which the others follow, unless the sampler takes them all."""
    if not sampler.multilabel or len(labels) == 1:
        X, own = sampler.resample(X, y[:, label], labels[label].classes, sensitive)
        y = y[sampler.sample_indices_]
        y[:, label] = own
        return X, y
    positive, names = np.array([own.positive for own in labels]), [own.name for own in labels]
    X, present = sampler.resample(X, (y == positive).astype(int), names, sensitive)
    return X, np.where(present, positive, 1 - positive)


def blocks_of(X: Rows) -> list[Rows]:
    if X.shape[0] <= BLOCK:
        return [X]
    return [take_rows(X, slice(start, start + BLOCK)) for start in range(0, X.shape[0], BLOCK)]
