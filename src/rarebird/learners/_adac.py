"""Cost-sensitive boosting (Sun, 2007). The three versions differ in where the cost enters."""

from typing import ClassVar

import numpy as np

from rarebird.arrays import Flags, Floats, Ints, Matrix
from rarebird.forms import Beside, Chain, Constant, Form, Linear
from rarebird.learners._adaboost import Boosting, tempered
from rarebird.learners._voters import voters
from rarebird.method import FRACTION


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
        labels = [int(counts.argmin())] if len(counts) == 2 else [*range(len(counts))]
        margins = Beside(tuple(self._boost(X, y == label, weights, rng) for label in labels))
        return Chain((margins, Linear(np.eye(len(counts))[labels], 0.0 * counts, "softmax")))

    def _boost(self, X: Matrix, member: Flags, weights: Floats, rng: np.random.Generator) -> Form:
        """From the rows to the sum of the trees' votes for `member`, each times its say."""
        cost = np.where(member == np.bincount(member).argmin(), 1.0, self.cost)
        mass = weights / weights.sum()
        trees = voters(X, member, self.depth, rng)
        says = list[float]()
        for _ in range(self.rounds):
            if (votes := trees.grow(mass)) is None:
                break
            say, mass = self.step(mass, cost, votes == member)
            says.append(max(say, 0.0 if says else 1e-3))
            if say <= 0 or (votes == member).all():
                break
        if not says:
            return Constant(np.log((mass @ member + 1e-9) / (mass @ ~member + 1e-9))[None])
        return trees.summed(tempered(2 * np.array(says)))


class AdaC1(_AdaC):
    """AdaC1 (Sun, 2007): the weights are multiplied by `exp(-say * cost * y * h)`.

    Ours, in all three: of more than two classes, each is boosted against the rest. Beyond 2,000
    rows the features are binned, unless the class is too rare for that.
    """

    _inside, _outside = True, False


class AdaC2(_AdaC):
    """AdaC2: the weights are multiplied by `cost * exp(-say * y * h)`."""

    _inside, _outside = False, True


class AdaC3(_AdaC):
    """AdaC3: the weights are multiplied by `cost * exp(-say * cost * y * h)`."""

    _inside, _outside = True, True
