"""What the neural learners share: a choice of loss, and perhaps a pretrained start."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from rarebird.arrays import Floats, Ints, Rows, ratio
from rarebird.catalog import Step
from rarebird.errors import RarebirdError, listing
from rarebird.extras import require_extra
from rarebird.forms import Form, Linear, columns_read
from rarebird.learners._base import Learner, TableLearner
from rarebird.losses import CrossEntropy

if TYPE_CHECKING:
    from rarebird.neural.classifier import Head, Lesson


class NeuralLearner(Learner):
    """
    Parameters
    ----------
    loss : str, loss or None
        Any of --loss, such as "focal:gamma=1". None is cross-entropy.

    Attributes
    ----------
    losses_ : Losses
    """

    loss: Any = None

    def _teaching(self) -> CrossEntropy:
        if self.loss is None or isinstance(self.loss, CrossEntropy):
            return self.loss or CrossEntropy()
        return Step.parse(str(self.loss), "loss").make()

    def check_parameters(self) -> None:
        super().check_parameters()
        self._teaching().check_parameters()

    def _lesson(self, y: Ints, weights: Floats, rng: np.random.Generator, held: int = 0) -> Lesson:
        require_extra("torch", self.title)
        from rarebird.neural.classifier import Lesson

        return Lesson(y, weights, len(self.classes_), self._teaching(), rng, held)

    def _taught(self, head: Head) -> Linear:
        self.tilt_, self.losses_ = self.tilt_ * head.tilt, head.losses
        return Linear(head.weights, head.bias, "softmax")


class FollowsPretraining(TableLearner):
    """Takes the table itself, and in a recipe the fitted method of --pretrain."""

    asks: ClassVar[tuple[str, ...]] = ("pretrainer",)

    def fit(self, X: Rows, y: Any, sample_weight: Any = None, pretrainer: Any = None) -> Self:
        self._pretrainer = pretrainer
        try:
            return super().fit(X, y, sample_weight)
        finally:
            del self._pretrainer

    def _pretrained_part(self, name: str, what: str) -> Any:
        part = getattr(self._pretrainer, name, None)
        if self._pretrainer is not None and part is None:
            raise RarebirdError(
                f"{self.title} goes on from {what}, which {self._pretrainer.title} did not make "
                "of these columns. Leave out --learner."
            )
        return part


class OwnClassifier(FollowsPretraining):
    """The classifier that `bcl`, `proco` or `hcle` trained together with its encoder."""

    def _learn(self, X: Rows, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        if (form := self._pretrained_part("classifier_", "a classifier")) is None:
            raise RarebirdError(f"{self.title} needs --pretrain bcl, proco or hcle.")
        if (seen := columns_read(form)) and (others := [name for name in X if name not in seen]):
            self.notes_.append(f"{self.title} sees only the photos, and not {listing(others, 3)}.")
        # The row weights never reached it, so they must not be taken out of its probabilities.
        self.tilt_ = self._pretrainer.tilt_ * ratio(np.bincount(y), np.bincount(y, weights), 1.0)
        return form
