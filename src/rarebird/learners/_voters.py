"""Small weighted trees for two classes, grown one after another on the same rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from rarebird.arrays import Flags, Floats, Matrix
from rarebird.forms import Trees
from rarebird.learners._boosting import PLAIN, as_form, field
from rarebird.learners._tree import grow, node_votes, summed
from rarebird.method import new_seed

_EXACT_ROWS, _RARE_ROWS, _RARE_SHARE = 2_000, 200, 0.005
_BINS = 50  # in which the smaller class's rows could be told from the others


def voters(X: Matrix, member: Flags, depth: int, rng: np.random.Generator) -> Exact | Binned:
    """LightGBM is many times as fast, but its bins and its guess at a leaf's rows hide a few."""
    rare, rows = int(min(member.sum(), (~member).sum())), len(member)
    if rows <= _EXACT_ROWS or rare < max(_RARE_ROWS, _RARE_SHARE * rows):
        return Exact(X, member, depth, rng)
    return Binned(X, member, depth, max(511, _BINS * rows // rare))


class Exact:
    def __init__(self, X: Matrix, member: Flags, depth: int, rng: np.random.Generator) -> None:
        self._X, self._y, self._depth, self._rng = X, member.astype(int), depth, rng
        self._trees: list[Any] = []

    def grow(self, mass: Floats) -> Flags | None:
        """The next tree's vote for each row, or None if there is no split to make."""
        tree = grow(self._X, self._y, mass, new_seed(self._rng), max_depth=self._depth)
        self._trees.append(tree)
        return node_votes(tree, 2)[tree.apply(self._X), 1] == 1

    def summed(self, says: Floats) -> Trees:
        """Each tree adds its say where it votes for the class, and otherwise takes it away."""
        pairs = zip(self._trees, says, strict=True)
        return summed(self._trees, [node_votes(tree, 2) @ [[-say], [say]] for tree, say in pairs])


class Binned:
    """The rows are sorted into bins once. Least squares on labels of ±1 splits as Gini does."""

    def __init__(self, X: Matrix, member: Flags, depth: int, bins: int) -> None:
        import lightgbm

        settings = {"objective": "none", "learning_rate": 1, "max_bin": bins, **PLAIN}
        settings |= {"max_depth": depth, "num_leaves": 2 ** min(depth, 12)}
        settings |= {"min_data_in_leaf": 0, "min_sum_hessian_in_leaf": 1e-9}
        rows = lightgbm.Dataset(X, member, params=settings).construct()
        varies = any(rows.feature_num_bin(j) for j in range(X.shape[1]))
        self._booster: Any = lightgbm.Booster(settings, rows) if varies else None
        self._X, self._signs = X, np.where(member, 1.0, -1.0)

    def grow(self, mass: Floats) -> Flags | None:
        mass = mass * len(mass)
        if not self._booster or self._booster.update(fobj=lambda *_: (-self._signs * mass, mass)):
            return None
        last = self._booster.current_iteration() - 1
        return self._booster.predict(self._X, last, 1, raw_score=True, num_threads=1) > 0

    def summed(self, says: Floats) -> Trees:
        trees = as_form(text := self._booster.model_to_string(), 1)
        each = says.repeat(field(text, "num_leaves").astype(int))[:, None]
        return replace(trees, leaves=np.where(trees.leaves > 0, each, -each), link="identity")
