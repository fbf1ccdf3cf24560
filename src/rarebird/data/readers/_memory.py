"""Frames, arrays and sparse matrices."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from rarebird.data.cells import Cells
from rarebird.data.frames import with_text
from rarebird.data.table import WEIGHT_COLUMN, Table
from rarebird.errors import RarebirdError

#: A sparse matrix no wider than this is simply a table of numbers.
_NARROW = 200


def from_memory(data: Any) -> Table:
    data = data if hasattr(data, "columns") else with_text(data, infer=False)
    if isinstance(data, list) and data and isinstance(data[0], dict):
        data = pd.DataFrame(data)
    if isinstance(data, pd.DataFrame):
        named = not isinstance(data.columns, pd.RangeIndex)
        names = list(data.columns) if named else _positions(data.shape[1])
        table = Table.of(names, (to_cells(column) for _, column in data.items()), named=named)
        if WEIGHT_COLUMN in table.columns:
            table.weights = data[WEIGHT_COLUMN].to_numpy(float)
    elif hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        arrow = pa.table(data)
        table = Table.of(arrow.column_names, arrow.columns)
    else:
        table = _from_matrix(data)
    if not table.n_rows:
        raise RarebirdError("The data has no rows.")
    return table


def _from_matrix(data: Any) -> Table:
    from sklearn.utils import check_array

    if isinstance(data, list | tuple):
        # Left alone, NumPy would turn a row's numbers into text along with its words.
        data = pd.DataFrame(data).to_numpy() if np.ndim(data) == 2 else np.asarray(data)
    data = check_array(data, accept_sparse="csr", dtype=None, ensure_all_finite=False)
    if sparse.issparse(data) and data.shape[1] > _NARROW:
        if not np.isfinite(data.data).all():
            raise RarebirdError("A sparse matrix cannot hold NaN or infinity. Fill them in.")
        return Table({}, data.shape[0], named=False, matrix=sparse.csr_matrix(data, dtype="f4"))
    data = data.toarray() if sparse.issparse(data) else data
    return Table.of(_positions(data.shape[1]), map(to_cells, data.T), named=False)


def _positions(width: int) -> list[str]:
    return [f"x{i}" for i in range(width)]


def to_cells(values: Any) -> Cells:
    """One column as Arrow, or as text if its values are of several types."""
    if isinstance(getattr(values, "dtype", None), pd.SparseDtype):
        values = values.sparse.to_dense()
    try:
        cells = pa.array(values, from_pandas=True)
        if not isinstance(cells.type, pa.BaseExtensionType):
            return cells
    except pa.ArrowException, OverflowError:
        pass
    return pa.array([None if pd.isna(v) is True else str(v) for v in values], pa.large_string())
