"""A folder or a zip of photos, as a table of their paths and classes."""

import os
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa

from rarebird.data import limits
from rarebird.data.cells import as_text, key, number_key
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, count, listing
from rarebird.findings import Finding
from rarebird.photos import ENDINGS, archive

FILE, CLASS, JOINED = "file", "class", "photo"
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}


def _is_photo(name: str) -> bool:
    litter = any(part.startswith((".", "__MACOSX", "@eaDir", "$")) for part in name.split("/"))
    return name.lower().endswith(ENDINGS) and not litter


def list_photos(root: Path) -> list[str]:
    """Sorted paths within a folder or a zip."""
    if root.is_dir():
        names, seen = [], set()
        for folder, inner, files in os.walk(root, followlinks=True):
            seen.add(Path(folder).resolve())
            inner[:] = [name for name in inner if Path(folder, name).resolve() not in seen]
            names += [Path(folder, name).relative_to(root).as_posix() for name in files]
    else:
        try:
            members = archive(str(root.resolve())).infolist()
        except zipfile.BadZipFile as error:
            raise RarebirdError("It is neither a folder nor a whole zip.") from error
        packed, size = root.stat().st_size, sum(member.file_size for member in members)
        if size > max(limits.ANY_RATIO_BYTES, limits.PACKING_RATIO * packed):
            raise RarebirdError(
                f"It unpacks to more than the limit of {limits.PACKING_RATIO} times its own size. "
                "If it really holds photos, unpack it and give the folder."
            )
        names = [member.filename for member in members]
    if not (photos := sorted(set(filter(_is_photo, names)))):
        raise RarebirdError(
            "It holds no JPEG, PNG, TIFF, BMP, WebP or HEIC photo. For a table, name its file."
        )
    for name in (name for name in photos if not name.isprintable()):
        raise RarebirdError(f"The name {name!r} is not plain text. Rename that file.")
    return photos


def read(root: Path) -> Table:
    names = list_photos(root)
    folders = [name.split("/")[:-1] for name in names]
    # Folders that hold everything, as a zip's often does, are no classes.
    while min(map(len, folders)) > 1 and len({own[0] for own in folders}) == 1:
        folders = [own[1:] for own in folders]
    splits = [own[0].lower() if own else "" for own in folders]
    held = None
    if set(splits) <= _SPLITS:
        folders, held = (
            [own[1:] for own in folders],
            np.array([own.startswith("test") for own in splits]),
        )
    classes = pa.array([own[0] if own else None for own in folders], pa.large_string())
    table = Table.of([FILE, CLASS], [pa.array(names), classes], default_target=(CLASS,))
    table.photos, table.of_photos = {FILE: root}, True
    table.held = held if held is not None and 0 < held.sum() < len(held) else None
    return table


def join_photos(table: Table, root: Path, column: str | None) -> None:
    """Add a column with each row's photo, which has that row's id as its name."""
    if column is None:
        raise RarebirdError("--photos needs --photo-id, the column that holds the photos' names.")
    source, by_name = table.require(column, "--photo-id"), dict[str, list[str]]()
    if table.find(JOINED):
        raise RarebirdError(f"{table.name} already has a column {JOINED!r}. Rename it.")
    names = list_photos(root)
    for name in names:
        for spelling in {key(name), key(Path(name).name), number_key(key(Path(name).stem))}:
            by_name.setdefault(spelling, []).append(name)
    ids = as_text(table.columns[source]).to_pylist()
    found = [by_name.get(number_key(key(own)), []) if own else [] for own in ids]
    for own, several in (
        (own, some) for own, some in zip(ids, found, strict=True) if len(some) > 1
    ):
        raise RarebirdError(
            f"{own!r} could be {listing(several, 3)}. Put the photo's path in {source!r}."
        )
    if not any(found):
        raise RarebirdError(
            f"No photo in {root} is named after a {source!r}: they are {listing(names, 3)}."
        )
    table.columns[JOINED] = pa.array([own[0] if own else None for own in found], pa.large_string())
    table.photos[JOINED] = root
    rows = [own or "(blank)" for own, some in zip(ids, found, strict=True) if not some]
    for left, noun, other in (
        (rows, "row", "photo"),
        (sorted({*names} - {own[0] for own in found if own}), "photo", "row"),
    ):
        if left:
            message = f"{count(len(left), noun)} matched no {other}: {listing(left, 5)}."
            table.findings.append(Finding("unmatched-photos", source, message))
