"""Losses on a classifier's logits."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rarebird.arrays import Floats, Ints
from rarebird.errors import RarebirdError

Counts = Sequence[float] | Floats | Ints


class ClassLoss(nn.Module):
    """Cross-entropy, and the base of the others.

    Parameters
    ----------
    counts : sequence of shape (classes,)
        The training rows of each class.

    Attributes
    ----------
    tilt : array of shape (classes,)
        How much the loss favours each class. Dividing the trained model's probabilities by it
        restores the class shares.
    """

    def __init__(self, counts: Counts) -> None:
        super().__init__()
        self.counts = np.asarray(counts, float)
        if self.counts.ndim != 1 or not (self.counts > 0).all():
            raise RarebirdError(f"counts needs a number above 0 for each class, not {counts!r}.")
        self.tilt = np.ones(len(self.counts))

    def forward(
        self,
        logits: Tensor,
        target: Tensor,
        weights: Tensor | None = None,
        features: Tensor | None = None,
    ) -> Tensor:
        """The mean over the rows, of which `weights` and `features` have one each."""
        with torch.autocast(logits.device.type, enabled=False):
            losses = self.each(self.adjusted(logits.float(), target, features), target)
        return (losses if weights is None else losses * weights).mean()

    def adjusted(self, logits: Tensor, target: Tensor, features: Tensor | None) -> Tensor:
        return logits

    def each(self, logits: Tensor, target: Tensor) -> Tensor:
        return functional.cross_entropy(logits, target, reduction="none")

    def rows(self, y: Ints, along: float, rng: np.random.Generator) -> Ints:
        """The rows to train on in an epoch that starts at this share of the run."""
        return np.arange(len(y))


class FocalLoss(ClassLoss):
    """Cross-entropy times (1 - p)^gamma, in the softmax form (Lin et al., 2017).

    With `alpha`, the rarest class weighs that much and each other 1 - alpha.

    Examples
    --------
    >>> logits, target = torch.tensor([[0.9, 0.1]]).log(), torch.tensor([0])
    >>> round(float(FocalLoss([9, 1])(logits, target) / ClassLoss([9, 1])(logits, target)), 4)
    0.01
    """

    def __init__(self, counts: Counts, *, gamma: float = 2.0, alpha: float | None = None) -> None:
        super().__init__(counts)
        self.gamma = gamma
        if alpha is not None:
            self.tilt = np.where(
                np.arange(len(self.tilt)) == self.counts.argmin(), alpha, 1 - alpha
            )
        self.weights = nn.Buffer(torch.tensor(self.tilt, dtype=torch.float32))

    def each(self, logits: Tensor, target: Tensor) -> Tensor:
        plain = super().each(logits, target)
        return self.weights[target] * _focused(plain, self.gamma)


def _focused(losses: Tensor, gamma: float) -> Tensor:
    # The floor keeps the gradient finite for gamma below 1, where a prediction is sure.
    return (-torch.expm1(-losses)).clamp(min=1e-12) ** gamma * losses


class ClassBalancedFocalLoss(ClassLoss):
    """The sigmoid focal loss, weighted by effective numbers of rows (Cui et al., 2019)."""

    def __init__(self, counts: Counts, *, beta: float = 0.9999, gamma: float = 1.0) -> None:
        super().__init__(counts)
        weights = 1 / (1 - beta**self.counts) if beta < 1 else 1 / self.counts
        self.gamma, self.tilt = gamma, weights / weights.mean()
        self.weights = nn.Buffer(torch.tensor(self.tilt, dtype=torch.float32))

    def each(self, logits: Tensor, target: Tensor) -> Tensor:
        truth = torch.zeros_like(logits).scatter_(1, target[:, None], 1)
        plain = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
        return self.weights[target] * _focused(plain, self.gamma).sum(1)


class LogitAdjustedLoss(ClassLoss):
    """Cross-entropy on logits + tau log prior (Menon et al., 2021). Predict from the raw logits."""

    def __init__(self, counts: Counts, *, tau: float = 1.0) -> None:
        super().__init__(counts)
        self.tilt = (self.counts.max() / self.counts) ** tau
        self.offset = nn.Buffer(torch.tensor(-np.log(self.tilt), dtype=torch.float32))

    def adjusted(self, logits: Tensor, target: Tensor, features: Tensor | None) -> Tensor:
        return logits + self.offset
