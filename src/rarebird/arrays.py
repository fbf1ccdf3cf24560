"""Names for the array types that the packages pass around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]
type Array = NDArray[Any]

#: A dense array or a SciPy sparse matrix, one row per case.
type Matrix = Any
#: A `Matrix` or a pandas frame.
type Rows = Any


def take_rows(rows: Rows, index: Ints | slice) -> Rows:
    """Select rows by position from a frame, an array or a sparse matrix."""
    return rows.iloc[index] if hasattr(rows, "iloc") else rows[index]


def narrowed(X: Matrix) -> Matrix:
    """A sparse matrix as the libraries need it: sorted, with 32-bit indices. An array as it is."""
    from scipy import sparse

    if sparse.issparse(X):
        if isinstance(X, sparse.csr_matrix) and X.indices.itemsize == 4 and X.has_canonical_format:
            return X
        X = sparse.csr_matrix((X.data, X.indices, X.indptr), shape=X.shape, copy=True)
        X.sum_duplicates()
    return X


def scaled(X: Matrix, factors: Floats) -> Matrix:
    """Each column of an array or a sparse matrix times its factor, in single precision."""
    return (X.multiply(factors).tocsr() if hasattr(X, "multiply") else X * factors).astype("f4")


def as_numbers(values: Any) -> Floats:
    """A pandas column of numbers or dates as floats: dates in seconds, and NaN for a blank."""
    if values.dtype.kind != "M":
        return values.to_numpy()
    stamps = values.to_numpy(dtype="datetime64[s]")
    return np.where(np.isnat(stamps), np.nan, stamps.astype(np.int64))


def rounded(values: Floats, spread: Floats | float) -> Floats:
    """Round each value to the largest power of ten within its `spread`, so that it is no one's own.

    >>> rounded(np.array([87_312.25, 3.0]), np.array([2_500.0, 1.0])).tolist()
    [87000.0, 3.0]
    """
    places = -np.floor(np.log10(np.clip(spread, 1e-300, 1e300)) + 1e-9)
    return np.round(values * 10.0**places) / 10.0**places


def softmax(scores: Floats) -> Floats:
    """Turn each row of scores into probabilities."""
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)


def ratio(top: Array, bottom: Array, empty: float = np.nan) -> Floats:
    """Divide, giving `empty` where there is nothing to divide by."""
    top, bottom = np.broadcast_arrays(top, bottom)
    return np.divide(top, bottom, out=np.full(top.shape, empty), where=bottom > 0)


def class_cap(counts: Ints, total: int) -> int:
    """The most rows any class may keep so that about `total` remain and small classes stay whole.

    >>> class_cap(np.array([900, 80, 20]), 300)
    200
    """
    ordered = np.sort(counts)
    below = np.cumsum(ordered) - ordered
    caps = (total - below) // np.arange(len(ordered), 0, -1)
    binding = np.flatnonzero(caps < ordered)
    return max(int(caps[binding[0]] if len(binding) else ordered[-1]), 1)


def thin_classes(y: Ints, total: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Pick about `total` rows, thinning the large classes first.

    Returns their positions in order, and how many rows each one stands for.
    """
    if len(y) <= total:
        return np.arange(len(y)), np.ones(len(y))
    counts = np.bincount(y)
    kept = np.minimum(counts, class_cap(counts, total))
    members = np.split(np.argsort(y, kind="stable"), np.cumsum(counts)[:-1])
    picks = [rng.choice(rows, n, replace=False) for rows, n in zip(members, kept, strict=True)]
    index = np.sort(np.concatenate(picks))
    return index, ratio(counts, kept)[y[index]]
