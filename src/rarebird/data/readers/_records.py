"""Parquet and JSON Lines."""

import json
import re
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from rarebird.data import limits
from rarebird.data.options import ReadOptions
from rarebird.data.readers._memory import to_cells
from rarebird.data.readers._text import read_text
from rarebird.data.table import Table
from rarebird.errors import RarebirdError


def read_parquet(path: Path, options: ReadOptions) -> Table:
    try:
        with parquet.ParquetFile(path) as file:
            about = file.metadata
            limits.check_shape(about.num_rows, about.num_columns)
            size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
            limits.check_bytes(size, path.stat().st_size)
            # Repeated values are stored once, so the header understates what they unpack to.
            batches, size = [], 0
            for batch in file.iter_batches(batch_size=4096):
                size += batch.nbytes
                limits.check_bytes(size)
                batches.append(batch)
            table = pa.Table.from_batches(batches, file.schema_arrow).flatten().combine_chunks()
    except pa.ArrowException as error:
        raise RarebirdError(f"It is damaged or not Parquet ({error})") from error
    return Table.of(table.column_names, table.columns)


def read_json_lines(path: Path, options: ReadOptions) -> Table:
    records = []
    names: dict[str, Any] = {}
    for number, line in enumerate(
        re.split(r"\r\n?|\n", read_text(path, options.encoding)), start=1
    ):
        if line.strip():
            records.append(_record(line, number))
            names |= records[-1]
            limits.check_shape(len(records), len(names), limits.SHEET_CELLS)
    columns = (to_cells([record.get(name) for record in records]) for name in names)
    return Table.of(list(names), columns, implied_decimal="point")


def _record(line: str, number: int) -> dict[str, Any]:
    try:
        value = json.loads(line)
        if isinstance(value, dict):
            return _flat(value)
        reason = "it is a list or a bare value"
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "it is nested too deeply")
    raise RarebirdError(
        f"Line {number:,} is not a JSON object ({reason}). Write one {{...}} on each line."
    )


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    if not prefix and dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for name, value in record.items():
        flat |= _flat(value, f"{prefix}{name}.") if type(value) is dict else {prefix + name: value}
    return flat
