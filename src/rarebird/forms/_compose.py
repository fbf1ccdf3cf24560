"""Forms that join other forms, and those that adjust probabilities."""

import numpy as np
from scipy import sparse

from rarebird.arrays import Floats, Ints, Matrix, Rows, softmax
from rarebird.forms._base import Form, require


class Chain(Form, stored_as="chain"):
    """Steps applied one after another."""

    steps: tuple[Form, ...]

    def apply(self, X: Rows) -> Matrix:
        for step in self.steps:
            X = step.apply(X)
        return X


class Append(Form, stored_as="append"):
    """The input with another form's output as further columns."""

    extra: Form

    def apply(self, X: Matrix) -> Matrix:
        if sparse.issparse(X):
            return sparse.hstack([X, self.extra.apply(X)], format="csr", dtype=np.float32)
        return np.hstack([X, self.extra.apply(X)], dtype=np.float32)


class Blend(Form, stored_as="blend"):
    """A weighted mean of the members' probabilities."""

    members: tuple[Form, ...]
    weights: Floats

    def check(self) -> None:
        require(self.weights.shape == (len(self.members),), "a member lacks its weight")

    def apply(self, X: Rows) -> Floats:
        return np.einsum("m,mnk->nk", self.weights, np.array(_apply_each(self.members, X)))


class Beside(Form, stored_as="beside"):
    """The members' outputs side by side."""

    members: tuple[Form, ...]

    def apply(self, X: Rows) -> Floats:
        return np.hstack(_apply_each(self.members, X))


def _apply_each(members: tuple[Form, ...], X: Rows) -> list[Floats]:
    # Members often begin with the very same fitted step, which then runs once.
    shared: dict[int, Matrix] = {}

    def run(member: Form) -> Floats:
        if not isinstance(member, Chain):
            return member.apply(X)
        first, *rest = member.steps
        if id(first) not in shared:
            shared[id(first)] = first.apply(X)
        return Chain(tuple(rest)).apply(shared[id(first)])

    return [run(member) for member in members]


class ClassMap(Form, stored_as="class-map"):
    """Place a learner's probabilities among all the classes, and undo its resampling or weights.

    Column `i` belongs to class `classes[i]` and is multiplied by `factors[i]`.
    """

    classes: Ints
    factors: Floats
    width: int

    def check(self) -> None:
        require(0 <= self.classes.min() <= self.classes.max() < self.width <= 10**5, "lost class")

    def apply(self, X: Floats) -> Floats:
        placed = np.zeros((len(X), self.width))
        placed[:, self.classes] = X * self.factors
        return placed / placed.sum(axis=1, keepdims=True)


class Calibration(Form, stored_as="calibration"):
    """`softmax(slope * log(p + floor) + bias)`, which rises with each class's `p`."""

    slope: Floats
    bias: Floats
    floor: Floats

    def check(self) -> None:
        require((self.slope > 0).all() and (self.floor > 0).all(), "calibration must increase")

    def apply(self, X: Floats) -> Floats:
        return softmax(self.slope * np.log(X + self.floor) + self.bias)
