"""Learners made of other recipes. They ask the stage for their members, which are then shared."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.catalog import PLUS, Step, entry, split_outside, unbracket
from rarebird.encoders import UsesNetwork
from rarebird.errors import RarebirdError
from rarebird.forms import Beside, Chain, Form, Vote
from rarebird.learners import Learner, TableLearner
from rarebird.method import new_seed, whole
from rarebird.study.recipe import Recipe
from rarebird.study.stage import Fitted, Label, Stage


class Composite(Learner):
    """`balance` goes to each learner inside that does not set its own."""

    def recipes(self) -> list[Recipe]:
        raise NotImplementedError

    def assemble(self, stage: Stage, label: int) -> Fitted:
        return stage.fit(self._steps(self.recipes()[0]), label)

    def check_parameters(self) -> None:
        super().check_parameters()
        for step in (step for recipe in self.recipes() for step in recipe.checked().steps):
            if step.encodes or entry(step.name).before_encoder:
                raise RarebirdError(
                    f"the members share the features of --encode, so {step.name!r} cannot be one."
                )

    def _steps(self, recipe: Recipe) -> tuple[Step, ...]:
        *first, learner = recipe.steps
        return *first, learner.with_default("balance", self.balance) if self.balance else learner

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        label = Label("y", [str(name) for name in self.classes_], np.bincount(y))
        given = weights / self.tilt_[y]
        stage = Stage(X, y[:, None], (label,), new_seed(rng), given / given.mean())
        fitted = self.assemble(stage, 0)
        self.tilt_, self.notes_ = 1 / fitted.factors, list(fitted.notes)
        return fitted.plain_form()


class SmoteAdaBoost(Composite):
    """SMOTE once, then AdaBoost (Lv, 2019; Ileberi, 2021): the recipe `smote + adaboost`.

    Parameters
    ----------
    k : int
        SMOTE's neighbours.
    rounds, depth : int
        AdaBoost's.
    """

    k: int = 5
    rounds: int = 50
    depth: int = 3

    def recipes(self) -> list[Recipe]:
        boost = Step("adaboost", (("depth", self.depth), ("rounds", self.rounds)))
        return [Recipe.of(Step("smote", (("k", self.k),)), boost)]


class ScutRfe(Composite):
    """After Edward (2023): the recipe `scut + rfe + LEARNER`, so RFE sees balanced rows.

    The paper's second clustering, SHAP ranking and dynamic ensemble selection are left out.

    Parameters
    ----------
    k : int or None
        The features kept; None is half.
    learner : str
        A catalogued learner.
    """

    k: int | None = None
    learner: str = "lightgbm"

    def recipes(self) -> list[Recipe]:
        return [
            Recipe.of("scut", Step("rfe", (("k", self.k),)), Step.parse(self.learner, "learner"))
        ]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # Of two features, it keeps one.
        return tags


class CnnSvm(UsesNetwork, Composite, TableLearner):
    """A classifier on a frozen network's penultimate features: the recipe `photos + svm`."""

    model: str = "resnet18"
    _head: ClassVar[str] = "svm"

    def recipes(self) -> list[Recipe]:
        given = ("components", None), ("model", self.model), ("pooled", False), ("side", self.side)
        return [Recipe.of(Step("photos", given), self._head)]

    def check_parameters(self) -> None:
        Learner.check_parameters(self)


class CnnKnn(CnnSvm):
    """Nearest neighbours on a frozen network's penultimate features."""

    _head = "knn"


class CnnForest(CnnSvm):
    """A random forest on a frozen network's penultimate features."""

    _head = "random-forest"


class _Committee(Composite):
    """
    Parameters
    ----------
    members : str or list of str
        Learners joined by `+`. One with several arguments or with steps of its own goes in
        brackets: `svm+(smote + knn:k=9)`.
    """

    members: Any = "logistic+lightgbm+extra-trees"

    def recipes(self) -> list[Recipe]:
        given = self.members
        if not isinstance(given, list | tuple):
            given = split_outside(unbracket(str(given)), PLUS)
        if len(given) < 2:
            raise RarebirdError("members needs two or more learners, as in members=svm+knn.")
        return [Recipe.parse(text) for text in given]

    def _joined(
        self, stage: Stage, members: list[Fitted], head: Form, classes: Ints, factors: Floats
    ) -> Fitted:
        beside = Beside(tuple(member.plain_form(len(stage.forms)) for member in members))
        notes = tuple(dict.fromkeys(note for member in members for note in member.notes))
        fitted = Fitted((*stage.forms, beside, head), classes, factors, None, notes)
        if stage.test is None:
            return fitted
        opinions = np.hstack([m.plain for m in members if m.plain is not None])
        return replace(fitted, plain=fitted.plain_form(len(stage.forms) + 1).apply(opinions))


class AverageVote(_Committee):
    """The mean of the members' probabilities."""

    _majority: ClassVar[bool] = False

    def assemble(self, stage: Stage, label: int) -> Fitted:
        members = [stage.fit(self._steps(recipe), label) for recipe in self.recipes()]
        factors = np.exp(np.mean([np.log(member.factors) for member in members], axis=0))
        head = Vote(len(members), self._majority)
        return self._joined(stage, members, head, np.arange(len(factors)), factors)


class MajorityVote(AverageVote):
    """The class that most members put first. Their mean probability settles a tie."""

    _majority = True


class Stacking(_Committee):
    """A learner over the members' out-of-fold probabilities of every class (Wolpert, 1992).

    The inner folds keep groups whole, and are made before any resampling: a sampler ahead of the
    stack runs again inside each. The members are then refitted to all the rows.

    Parameters
    ----------
    meta : str
        The learner on top. It does not see the features.
    folds : int
    """

    meta: str = "logistic"
    folds: int = 5

    _rules = {"folds": whole(2)}

    def check_parameters(self) -> None:
        super().check_parameters()
        Step.parse(self.meta, "learner").make()

    def assemble(self, stage: Stage, label: int) -> Fitted:
        real, own = stage.origin or stage, [self._steps(recipe) for recipe in self.recipes()]
        members = [stage.fit(steps, label) for steps in own]
        unseen = [real.out_of_fold((*stage.since, *steps), label, self.folds) for steps in own]
        above = replace(real, X=np.hstack(unseen), test=None, forms=())
        meta = above.fit(self._steps(Recipe.of(self.meta)), label)
        return self._joined(real, members, Chain(meta.forms), meta.classes, meta.factors)
