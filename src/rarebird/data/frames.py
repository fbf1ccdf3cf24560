"""The table that a method is given when it is used alone."""

import os
import warnings
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from rarebird.arrays import Rows
from rarebird.data.images import holds_photos, read_photos
from rarebird.data.kinds import infer_kind
from rarebird.data.table import Table
from rarebird.errors import RarebirdWarning
from rarebird.findings import Finding

TEXT = pd.ArrowDtype(pa.large_string())


def is_prose(values: pd.Series) -> bool:
    """Whether a column is free text, which rarebird's reader marks with Arrow's string type."""
    return isinstance(values.dtype, pd.ArrowDtype) and values.dtype.type is str


def text_columns(X: Rows) -> list[str]:
    return [name for name, values in X.items() if is_prose(values)] if hasattr(X, "iloc") else []


def _all_strings(values: Any) -> bool:
    return pd.api.types.infer_dtype(values, skipna=True) == "string"


def with_text(X: Any, *, infer: bool) -> Rows:
    """A lone sequence of strings as a frame of text. With `infer`, a frame's prose too."""
    if isinstance(X, list | tuple) and X and all(isinstance(own, os.PathLike) for own in X):
        X = [str(own) for own in X]
    listed = isinstance(X, list | tuple | pd.Series) or (isinstance(X, np.ndarray) and X.ndim == 1)
    if listed and (
        _all_strings(X) or (not infer and len(X) and all(pd.isna(v) is True for v in X))
    ):
        return pd.DataFrame({"text": pd.array(np.asarray(X, object), TEXT)})
    X = X.to_pandas() if hasattr(X, "with_columns") else X
    if not infer or not isinstance(X, pd.DataFrame):
        return X
    plain = (n for n, v in X.items() if v.dtype.kind == "O" and not is_prose(v) and _all_strings(v))
    cells = {name: pa.array(X[name], pa.large_string(), from_pandas=True) for name in plain}
    prose = [name for name in cells if infer_kind(str(name), cells[name], {})[0] == "text"]
    return X.astype(dict.fromkeys(prose, TEXT)) if prose else X


def with_photos(X: Any) -> Rows:
    """With each column of paths to photos, or a lone sequence of them, read."""
    X = with_text(X, infer=False)
    if not isinstance(X, pd.DataFrame):
        return X
    X = X.copy(deep=False)
    for name in [
        n for n, values in X.items() if values.dtype.kind in "OU" and _all_strings(values)
    ]:
        cells = pa.array(X[name].astype(object), pa.large_string(), from_pandas=True)
        if holds_photos(table := Table({name: cells}, len(X)), name):
            findings: list[Finding] = []
            X[name] = read_photos(table, name, cells, findings).array
            for finding in findings:
                warnings.warn(finding.message, RarebirdWarning, stacklevel=3)
    return X


def named_table(estimator: Any, X: Rows, *, reset: bool, accept_sparse: Any = False) -> Rows:
    """After scikit-learn's checks: a frame with the names given at fit, or a sparse matrix."""
    from sklearn.utils.validation import validate_data

    if isinstance(X, pd.DataFrame):
        validate_data(estimator, X, skip_check_array=True, reset=reset)
    else:
        X = validate_data(
            estimator, X, accept_sparse=accept_sparse, ensure_all_finite=False, reset=reset
        )
        if sparse.issparse(X):
            return X
    X = pd.DataFrame(X, copy=False)
    names = getattr(estimator, "feature_names_in_", range(X.shape[1]))
    return X.set_axis([str(name) for name in names], axis=1)
