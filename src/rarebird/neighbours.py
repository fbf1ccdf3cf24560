"""Nearest neighbours, with the same answer on any number of threads."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from rarebird.arrays import Floats, Ints, Matrix

_TREE_COLUMNS = 8  # beyond which a k-d tree prunes too little
_DENSE_QUERIES = 5_000  # columns of sparse points up to which queries are made dense
_FEW = 32  # of those at a time, which the cache holds
_CELLS = 3_000_000  # distances held at once


def squared_lengths(X: Matrix) -> Floats:
    if sparse.issparse(X):
        return np.asarray(X.multiply(X).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", X, X)


def shifted_distances(queries: Matrix, points: Matrix, extra: Floats) -> Iterator[Floats]:
    """Block by block, `extra - 2 * queries @ points.T`.

    With the points' squared lengths as `extra`, that is each squared distance less the query's
    own squared length.
    """
    step = max(48, _CELLS // points.shape[0])
    if sparse.issparse(points) and points.shape[1] <= _DENSE_QUERIES:
        # Most pairs share a common word, so a sparse product would be full, and slow to build.
        across = sparse.csr_matrix(sparse.hstack([-2 * points, extra[:, None]]))
        for start in range(0, queries.shape[0], _FEW):
            block = sparse.csr_matrix(queries[start : start + _FEW]).toarray().T
            yield np.ascontiguousarray((across @ np.vstack([block, np.ones(block.shape[1])])).T)
        return
    if sparse.issparse(queries) or sparse.issparse(points):
        queries, across = sparse.csr_matrix(queries), sparse.csr_matrix(-2 * points.T)
        for start in range(0, queries.shape[0], step):
            yield (queries[start : start + step] @ across).toarray() + extra
        return
    # As one more coordinate, the addition costs no pass of its own.
    across = np.vstack([-2 * points.T, extra], dtype=points.dtype)
    queries = np.column_stack([queries, np.ones(len(queries))]).astype(points.dtype)
    for start in range(0, len(queries), step):
        yield queries[start : start + step] @ across


def nearest(queries: Matrix, points: Matrix, k: int) -> Ints:
    """The positions of each query's `k` nearest points by Euclidean distance, nearest first.

    >>> nearest(np.array([[0.9]]), np.array([[0.0], [1.0], [5.0]]), 2).tolist()
    [[1, 0]]
    """
    n, width = points.shape
    dense = not sparse.issparse(points) and not sparse.issparse(queries)
    if dense and width <= _TREE_COLUMNS and queries.shape[0] > 0 and n > 0:
        from scipy.spatial import KDTree

        tree = KDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)
        return tree.query(queries, [*range(1, k + 1)])[1]
    # The slope settles ties by position, where rounding would settle them by batch.
    extra = squared_lengths(points) + np.linspace(0, 1e-7, n, dtype=points.dtype)
    return np.vstack([_smallest(block, k) for block in shifted_distances(queries, points, extra)])


def _smallest(block: Floats, k: int) -> Ints:
    """The k least of a row lie in the k groups with the least minima, which one pass finds."""
    rows, n = block.shape
    size = int(np.sqrt(n / k) / 1.5)
    among = np.broadcast_to(np.arange(n), block.shape)
    if size > 2:
        groups = n // size
        minima = block[:, : groups * size].reshape(rows, size, groups).min(axis=1)
        best = np.argpartition(minima, k - 1, axis=1)[:, :k]
        members = (best[:, :, None] + groups * np.arange(size)).reshape(rows, -1)
        among = np.hstack([members, among[:, groups * size :]])
        block = np.take_along_axis(block, among, axis=1)
    least = np.argpartition(block, k - 1, axis=1)[:, :k]
    order = np.argsort(np.take_along_axis(block, least, axis=1), axis=1, kind="stable")
    return np.take_along_axis(among, np.take_along_axis(least, order, axis=1), axis=1)


def nearest_others(points: Matrix, rows: Ints, among: Ints | None, k: int) -> Ints:
    """For each of `rows`, the `k` nearest rows of `among` (or of all), itself apart."""
    pool = points if among is None else points[among]
    found = nearest(points[rows], pool, min(k + 1, pool.shape[0]))
    found = found if among is None else among[found]
    # Among copies, a row need not come first, or at all.
    order = np.argsort(found == rows[:, None], axis=1, kind="stable")[:, : found.shape[1] - 1]
    return np.take_along_axis(found, order, axis=1)


def nearby_blocks(points: Floats, size: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Divide the points into blocks of at most `size` that lie near each other.

    These are the leaves of a random projection tree. Searching each block alone finds most close
    pairs in n log n time, and another division finds most of the rest.
    """
    waiting: list[Ints] = [np.arange(len(points))]
    while waiting:
        rows = waiting.pop()
        if len(rows) <= size:
            yield rows
            continue
        heights = points[rows] @ rng.normal(size=points.shape[1:]).astype(points.dtype)
        waiting += np.array_split(rows[np.argpartition(heights, len(rows) // 2)], 2)
