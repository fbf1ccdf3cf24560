from typing import Any

import numpy as np
import pandas as pd

from rarebird.data.checks import check_leaks
from rarebird.data.columns import learn_columns
from rarebird.data.options import DataOptions
from rarebird.data.prepare import prepare, value_kinds, widened
from rarebird.data.readers import read_table
from rarebird.data.table import WEIGHT_COLUMN


def read(data: Any, **options: Any) -> pd.DataFrame:
    """Read a table as the commands do, into a frame with every row and column.

    Numbers are float64, dates datetime64, categories Categorical and text strings. `options` are
    the reading and column flags. With a `target`, or a file that names its own, labels stay as
    typed and the checks run as well. `attrs` holds `target`, `kinds`, `findings`, and `features`:
    the columns that `fit` would use.
    """
    flags = DataOptions(**options)
    table = widened(read_table(data, flags), flags)[0]
    kinds = value_kinds(table, flags)
    values: dict[str, Any] = {}
    attrs: dict[str, Any] = {"target": None, "kinds": {}}
    findings = list(table.findings)
    features = [n for n in table.columns if n not in table.default_target]
    if flags.target is not None or len(table.default_target) == 1:
        checked = prepare(table, flags)
        check_leaks(checked)
        findings, features = checked.findings, list(checked.columns)
        for own in checked.each():
            y = np.full(table.n_rows, -1)
            y[checked.rows] = own.y
            values[own.target.name] = pd.Categorical.from_codes(y, own.target.labels())
        names = list(values)
        attrs = {"target": names[0] if len(names) == 1 else names}
        attrs["kinds"] = dict.fromkeys(names, "category")
        if len(checked.y) == table.n_rows:
            values |= {name: checked.features[name] for name in features}
            attrs["kinds"] |= {name: column.kind for name, column in checked.columns.items()}
    elif table.default_target:
        attrs["target"] = list(table.default_target)
    rest = learn_columns(table, [n for n in table.columns if n not in values], flags, kinds)
    values |= rest.values
    attrs["kinds"] |= {name: column.kind for name, column in rest.columns.items()}
    frame = pd.DataFrame({name: values[name] for name in [*table.columns, *values]}, copy=False)
    if table.weights is not None:
        frame[WEIGHT_COLUMN] = table.weights
    frame.attrs = attrs | {
        "features": features,
        "findings": list(dict.fromkeys(findings + rest.findings)),
    }
    return frame
