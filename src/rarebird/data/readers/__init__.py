"""One way in for every table, whether a file or an object in memory."""

import os
import zlib
from importlib import import_module
from pathlib import Path
from typing import Any

from rarebird.data import limits
from rarebird.data.options import ReadOptions
from rarebird.data.readers import _photos
from rarebird.data.readers._memory import from_memory
from rarebird.data.readers._photos import FOLDER as FOLDER
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, suggest
from rarebird.files import typed_path
from rarebird.photos import ENDINGS

#: For each file ending, the module and function that read it. Only text may be gzipped.
READERS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".data", ""], "_delimited:read"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "_spreadsheet:read"),
    **dict.fromkeys([".parquet", ".pq"], "_records:read_parquet"),
    **dict.fromkeys([".jsonl", ".ndjson"], "_records:read_json_lines"),
    **dict.fromkeys([".sav", ".zsav", ".dta"], "_statistics:read"),
    **dict.fromkeys([".arff", ".dat"], "_arff:read"),
}


def read_table(source: Any, options: ReadOptions, *, every_row: bool = False) -> Table:
    """Read a file, a pandas or polars frame, an array or a sparse matrix.

    `every_row` keeps a file's empty rows, so that predictions line up with it.
    """
    if isinstance(source, Table):
        return source
    table = (
        _read(source, options, every_row)
        if isinstance(source, str | os.PathLike)
        else from_memory(source)
    )
    if options.photos is not None:
        root = typed_path(options.photos)
        try:
            _photos.join_photos(table, root, options.photo_id)
        except (RarebirdError, OSError) as error:
            raise RarebirdError(
                f"Cannot join the photos in {root}. {getattr(error, 'strerror', error)}"
            ) from error
    elif options.photo_id is not None:
        raise RarebirdError("--photo-id needs --photos, the folder or zip of photos.")
    return table


def _read(source: str | os.PathLike[str], options: ReadOptions, every_row: bool) -> Table:
    path = typed_path(source)
    try:
        table = _read_file(path, options)
    except (RarebirdError, OSError, EOFError, zlib.error) as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise RarebirdError(f"Cannot read {path}. {reason}.".replace("?.", "?")) from error
    table.name = path.name or path.resolve().name
    if table.spacers is not None and not every_row:
        table.columns = {
            name: cells.filter(~table.spacers) for name, cells in table.columns.items()
        }
        table.n_rows, table.spacers = int((~table.spacers).sum()), None
    return table


def _read_file(path: Path, options: ReadOptions) -> Table:
    if not path.exists():
        near = [p.name for p in path.parent.iterdir()] if path.parent.is_dir() else []
        near = [name for name in near if Path(name).suffix and _ending(Path(name)) in READERS]
        raise RarebirdError(
            f"There is no such file. {suggest(path.name, near) * bool(near)}".strip()
        )
    if path.is_dir() or path.suffix.lower() in (".zip", *ENDINGS):
        return _photos.read(path)
    if not path.is_file():
        raise RarebirdError("It is a stream. Name a table file.")
    if _ending(path) not in READERS:
        raise RarebirdError(
            f"{_ending(path)} is not a table format that rarebird reads. "
            f"Save it as CSV, or as any of {', '.join(filter(None, READERS))}."
        )
    if path.stat().st_size == 0:
        raise RarebirdError("The file is empty.")
    limits.check_bytes(path.stat().st_size)
    module, _, function = READERS[_ending(path)].partition(":")
    table: Table = getattr(import_module(f"{__name__}.{module}"), function)(path, options)
    table.path = path
    if not table.n_rows or not table.columns:
        raise RarebirdError("It has no rows of data below its header.")
    return table


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
