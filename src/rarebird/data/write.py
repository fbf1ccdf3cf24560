"""Writing CSV that is safe to open in a spreadsheet."""

from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from rarebird.data.cells import Cells, as_text
from rarebird.data.readers import READERS
from rarebird.errors import RarebirdError
from rarebird.files import StrPath, atomic, check_free

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
# A signed number, or signs alone ("+", "++", "+/-"), compute nothing.
_HARMLESS = r"^(?:[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?%?|[-+/]+)$"


def _defuse(text: Cells) -> Cells:
    risky = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _HARMLESS)
    )
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def csv_output(
    output: StrPath | None, *, force: bool, inputs: Iterable[object]
) -> Callable[[pd.DataFrame], None]:
    """Refuse a bad -o now, and return what writes a table there later, if there is any -o."""
    if output is None:
        return lambda frame: None
    ending = Path(output).suffix.lower()
    if ending == ".gz" or (ending in READERS and ending not in (".csv", ".txt", "")):
        raise RarebirdError(
            f"The output is plain CSV, so end its name in .csv rather than {ending}."
        )
    check_free([Path(output)], force=force, inputs=inputs)

    def save(frame: pd.DataFrame) -> None:
        with atomic(output) as draft:
            write_csv(frame, draft)

    return save


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write UTF-8 CSV, with an apostrophe before any text that would run as a formula."""
    columns = []
    for _, values in frame.items():
        cells = pa.array(values, from_pandas=True)
        cells = as_text(cells) if pa.types.is_timestamp(cells.type) else cells
        numeric = pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)
        columns.append(cells if numeric else _defuse(cells.cast(pa.large_string())))
    names = _defuse(pa.array([str(name) for name in frame.columns])).to_pylist()
    with path.open("wb") as file:
        # Arrow quotes every name in a header, which trips simple tools.
        file.write(pd.DataFrame(columns=names).to_csv(index=False, lineterminator="\n").encode())
        csv.write_csv(pa.table(columns, names=names), file, csv.WriteOptions(include_header=False))
