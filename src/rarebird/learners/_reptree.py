"""WEKA's tree with reduced-error pruning, alone and bagged."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.data.folds import make_folds
from rarebird.forms import Form, Trees
from rarebird.learners._base import Learner
from rarebird.learners._tree import grow
from rarebird.method import FLAG, new_seed, whole


class RepTree(Learner):
    """An information-gain tree grown on two thirds of the rows and pruned on the rest.

    A subtree becomes a leaf unless it makes fewer mistakes on the held-out rows. Those rows are
    then added to the leaves' counts.

    Parameters
    ----------
    leaf : int
        The fewest rows in a leaf.
    folds : int
        One of this many stratified parts is held out.
    prune : bool
        False leaves the tree as it grew.
    """

    leaf: int = 2
    folds: int = 3
    prune: bool = True
    _rules = {"leaf": whole(1), "folds": whole(2), "prune": FLAG}

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        tree, shares = self._tree(X, y, weights, int(y.max()) + 1, rng)
        return Trees.from_sklearn([tree], [shares], "identity")

    def _tree(
        self, X: Matrix, y: Ints, weights: Floats, classes: int, rng: np.random.Generator
    ) -> tuple[Any, Floats]:
        """The tree, laid out as scikit-learn's, and each node's class shares."""
        held = np.zeros(len(y), bool)
        if len(y) >= 2 * self.folds:
            held = make_folds(y, None, self.folds, new_seed(rng)) == 0
        rows = np.flatnonzero(~held)
        settings = {"criterion": "entropy", "min_samples_leaf": self.leaf}
        grown = grow(X[rows], y[rows], weights[rows], new_seed(rng), **settings)
        tree, cells = grown.tree_, (grown.apply(X) * 2 + held) * classes + y
        counts = np.bincount(cells, weights + 1e-12, tree.node_count * 2 * classes).reshape(
            -1, 2, classes
        )
        left, right = tree.children_left.copy(), tree.children_right.copy()
        splits = np.flatnonzero(left >= 0).tolist()  # each before its children
        for node in reversed(splits):
            counts[node] = counts[left[node]] + counts[right[node]]
        errors = (
            counts[:, 1].sum(axis=1) - counts[np.arange(len(left)), 1, counts[:, 0].argmax(axis=1)]
        )
        for node in reversed(splits) if self.prune and held.any() else ():
            below = errors[left[node]] + errors[right[node]]
            if below < errors[node] - 1e-9:
                errors[node] = below
            else:
                left[node] = -1
        alive = np.arange(len(left)) == 0
        for node in splits:
            alive[left[node]] |= alive[node] and left[node] >= 0
            alive[right[node]] = alive[node] and left[node] >= 0
        place, totals = np.cumsum(alive) - 1, counts.sum(axis=1)[alive]
        kept = SimpleNamespace(
            node_count=len(totals),
            children_left=np.where(left < 0, -1, place[left])[alive],
            children_right=np.where(left < 0, -1, place[right])[alive],
            feature=tree.feature[alive],
            threshold=tree.threshold[alive],
        )
        return kept, totals / totals.sum(axis=1, keepdims=True)


class WekaBagging(RepTree):
    """The mean probabilities of REPTrees, each on a bootstrap sample of full size.

    Parameters
    ----------
    trees : int
    """

    trees: int = 10
    _rules = {"trees": whole(1)}

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        trees, values = [], []
        for _ in range(self.trees):
            rows = rng.integers(len(y), size=len(y))
            tree, shares = self._tree(X[rows], y[rows], weights[rows], int(y.max()) + 1, rng)
            trees.append(tree)
            values.append(shares / self.trees)
        return Trees.from_sklearn(trees, values, "identity")
