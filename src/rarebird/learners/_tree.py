"""One decision tree, alone or as a member of an ensemble."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.forms import Form, Trees
from rarebird.learners._base import Learner
from rarebird.method import new_seed, whole


def grow(X: Matrix, y: Ints, weights: Floats, state: Any, **settings: Any) -> Any:
    """A scikit-learn tree, without the checks that take longer than growing a small one."""
    with config_context(skip_parameter_validation=True, assume_finite=True):
        tree = DecisionTreeClassifier(random_state=state, **settings)
        return tree.fit(X, y, weights + 1e-12, check_input=sparse.issparse(X))


def node_shares(tree: Any, classes: int) -> Floats:
    """The share of every class at each node, including classes that the tree never saw."""
    shares = np.zeros((tree.tree_.node_count, classes), np.float32)
    shares[:, tree.classes_] = tree.tree_.value[:, 0]
    return shares


def node_votes(tree: Any, classes: int) -> Floats:
    """1 for the commonest class at each node."""
    return np.eye(classes, dtype=np.float32)[node_shares(tree, classes).argmax(axis=1)]


def summed(trees: Sequence[Any], values: Sequence[Floats], link: str = "identity") -> Trees:
    return Trees.from_sklearn([tree.tree_ for tree in trees], values, link)


class DecisionTree(Learner):
    """One tree of Gini splits (Breiman, 1984), unpruned.

    Parameters
    ----------
    leaf : int
        The fewest rows in a leaf.
    depth : int or None
        None sets no limit.
    """

    depth: int | None = None
    leaf: int = 1

    _rules = {"depth": whole(1).or_none(), "leaf": whole(1)}

    def _learn(self, X: Matrix, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        tree = grow(X, y, weights, new_seed(rng), max_depth=self.depth, min_samples_leaf=self.leaf)
        return summed([tree], [node_shares(tree, int(y.max()) + 1)])
