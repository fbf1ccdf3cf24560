"""The largest inputs accepted. docs/files.md states them."""

from rarebird.errors import RarebirdError

BYTES = 4 * 1024**3
COLUMNS = 100_000
CELLS = 500_000_000
SHEET_CELLS = 50_000_000
CLASSES = 1_000
CELL_LENGTH = 1_000_000

# Real tables shrink 3 to 50 times. Far beyond that, a large result is a decompression bomb.
PACKING_RATIO = 200
ANY_RATIO_BYTES = 128 * 1024**2


def is_bomb(size: int, packed: int) -> bool:
    return size > max(ANY_RATIO_BYTES, PACKING_RATIO * packed)


def check_bytes(size: int, packed: int | None = None) -> None:
    if size > BYTES:
        raise RarebirdError(
            f"It holds more than the limit of {BYTES / 1024**3:g} GB. "
            "Keep fewer rows or columns in it."
        )
    if packed is not None and is_bomb(size, packed):
        raise RarebirdError(
            f"It unpacks to more than the limit of {PACKING_RATIO} times its own size. "
            "If it really is a table, save it uncompressed."
        )


def check_shape(rows: int, columns: int, cells: int | None = None) -> None:
    if columns > COLUMNS:
        raise RarebirdError(
            f"It has {columns:,} columns, and the limit is {COLUMNS:,}. "
            "Keep fewer columns, with one row for each case."
        )
    if rows * columns > (cells or CELLS):
        raise RarebirdError(
            f"It spans {rows:,} rows by {columns:,} columns, and the limit is "
            f"{cells or CELLS:,} cells. Keep fewer rows or columns in it."
        )


def check_cell(length: int, where: str) -> None:
    if length > CELL_LENGTH:
        raise RarebirdError(
            f"{where} is longer than the limit of {CELL_LENGTH:,} characters. "
            "Shorten it, or look for a quotation mark that is never closed."
        )
