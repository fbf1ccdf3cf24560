"""Forests. They differ in the rows that each tree sees and in how it cuts."""

from typing import ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from rarebird.arrays import Floats, Ints, Matrix, thin_classes
from rarebird.forms import Append, Chain, Form, Linear
from rarebird.learners._base import Learner
from rarebird.learners._linear import fit_logistic
from rarebird.learners._tree import grow, node_shares, summed
from rarebird.method import FRACTION, new_seed, whole

_LEAF_VALUES = 20_000  # rows × classes that one tree may spend on single-row leaves
_MOST_TRIED = 40  # columns tried at one split, unless their square root is more
_COMPONENTS = 12


class RandomForest(Learner):
    """Unpruned trees on bootstrap samples, each split chosen among a few columns (Breiman, 2001).

    Splits go by entropy.

    Parameters
    ----------
    trees : int
    features : float or None
        The share of the columns tried at each split: at most 40, or their square root, which is
        what None gives.
    leaf : int or None
        The fewest rows in a leaf. None is 1, and grows past 20,000 rows × classes.
    """

    trees: int = 100
    features: float | None = None
    leaf: int | None = None

    _rules = {"trees": whole(1), "features": FRACTION.or_none(), "leaf": whole(1).or_none()}
    _splitter: ClassVar[str] = "best"

    def _usual_tried(self, columns: int) -> int:
        return int(np.sqrt(columns))

    def _draw(self, members: list[Ints], rng: np.random.Generator) -> Ints | None:
        """The rows for one tree, given those of each class, or None for all of them."""
        rows = sum(map(len, members))
        return rng.integers(rows, size=rows)

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        members: list[Ints] = [np.flatnonzero(y == k) for k in range(y.max() + 1)]
        root = int(np.sqrt(X.shape[1]))
        usual = self._usual_tried(X.shape[1])
        tried = usual if self.features is None else round(self.features * X.shape[1])
        tried = max(1, min(tried, max(root, _MOST_TRIED)))
        whole_table = X.tocsc() if sparse.issparse(X) else np.asfortranarray(X)
        state = np.random.RandomState(new_seed(rng))
        trees = []
        # scikit-learn's own forests spend longer preparing a small tree than growing it.
        for _ in range(self.trees):
            part, labels, mass = whole_table, y, weights
            if (drawn := self._draw(members, rng)) is not None:
                rows, times = np.unique(drawn, return_counts=True)
                part, labels, mass = X[rows], y[rows], weights[rows] * times
            leaf = self.leaf or 1 + len(labels) * len(members) // _LEAF_VALUES
            settings = {"splitter": self._splitter, "max_features": tried, "min_samples_leaf": leaf}
            trees.append(grow(part, labels, mass, state, criterion="entropy", **settings))
        return summed(trees, [node_shares(tree, len(members)) / self.trees for tree in trees])


class ExtraTrees(RandomForest):
    """Trees on all the rows, each split the best of a few random cut points (Geurts, 2006)."""

    _splitter = "random"

    def _draw(self, members: list[Ints], rng: np.random.Generator) -> Ints | None:
        return None


class ObliqueForest(ExtraTrees):
    """Extra trees that may also cut along logistic scores and 12 principal components.

    Choose it when columns are correlated, so that the classes part along slanting lines.
    """

    features: float | None = 0.4

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        softer = weights / np.sqrt(np.bincount(y, weights) + 1e-12)[y]
        directions = [fit_logistic(X, y, softer / softer.mean(), 1.0).weights]
        if not sparse.issparse(X):
            sample = X[thin_classes(y, 5_000, rng)[0]].astype(np.float64)
            sample -= sample.mean(axis=0)
            rank = min(_COMPONENTS, *sample.shape)
            _, sizes, axes = randomized_svd(sample, rank, random_state=new_seed(rng))
            # A direction without spread holds only rounding error.
            directions.append(axes[sizes > 1e-4 * sizes[0]].T)
        slants = np.hstack(directions)
        widen = Append(Linear(slants, np.zeros(slants.shape[1])))
        return Chain((widen, super()._learn(widen.apply(X), y, weights, rng)))


class BalancedForest(RandomForest):
    """A random forest whose trees each draw the same number of rows from every class (Chen, 2004).

    Parameters
    ----------
    least : int
        Draw this many rows of each class where the rarest has fewer, so that one tiny class does
        not starve the trees. With 1, every class is cut to the size of the rarest, as published.
    """

    least: int = 1

    _rules = {"least": whole(1)}

    def _draw(self, members: list[Ints], rng: np.random.Generator) -> Ints | None:
        size = max(self.least, min(map(len, members)))
        return np.concatenate([rows[rng.integers(len(rows), size=size)] for rows in members])

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        self.tilt_ = self.tilt_ * len(y) / np.bincount(y)
        return super()._learn(X, y, weights, rng)
