"""A recurrent layer over the periods, under dense layers that also see the other columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from rarebird.arrays import Array, Floats
from rarebird.neural import Losses
from rarebird.neural.device import threads
from rarebird.neural.loop import shuffled, train
from rarebird.neural.seeding import seeded

_PENALTY = 2.5  # on the squared weights, against the summed loss of all rows


class Inputs(NamedTuple):
    steps: Tensor  # (rows, periods, inputs), with each row's own periods first
    lengths: Tensor
    static: Tensor
    y: Tensor
    weights: Tensor

    @classmethod
    def of(cls, *arrays: Array) -> "Inputs":
        return cls(
            *(
                torch.tensor(a, dtype=torch.float32 if a.dtype.kind == "f" else torch.long)
                for a in arrays
            )
        )


class SequenceNetwork(nn.Module):
    def __init__(self, cell: str, inputs: int, static: int, units: int, classes: int) -> None:
        super().__init__()
        self.recurrent = {"gru": nn.GRU, "lstm": nn.LSTM}[cell](inputs, units, batch_first=True)
        self.dense = nn.Sequential(
            nn.Linear(units + static, units), nn.Tanh(), nn.Linear(units, classes)
        )

    def forward(self, steps: Tensor, lengths: Tensor, static: Tensor) -> Tensor:
        last = self.recurrent(steps)[0][torch.arange(len(steps)), lengths - 1]
        return self.dense(torch.cat([last * (lengths > 0)[:, None], static], dim=1))

    def arrays(self) -> list[Floats]:
        """The recurrent layer's matrices and biases, then each dense layer's, for `x @ w`."""
        return [np.array(p.detach().numpy().T, np.float64) for p in self.parameters()]


def fit_network(
    training: Inputs,
    validation: Inputs | None,
    rng: np.random.Generator,
    *,
    cell: str,
    units: int,
    epochs: int,
    rate: float,
    patience: int,
) -> tuple[SequenceNetwork, Losses]:
    """On the processor, for which a network this small is too little work to hand over."""
    rows, classes = len(training.y), int(training.y.max()) + 1
    with seeded(int(rng.integers(2**31))):
        network = SequenceNetwork(
            cell, training.steps.shape[2], training.static.shape[1], units, classes
        )

    def batches() -> Sequence[Inputs]:
        size = int(np.clip(rows // 24, 16, 512))
        return [Inputs(*(own[some] for own in training)) for some in shuffled(rows, size, rng)]

    def loss_of(batch: Inputs) -> Tensor:
        losses = nn.functional.cross_entropy(network(*batch[:3]), batch.y, reduction="none")
        loss = (losses * batch.weights).mean()
        if network.training:  # The penalty adds its gradient, but not its value.
            squares = (
                torch.cat([own.ravel() for own in network.parameters() if own.ndim > 1])
                .square()
                .sum()
            )
            loss = loss + min(_PENALTY / rows, 3e-3) * (squares - squares.detach())
        return loss

    with threads(1):
        held = [] if validation is None else [validation]
        return network, train(
            network,
            [(network, rate)],
            batches,
            loss_of,
            epochs,
            validation=held,
            patience=patience,
            mixed_precision=False,
        )
