"""Training any network under a linear head, with any loss and any drawing of the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from rarebird.arrays import Floats, Ints, ratio
from rarebird.neural import Losses
from rarebird.neural.feed import placed
from rarebird.neural.loop import train
from rarebird.neural.losses import ClassLoss
from rarebird.neural.seeding import seeded

_HEAD_RATE, _RETRAINING_RATE = 2e-3, 1e-2


class Teaching(Protocol):
    """A catalogued loss."""

    balanced: bool
    retrain: int

    def module(self, counts: Floats, width: int) -> ClassLoss: ...


@dataclass(eq=False)
class Head:
    weights: Floats
    bias: Floats
    #: How much the loss and the drawing favoured each class.
    tilt: Floats
    losses: Losses


@dataclass(eq=False)
class Lesson:
    """Rows to learn from, of which the last `held` serve only for stopping early."""

    y: Ints
    weights: Floats
    classes: int
    loss: Teaching
    rng: np.random.Generator
    held: int = 0

    def _drawing(self, balanced: bool) -> tuple[Floats, Floats]:
        """The weight with which each class is seen, and how much the drawing favours it."""
        n = len(self.y) - self.held
        mass = np.bincount(self.y[:n], self.weights[:n], self.classes)
        favour = ratio(mass.max(keepdims=True), mass, 1.0) if balanced else np.ones(self.classes)
        return np.maximum(n * mass * favour / (mass * favour).sum(), 1e-3), favour

    def teach(
        self,
        body: nn.Module,
        width: int,
        features: Callable[[Ints], Tensor],
        cut: Callable[[Ints], Sequence[Ints]],
        *,
        rate: float,
        epochs: int,
        head_rate: float = _HEAD_RATE,
        penalty: float = 0.0,
        **loop: Any,
    ) -> Head:
        """`features` takes rows through `body`, and `cut` makes batches of an epoch's rows.

        `penalty` is on the squared weights, against the mean loss.
        """
        device = next(body.parameters()).device
        head = nn.utils.skip_init(nn.Linear, width, self.classes, device=device)

        def run(frozen: bool, loss: ClassLoss, favour: Floats | None, epochs: int) -> Losses:
            for values in head.parameters():
                nn.init.zeros_(values)
            rates = [(body, rate), (head, head_rate), (loss.to(device), head_rate)]
            rates = [(head, _RETRAINING_RATE), (loss, 0.0)] if frozen else rates
            whole = nn.ModuleList(part for part, _ in rates)
            matrices = [own for own in whole.parameters() if own.ndim > 1]
            mass = self.weights if favour is None else self._evened(favour)

            def loss_of(rows: Ints) -> Tensor:
                with torch.set_grad_enabled(torch.is_grad_enabled() and not frozen):
                    z = features(rows)
                y, weights = placed(self.y[rows], device), placed(mass[rows].astype("f4"), device)
                value = loss(head(z), y, weights, z)
                if penalty and whole.training:  # It adds its gradient, but not its value.
                    squares = torch.cat([own.ravel() for own in matrices]).square().sum()
                    value = value + penalty * (squares - squares.detach())
                return value

            def batches(epoch: int) -> Sequence[Ints]:
                return cut(self._rows(loss, favour, (epoch + 0.5) / epochs))

            held: list[Ints] = (
                [np.arange(len(self.y) - self.held, len(self.y))] if self.held else []
            )
            own = {key: value for key, value in loop.items() if not (frozen and key == "descent")}
            return train(whole, rates, batches, loss_of, epochs, validation=held, **own)

        counts, favour = self._drawing(self.loss.balanced)
        with seeded(int(self.rng.integers(2**31))):
            loss = self.loss.module(counts, width)
        losses = run(False, loss, favour if self.loss.balanced else None, epochs)
        tilt: Floats = loss.tilt * favour
        if self.loss.retrain:
            counts, tilt = self._drawing(True)
            run(True, ClassLoss(counts), tilt, self.loss.retrain)
        weights, bias = (own.detach().cpu().numpy() for own in (head.weight.T, head.bias))
        return Head(weights, bias, tilt, losses)

    def _evened(self, favour: Floats) -> Floats:
        """Drawn rows carry their weight in their chance. Those held out carry it themselves."""
        n, mass = len(self.y) - self.held, self.weights * favour[self.y]
        return np.r_[np.ones(n), mass[n:] / (mass[n:].mean() if self.held else 1)]

    def _rows(self, loss: ClassLoss, favour: Floats | None, along: float) -> Ints:
        """As many as there are to learn from, whatever the curriculum."""
        n = len(self.y) - self.held
        rows = loss.rows(self.y[:n], along, self.rng)
        if favour is None:
            return self.rng.permutation(np.resize(self.rng.permutation(rows), n))
        y, weights = self.y[rows], self.weights[rows]
        chance = ratio(weights, np.bincount(y, weights)[y], 0.0)
        return self.rng.choice(rows, n, p=chance / chance.sum())
