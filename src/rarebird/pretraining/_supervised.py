"""Methods whose positives are the rows of the same class in the batch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from rarebird.arrays import Floats, Ints, Rows
from rarebird.forms import Chain, Form
from rarebird.method import FLAG, POSITIVE, among, between
from rarebird.neural import losses
from rarebird.neural.loop import in_batches
from rarebird.neural.small import dense
from rarebird.neural.student import Student
from rarebird.pretraining._base import PROJECTED, Pretrainer
from rarebird.pretraining._run import Run
from rarebird.pretraining._subjects import as_form


class SupCon(Pretrainer):
    """Supervised contrastive learning (Khosla et al., 2020): a class's views are positives."""

    labelled = True

    def _loss(self, s: Student, run: Run, rows: Ints) -> Tensor:
        z = torch.cat(s.embed(*self._pair(s, run, rows)))
        return self._among(z, s.put(run.y[rows]).repeat(2))

    def _among(self, z: Tensor, y: Tensor) -> Tensor:
        return losses.supcon(z, y, self.temperature)


class Cl(SupCon):
    """After Marrakchi et al. (2021). Ours: SupCon, drawing each class equally often."""

    balanced: bool = True
    _rules = {"balanced": FLAG}

    def _batches(self, run: Run, rng: np.random.Generator, along: float) -> Sequence[Ints]:
        if not self.balanced:
            return super()._batches(run, rng, along)
        chance = 1 / run.counts[run.y[run.rows]]
        return in_batches(rng.choice(run.rows, len(run.rows), p=chance / chance.sum()), run.batch)


class Fcl(SupCon):
    """After Zhang et al. (2021). Ours: a positive weighs (1 − p)^gamma, so hard ones count most."""

    temperature: float = 0.07
    gamma: float = 1.0
    _rules = {"gamma": between(0, 50)}

    def _among(self, z: Tensor, y: Tensor) -> Tensor:
        return losses.asymmetric(z, y, self.temperature, self.gamma)


class Afcl(Fcl):
    """`fcl` whose negatives add −eta × log(1 − p) (Vito and Stefanus, 2022).

    Each sum is divided by its own count. The authors' code defaults to 0 for both, which is SupCon.
    """

    gamma: float = 2.0
    eta: float = 300.0
    _rules = {"eta": between(0, 10_000)}

    def _among(self, z: Tensor, y: Tensor) -> Tensor:
        return losses.asymmetric(z, y, self.temperature, self.gamma, self.eta)


class Score(SupCon):
    """SCoRe's submodular losses (Majee et al., 2023), in the forms of its code.

    Parameters
    ----------
    form : str
        Facility location "fl", graph cut "gc", or "logdet".
    """

    form: str = "fl"
    _rules = {"form": among("fl", "gc", "logdet")}

    def _among(self, z: Tensor, y: Tensor) -> Tensor:
        return losses.submodular(z, y, self.form, self.temperature)


class Bcl(Pretrainer):
    """Balanced contrastive learning (Zhu et al., 2022), which trains a classifier too.

    That is logit-adjusted, beside SupCon with prototypes and class means in the denominator. Ours:
    its view is `heavy`, in place of AutoAugment.

    Parameters
    ----------
    weight : float
        Of the contrastive term.
    """

    temperature: float = 0.07
    weight: float = 0.35
    _rules = {"weight": POSITIVE}
    labelled = one_stage = True

    def _equip(self, s: Student, run: Run) -> None:
        super()._equip(s, run)
        s.classifier = nn.Sequential(nn.Linear(s.width, len(run.counts)))
        s.prototyper = dense(s.width, s.width, PROJECTED)
        s.adjusted = losses.LogitAdjustedLoss(run.counts)

    def _loss(self, s: Student, run: Run, rows: Ints) -> Tensor:
        *pair, third = s.encode(*self._pair(s, run, rows), *s.views("heavy", rows))
        z, y = torch.cat(s.project(*pair)), s.put(run.y[rows])
        prototypes = nn.functional.normalize(s.prototyper(s.classifier[0].weight))
        contrastive = losses.balanced_contrastive(z, y.repeat(2), prototypes, self.temperature)
        return s.adjusted(s.classifier(third), y) + self.weight * contrastive

    def _classifier(
        self, s: Student, run: Run, features: Form, X: Rows, y: Ints
    ) -> tuple[Form, Floats]:
        return Chain((features, as_form(s.classifier, "softmax"))), s.adjusted.tilt
