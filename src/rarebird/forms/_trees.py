from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from rarebird.arrays import Floats, Ints, Matrix
from rarebird.forms._base import Form, require
from rarebird.forms._linear import LINKS

_PAIRS_PER_BLOCK = 50_000  # (row, tree) pairs walked at once; about what the cache holds
_LEVELS_PER_SWEEP = 4  # levels walked between sweeps that retire finished pairs


class Trees(Form, stored_as="trees"):
    """`link` of the summed leaf values of many decision trees.

    Splits are numbered across all trees. A reference `r` in `roots` or `children` is split `r`
    when it is 0 or more, and otherwise leaf `~r`. A row goes to the first child when its feature,
    in single precision, is at most the threshold. Tree `t` adds to lane `t % lanes`, and the lanes
    are laid side by side.
    """

    roots: Ints
    feature: Ints
    threshold: Floats
    children: Ints  # (splits, 2)
    leaves: Floats  # (leaves, width)
    lanes: int = 1
    link: str = "identity"

    @classmethod
    def build(
        cls,
        roots: Ints,
        feature: Ints,
        threshold: Floats,
        children: Ints,
        leaves: Floats,
        lanes: int = 1,
        link: str = "identity",
    ) -> Self:
        """Narrow a library's arrays to single precision without moving any row to another leaf."""
        limit = np.finfo(np.float32).max
        narrow = np.clip(threshold, -limit, limit).astype(np.float32)
        narrow = np.where(narrow > threshold, np.nextafter(narrow, np.float32(-np.inf)), narrow)
        roots, feature, children = (a.astype(np.int32) for a in (roots, feature, children))
        return cls(roots, feature, narrow, children, leaves.astype(np.float32), lanes, link)

    @classmethod
    def from_sklearn(cls, trees: Sequence[Any], values: Sequence[Floats], link: str) -> Self:
        """Join scikit-learn `tree_` objects, given what each of their nodes would add."""
        starts = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
        pairs = np.vstack([np.column_stack([t.children_left, t.children_right]) for t in trees])
        split = pairs[:, 0] >= 0
        reference = np.where(split, np.cumsum(split) - 1, -np.cumsum(~split, dtype=int))
        pairs += np.repeat(starts, [tree.node_count for tree in trees])[:, None]
        return cls.build(
            reference[starts],
            np.concatenate([tree.feature for tree in trees])[split],
            np.concatenate([tree.threshold for tree in trees])[split],
            reference[pairs[split]],
            np.vstack(values)[~split],
            link=link,
        )

    def check(self) -> None:
        splits = len(self.feature)
        references = np.concatenate([self.roots, self.children.ravel()])
        require(self.link in LINKS, "unknown link")
        require(self.threshold.shape == (splits,), "a split lacks its threshold")
        require(self.children.shape == (splits, 2), "a split lacks its children")
        require(self.lanes > 0 and len(self.roots) % self.lanes == 0, "uneven lanes")
        require((self.feature >= 0).all(), "negative feature")
        require(-len(self.leaves) <= references.min() <= references.max() < splits, "lost node")
        # Children come after their parent, so every walk ends.
        onward = (self.children < 0) | (self.children > np.arange(splits)[:, None])
        require(onward.all(), "a tree has a loop")

    @cached_property
    def _graph(self) -> tuple[Ints, Ints, Ints, Floats, Ints]:
        """Splits, then leaves that lead to themselves, so that a walk needs no branches."""
        splits, leaves = len(self.feature), len(self.leaves)

        def node(reference: Ints) -> Ints:
            return np.where(reference < 0, splits + ~reference, reference).astype(np.intp)

        used, feature = np.unique(self.feature, return_inverse=True)
        return (
            used if splits else np.zeros(1, np.intp),
            node(self.roots),
            np.concatenate([feature, np.zeros(leaves, np.intp)]),
            np.concatenate([self.threshold, np.zeros(leaves, np.float32)]),
            np.concatenate([node(self.children).ravel(), np.arange(leaves).repeat(2) + splits]),
        )

    def apply(self, X: Matrix) -> Floats:
        X = X[:, self._graph[0]]
        X = X.tocsr() if sparse.issparse(X) else X
        step = max(1, min(_PAIRS_PER_BLOCK // len(self.roots), 4_000_000 // X.shape[1]))
        sums = []
        for start in range(0, X.shape[0], step):
            block = X[start : start + step]
            block = block.toarray() if sparse.issparse(block) else block
            values = self.leaves.take(self._walk(np.ascontiguousarray(block, np.float32)), axis=0)
            values = values.reshape(-1, self.lanes, len(block), self.leaves.shape[1])
            sums.append(np.hstack(list(values.sum(axis=0, dtype=np.float64))))
        return LINKS[self.link](np.vstack(sums))

    def _walk(self, X: Floats) -> Ints:
        """The leaf that each row reaches in each tree, tree by tree."""
        _, roots, feature, threshold, children = self._graph
        splits, cells = len(self.feature), X.ravel()
        node = roots.repeat(len(X))
        row = np.tile(np.arange(len(X)) * X.shape[1], len(roots))
        reached, pair = np.empty_like(node), np.arange(len(node))
        while len(node):
            for _ in range(_LEVELS_PER_SWEEP):
                at = feature.take(node)
                at += row
                right = cells.take(at) > threshold.take(node)
                node += node
                node += right
                node = children.take(node)
            reached[pair] = node
            walking = np.flatnonzero(node < splits)
            node, row, pair = node.take(walking), row.take(walking), pair.take(walking)
        return reached - splits
