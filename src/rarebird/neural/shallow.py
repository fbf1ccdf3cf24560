"""Training a hidden layer on a table's rows, perhaps beside a recurrent one over their periods."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.neural.classifier import Head, Lesson
from rarebird.neural.device import threads
from rarebird.neural.loop import in_batches
from rarebird.neural.seeding import seeded
from rarebird.neural.small import LastState, flattened

_PENALTY = 2.5  # on the squared weights, against the summed loss of all rows
Layer = tuple[Floats, Floats, str]


def _teach(
    lesson: Lesson,
    body: nn.Module,
    width: int,
    features: Callable[[Ints], Tensor],
    rate: float,
    **settings: float,
) -> Head:
    """On the processor, for which a network this small is too little work to hand over."""
    size = int(np.clip((len(lesson.y) - lesson.held) // 24, 16, 512))
    with threads(1):
        return lesson.teach(
            body,
            width,
            features,
            lambda rows: in_batches(rows, size),
            rate=rate,
            head_rate=rate,
            mixed_precision=False,
            **settings,  # type: ignore[arg-type]
        )


def fit_perceptron(
    X: Matrix, lesson: Lesson, *, units: int, epochs: int, penalty: float
) -> tuple[Layer, Head]:
    with seeded(int(lesson.rng.integers(2**31))):
        hidden = nn.Sequential(layer := nn.Linear(X.shape[1], units), nn.Tanh())

    def features(rows: Ints) -> Tensor:
        if not sparse.issparse(X):
            return hidden(torch.from_numpy(X[rows]))
        own = X[rows]
        columns, starts, values = map(torch.from_numpy, (own.indices, own.indptr[:-1], own.data))
        sums = nn.functional.embedding_bag(
            columns, layer.weight.T, starts, mode="sum", per_sample_weights=values
        )
        return (sums + layer.bias).tanh()

    head = _teach(
        lesson, hidden, units, features, 1e-2, epochs=epochs, penalty=penalty / 2 / X.shape[0]
    )
    return flattened(hidden)[0], head


def fit_recurrent(
    steps: Floats,
    static: Floats,
    lesson: Lesson,
    start: Sequence[Floats],
    *,
    cell: str,
    units: int,
    epochs: int,
    rate: float,
    patience: int,
) -> tuple[list[Floats], Layer, Head]:
    """The recurrent layer's arrays, which begin at any `start`, the hidden layer and the head."""
    with seeded(int(lesson.rng.integers(2**31))):
        recurrent = LastState(cell, steps.shape[2] - 1, len(start[1]) if start else units)
        hidden = nn.Sequential(nn.Linear(recurrent.width + static.shape[1], units), nn.Tanh())
    if start:
        recurrent.set_arrays(start)

    def features(rows: Ints) -> Tensor:
        last = recurrent(torch.from_numpy(steps[rows]))
        return hidden(torch.cat([last, torch.from_numpy(static[rows]).float()], dim=1))

    body = nn.ModuleList([recurrent, hidden])
    penalty = min(_PENALTY / (len(steps) - lesson.held), 3e-3)
    head = _teach(
        lesson, body, units, features, rate, epochs=epochs, patience=patience, penalty=penalty
    )
    return recurrent.arrays(), flattened(hidden)[0], head
