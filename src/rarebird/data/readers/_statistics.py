"""SPSS and Stata files."""

from pathlib import Path

import pyreadstat

from rarebird.data import limits
from rarebird.data.options import ReadOptions
from rarebird.data.readers._memory import to_cells
from rarebird.data.table import Table
from rarebird.errors import RarebirdError
from rarebird.spelling import number_key


def read(path: Path, options: ReadOptions) -> Table:
    reader = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        _, about = reader(str(path), metadataonly=True, encoding=options.encoding)
        limits.check_shape(about.number_rows or 0, about.number_columns or 0)
        frame, about = reader(str(path), encoding=options.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise RarebirdError(f"It is damaged, or not an SPSS or Stata file ({error})") from error
    labels = {
        name: {number_key(str(code)): label.strip() for code, label in codes.items() if label}
        for name, codes in about.variable_value_labels.items()
    }
    columns = (to_cells(column) for _, column in frame.items())
    return Table.of(list(frame.columns), columns, value_labels=labels)
