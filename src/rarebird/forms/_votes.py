"""Forms that turn several opinions into one row of probabilities."""

import numpy as np

from rarebird.arrays import Floats, softmax
from rarebird.forms._base import Form, require


class Duels(Form, stored_as="duels"):
    """From the log-odds of the first class in each pair (0-1, 0-2, ..., 1-2, ...).

    A class's probability is in proportion to its chance of winning all of its pairs.
    """

    classes: int

    def check(self) -> None:
        require(2 <= self.classes <= 10**4, "lost class")

    def apply(self, X: Floats) -> Floats:
        losses = np.zeros((self.classes, len(X)))
        first, second = np.triu_indices(self.classes, 1)
        np.add.at(losses, first, np.logaddexp(0, -X.T))
        np.add.at(losses, second, np.logaddexp(0, X.T))
        return softmax(-losses.T)


class Vote(Form, stored_as="vote"):
    """The mean of the members' probabilities, which are given side by side.

    With `majority`, the share of members whose top class it is, with too little of that mean
    mixed in to do more than settle a tie.
    """

    members: int
    majority: bool

    def apply(self, X: Floats) -> Floats:
        each = X.reshape(len(X), self.members, -1)
        mean = each.mean(axis=1)
        if not self.majority:
            return mean
        votes = (each.argmax(axis=2)[..., None] == np.arange(each.shape[2])).sum(axis=1)
        return (votes + mean / 2) / (self.members + 1 / 2)


class PairVotes(Form, stored_as="pair-votes"):
    """From the same margins as `Duels`: each class's share of the pairs that it wins."""

    classes: int

    def check(self) -> None:
        require(2 <= self.classes <= 10**4, "lost class")

    def apply(self, X: Floats) -> Floats:
        winners = np.where(X >= 0, *np.triu_indices(self.classes, 1))
        cells = (winners + self.classes * np.arange(len(X))[:, None]).ravel()
        return np.bincount(cells, minlength=len(X) * self.classes).reshape(len(X), -1) / X.shape[1]
