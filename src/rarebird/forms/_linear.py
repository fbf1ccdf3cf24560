from collections.abc import Callable

import numpy as np

from rarebird.arrays import Floats, Matrix, Rows, softmax
from rarebird.forms._base import Form, require

LINKS: dict[str, Callable[[Floats], Floats]] = {
    "identity": lambda scores: scores,
    "softmax": softmax,
    # One score: the log-odds of the second of two classes.
    "logistic": lambda scores: softmax(np.hstack([np.zeros_like(scores), scores])),
    "tanh": np.tanh,
    "relu": lambda scores: scores.clip(0),
    "unit": lambda scores: scores / (np.linalg.norm(scores, axis=1, keepdims=True) + 1e-12),
    "fourier": lambda scores: np.hstack([np.cos(scores), np.sin(scores)]),
}


class Linear(Form, stored_as="linear"):
    """`link(X @ weights + bias)`. A chain of these is a network or a Fourier kernel model."""

    weights: Floats
    bias: Floats
    link: str = "identity"

    def check(self) -> None:
        require(self.link in LINKS, "unknown link")
        require(self.bias.shape == self.weights.shape[1:], "weights and bias differ in size")

    def apply(self, X: Matrix) -> Floats:
        # Double precision, so that a row scores the same alone as in a batch.
        return LINKS[self.link](X @ self.weights.astype(np.float64, copy=False) + self.bias)


class Constant(Form, stored_as="constant"):
    """The same `values` for every row."""

    values: Floats

    def apply(self, X: Rows) -> Floats:
        return np.tile(self.values, (X.shape[0], 1))
