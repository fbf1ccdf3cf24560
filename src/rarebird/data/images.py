"""Columns of paths to photos."""

from pathlib import Path

import numpy as np
import pandas as pd

from rarebird.arrays import Flags, Ints
from rarebird.data.cells import Cells, as_text, distinct, is_text
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, count
from rarebird.findings import Finding
from rarebird.parallel import run_all, tick
from rarebird.photos import (
    ENDINGS,
    SIDE,
    Photo,
    Unreadable,
    examine,
    is_there,
    photos_in,
    to_column,
)

_ALIKE = 0.98  # the correlation of two thumbnails that makes near-duplicates


def _place(table: Table, name: str, path: str) -> tuple[str, str]:
    root = table.photos.get(name) or (table.path.parent if table.path else Path())
    if root.is_file():
        return str(root.resolve()), path
    written = root.absolute() / path
    return "", str(
        written
        if "\\" not in path or is_there(str(written))
        else root.absolute() / path.replace("\\", "/")
    )


def holds_photos(table: Table, name: str) -> bool:
    """Whether its cells name photos, of which some are there."""
    if name in table.photos:
        return True
    cells = table.columns[name]
    if not is_text(cells):
        return False
    some = cells.take(np.arange(0, len(cells), 1 + len(cells) // 50)).drop_null().to_pylist()
    named = [own.strip() for own in some if own.strip().lower().endswith(ENDINGS)]
    there = (is_there(_place(table, name, own)[1]) for own in named)
    return len(named) > len(some) / 2 and any(there)


def read_photos(table: Table, name: str, cells: Cells, findings: list[Finding]) -> pd.Series:
    """Each photo is read through once. One that cannot be is named, and counts as blank."""
    codes, paths = distinct(as_text(cells))

    def one(path: str) -> Photo | str:
        try:
            return examine(*_place(table, name, path))
        except Unreadable as why:
            return f"{path!r} {why}"

    found = run_all(one, paths.to_pylist(), None, tick, "Checking the photos")
    if broken := [own for own in found if isinstance(own, str)]:
        named = "; ".join(broken[:20]) + f"; and {len(broken) - 20:,} more" * (len(broken) > 20)
        if len(broken) == len(found):
            raise RarebirdError(f"No photo in {name!r} can be read: {named}.")
        message = f"{count(len(broken), 'photo')} could not be used: {named}."
        findings.append(Finding("broken-photos", name, message, (f": {named}",)))
    return pd.Series(
        to_column([*(None if isinstance(own, str) else own for own in found), None]).take(codes)
    )


def near_duplicates(column: pd.Series) -> Ints:
    """A code for each set of photos that look the same, and -1 for the others."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n, blank = len(column), bytes(SIDE**2)
    grey = np.frombuffer(
        b"".join(own.thumbnail if own else blank for own in photos_in(column)), np.uint8
    )
    fine = grey.reshape(n, -1) - grey.reshape(n, -1).mean(axis=1, keepdims=True, dtype="f4")
    fine /= np.linalg.norm(fine, axis=1, keepdims=True) + 1e-3
    # Means of blocks of 4 × 4 give a floor on the distance, which rules out nearly all pairs.
    coarse = 4 * fine.reshape(n, SIDE // 4, 4, SIDE // 4, 4).mean(axis=(2, 4)).reshape(n, -1)
    sizes, pairs = (coarse**2).sum(axis=1) / 2, []
    for start in range(0, n, step := max(1, 4_000_000 // n)):
        near = (
            coarse[start : start + step] @ coarse[start:].T - sizes[start:]
            > (sizes[start : start + step] - 1 + _ALIKE)[:, None]
        )
        for i in np.flatnonzero(near.sum(axis=1) > 1):
            others = start + np.flatnonzero(near[i])
            pairs += [(start + i, j) for j in others[fine[others] @ fine[start + i] > _ALIKE][:50]]
    links = coo_array((np.ones(len(pairs)), np.array(pairs, int).reshape(-1, 2).T), shape=(n, n))
    sets = connected_components(links, directed=False)[1]
    size = np.bincount(sets)[sets]
    # Photos of one plain layout, such as scans, chain into a set that is no copy of anything.
    return np.where((size > 1) & (size <= max(50, n / 20)), sets, -1)


def nearly_among(photos: pd.Series, others: pd.Series) -> Flags:
    """Which of `photos` look the same as one of `others`."""
    old, new = np.split(near_duplicates(pd.concat([others, photos])), [len(others)])
    return np.isin(new, old[old >= 0])
