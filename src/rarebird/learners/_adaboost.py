"""AdaBoost, and the versions of it that resample before each round."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.forms import Form, Linear
from rarebird.learners._base import Learner
from rarebird.learners._tree import grow, node_shares, node_votes, summed
from rarebird.method import FRACTION, POSITIVE, new_seed, whole
from rarebird.samplers import SmoteSource

_SUREST = 12.0  # the log-odds of a unanimous vote


def tempered(says: Floats) -> Floats:
    """Scaled so that boosting's certainty stays finite."""
    return says * min(1.0, _SUREST / max(float(np.sum(says)), 1e-12))


def weighed(values: Sequence[Floats], says: Floats) -> list[Floats]:
    """Each tree's node values times its say."""
    return [own * say for own, say in zip(values, tempered(says), strict=True)]


class Boosting(Learner):
    """Small trees, each fitted with more weight on the rows that the earlier ones got wrong.

    Parameters
    ----------
    rounds : int
    depth : int
        Of each tree.
    """

    rounds: int = 50
    depth: int = 3

    _rules = {"rounds": whole(1), "depth": whole(1)}


class AdaBoost(Boosting):
    """AdaBoost (Freund, 1997), in its form for several classes, SAMME (Zhu, 2009).

    It is scikit-learn's.

    Parameters
    ----------
    rate : float
        Each round's say is multiplied by this.
    """

    rate: float = 1.0

    _rules = {"rate": FRACTION}

    def _library(self) -> Any:
        from sklearn.ensemble import AdaBoostClassifier

        return AdaBoostClassifier

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        model = self._library()(
            DecisionTreeClassifier(max_depth=self.depth),
            n_estimators=self.rounds,
            learning_rate=self.rate,
            random_state=new_seed(rng),
        )
        try:
            trees = model.fit(X, y, weights + 1e-12).estimators_
        except ValueError as error:
            if "worse than random" not in str(error):
                raise
            note = "its first tree did no better than chance, so it learned nothing."
            self.notes_ = [f"In {self.title}, {note}"]
            return Linear(np.zeros((X.shape[1], y.max() + 1)), np.zeros(y.max() + 1), "softmax")
        votes = [node_votes(tree, len(model.classes_)) for tree in trees]
        return summed(trees, weighed(votes, model.estimator_weights_[: len(trees)]), "softmax")


class RusBoost(AdaBoost):
    """RUSBoost (Seiffert, 2010): each round fits a fresh undersample and reweighs all the rows.

    This is imbalanced-learn's, which boosts by SAMME where the paper has AdaBoost.M2, and stops at
    the first round that is no better than chance.
    """

    def _library(self) -> Any:
        from imblearn.ensemble import RUSBoostClassifier

        return RUSBoostClassifier

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        self.tilt_ = self.tilt_ * len(y) / np.bincount(y)
        return super()._learn(X, y, weights, rng)


class SmoteBoost(Boosting):
    """SMOTEBoost (Chawla, 2003): AdaBoost.M2 whose trees each also see fresh SMOTE rows.

    The loss and the weights concern real rows only. A new row has the mean weight.

    Parameters
    ----------
    amount : float
        New rows for each real row of a smaller class, up to the largest class's size.
    k : int
        SMOTE's neighbours.
    """

    amount: float = 2.0
    k: int = 5

    _rules = {"amount": POSITIVE, "k": whole(1)}

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        counts, rows = np.bincount(y), np.arange(len(y))
        wanted = np.minimum(np.ceil(self.amount * counts), counts.max() - counts).astype(int)
        source = SmoteSource(X, y, self.k, rng)
        # One weight for each row and each class that it could be mistaken for.
        mistakes = weights[:, None] * (y[:, None] != np.arange(len(counts)))
        trees: list[Any] = []
        says: list[float] = []
        for _ in range(self.rounds):
            mistakes /= mistakes.sum()
            mass = np.r_[mistakes.sum(axis=1), np.full(wanted.sum(), 1 / len(y))]
            X_round, parents = source.draw(rows, wanted)
            tree = grow(X_round, y[parents], mass, new_seed(rng), max_depth=self.depth)
            h = node_shares(tree, len(counts))[tree.apply(X)]
            right = (1 + h[rows, y, None] - h) / 2
            loss = float(np.clip((mistakes * (1 - right)).sum(), 1e-9, 0.5 - 1e-9))
            trees.append(tree)
            says.append(np.log((1 - loss) / loss))
            mistakes *= np.exp(-says[-1] * right)
        shares = [node_shares(tree, len(counts)) for tree in trees]
        return summed(trees, weighed(shares, np.array(says)), "softmax")
