"""Cost-sensitive boosting (Sun, 2007). The three versions differ in where the cost enters."""

from typing import Any, ClassVar

import numpy as np

from rarebird.arrays import Flags, Floats, Ints, Matrix
from rarebird.forms import Form
from rarebird.learners._adaboost import Boosting, weighed
from rarebird.learners._tree import grow, node_votes, summed
from rarebird.method import FRACTION, new_seed


class _AdaC(Boosting):
    """Boosts the smaller class against the larger, or each of several against the rest.

    Parameters
    ----------
    cost : float
        That of a mistake on the larger class, where one on the smaller costs 1.
    """

    cost: float = 0.9

    _rules = {"cost": FRACTION}
    #: Whether the cost is in the update's exponent, and whether it multiplies the update.
    _inside: ClassVar[bool]
    _outside: ClassVar[bool]

    def step(self, mass: Floats, cost: Floats, right: Flags) -> tuple[float, Floats]:
        """One round's say, and the next weights, given the rows that its tree got right."""
        base = mass * cost if self._outside else mass
        pull = np.where(right, 1.0, -1.0) * (cost if self._inside else 1)
        lean = np.clip(base @ pull / base.sum(), -1 + 1e-9, 1 - 1e-9)
        say = float(np.arctanh(lean))
        after = base * np.exp(-say * pull)
        return say, after / after.sum()

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        counts = np.bincount(y)
        trees, values = [], []
        for label in [int(counts.argmin())] if len(counts) == 2 else range(len(counts)):
            own, says = self._boost(X, (y == label).astype(int), weights, rng)
            column = np.eye(len(counts))[label]
            margins = [(node_votes(tree, 2) @ [-1, 1])[:, None] * column for tree in own]
            trees += own
            values += weighed(margins, 2 * np.array(says))
        return summed(trees, values, "softmax")

    def _boost(
        self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator
    ) -> tuple[list[Any], list[float]]:
        cost = np.where(y == np.bincount(y).argmin(), 1.0, self.cost)
        mass = weights / weights.sum()
        trees: list[Any] = []
        says: list[float] = []
        for _ in range(self.rounds):
            tree = grow(X, y, mass, new_seed(rng), max_depth=self.depth)
            right = node_votes(tree, 2)[tree.apply(X), y] == 1
            say, mass = self.step(mass, cost, right)
            if say > 0 or not trees:
                trees.append(tree)
                says.append(max(say, 1e-3))
            if say <= 0 or right.all():
                break
        return trees, says


class AdaC1(_AdaC):
    """AdaC1 (Sun, 2007): the weights are multiplied by `exp(-say * cost * y * h)`.

    Ours, in all three: of more than two classes, each is boosted against the rest.
    """

    _inside, _outside = True, False


class AdaC2(_AdaC):
    """AdaC2: the weights are multiplied by `cost * exp(-say * y * h)`."""

    _inside, _outside = False, True


class AdaC3(_AdaC):
    """AdaC3: the weights are multiplied by `cost * exp(-say * cost * y * h)`."""

    _inside, _outside = True, True
