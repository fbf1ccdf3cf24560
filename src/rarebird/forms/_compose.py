"""Forms that join other forms, and those that adjust probabilities."""

from collections import Counter

import numpy as np
from scipy import sparse

from rarebird.arrays import Floats, Ints, Matrix, Rows, softmax
from rarebird.forms._base import Form, require
from rarebird.forms._columns import Keep
from rarebird.forms._encoding import ColumnEncoding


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
    # Members often begin with the very same fitted steps, which then run once.
    chains = [member.steps if isinstance(member, Chain) else (member,) for member in members]
    uses = Counter(steps[:n] for steps in chains for n in range(1, len(steps) + 1))
    shared: dict[tuple[Form, ...], Matrix] = {(): X}

    def run(steps: tuple[Form, ...]) -> Matrix:
        if steps in shared:
            return shared[steps]
        result = steps[-1].apply(run(steps[:-1]))
        if uses[steps] > 1:
            shared[steps] = result
        return result

    results = [run(steps) for steps in chains]
    shared.clear()  # `run` refers to itself, so it would hold them until the next collection.
    return results


def columns_read(form: Form) -> set[str] | None:
    """The only columns of a table that a form looks at, if it begins by choosing some."""
    if isinstance(form, Keep):
        return set(form.names)
    inner = (
        form.steps[:1]
        if isinstance(form, Chain)
        else form.members
        if isinstance(form, Blend)
        else ()
    )
    each = [columns_read(part) for part in inner]
    return set().union(*filter(None, each)) if each and all(each) else None


def after_encoding(form: Form) -> tuple[ColumnEncoding, Form] | None:
    """The one encoding with which a form and all its members begin, if any, and the rest of it."""
    if isinstance(form, ColumnEncoding):
        return form, Chain(())
    if isinstance(form, Chain) and form.steps and (found := after_encoding(form.steps[0])):
        return found[0], Chain((found[1], *form.steps[1:]))
    if isinstance(form, Blend):
        each = [own for own in map(after_encoding, form.members) if own]
        if len(each) == len(form.members) and len({own for own, _ in each}) == 1:
            return each[0][0], Blend(tuple(rest for _, rest in each), form.weights)
    return None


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
