"""A folder or a zip of photos, as a table of their paths and classes."""

import os
import re
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa

from rarebird.data import limits
from rarebird.data.cells import as_text
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, count, listing
from rarebird.findings import Finding
from rarebird.photos import ARRAYS, ENDINGS, archive
from rarebird.spelling import key, number_key

FILE, CLASS, FOLDER, JOINED = "file", "class", "folder", "photo"
_SPLIT = re.compile(r"(?<![a-z])(train|test|val)(?:ing|id|idation)?(?![a-z])")
_NO_PICTURES = (
    ".csv",
    ".tsv",
    ".txt",
    ".md",
    ".json",
    ".xml",
    ".xlsx",
    ".html",
    ".db",
    ".ini",
    ".rarebird",
    "/",
)
_PATIENTS = 5  # So many subfolders within the classes are taken for cases.


def _is_litter(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX", "@eaDir", "$")) for part in name.split("/"))


def list_photos(root: Path, findings: list[Finding]) -> list[str]:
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
        if limits.is_bomb(sum(member.file_size for member in members), root.stat().st_size):
            raise RarebirdError(
                f"It unpacks to more than the limit of {limits.PACKING_RATIO} times its own size. "
                "If it really holds photos, unpack it and give the folder."
            )
        names = [member.filename for member in members]
    names = sorted({name for name in names if not _is_litter(name)})
    photos = [name for name in names if name.lower().endswith(ENDINGS)]
    # Beside photos, arrays are their masks or labels rather than images.
    if 2 * len(plain := [name for name in photos if not name.lower().endswith(ARRAYS)]) >= len(
        photos
    ):
        photos = plain
    if not photos:
        raise RarebirdError(
            "It holds no JPEG, PNG, TIFF, BMP, WebP or HEIC photo, and no .npy image. For a table, "
            "name its file."
        )
    for name in (name for name in photos if re.search("[\0-\x1f\ud800-\udfff]", name)):
        raise RarebirdError(f"The name {name!r} is not plain text. Rename that file.")
    if others := [
        name for name in sorted({*names} - {*photos}) if not name.lower().endswith(_NO_PICTURES)
    ]:
        message = (
            f"Skipped {count(len(others), 'file')}: {listing(others, 5)}. If they are photos, "
            "save them as PNG or JPEG."
        )
        findings.append(Finding("skipped-files", None, message, (f": {listing(others, 5)}",)))
    return photos


def _splits(folders: list[list[str]]) -> dict[str, str]:
    """The top folders that are parts of a split, each with `train`, `test` or `val`."""
    tops = {own[0] for own in folders if own}
    found = {top: match[1] for top in tops if (match := _SPLIT.search(top.lower()))}
    nested = {found.get(own[0]) for own in folders if len(own) > 1}
    plain = all(_SPLIT.fullmatch(top.lower()) for top in tops)
    return found if plain or ("train" in nested and nested & {"test", "val"}) else {}


def read(root: Path) -> Table:
    findings: list[Finding] = []
    single = root.suffix.lower() in ENDINGS and root.is_file()
    names = [root.name] if single else list_photos(root, findings)
    folders = [name.split("/")[:-1] for name in names]
    # Folders that hold everything, as a zip's often does, are no classes.
    while len({own[0] for own in folders if own}) == 1 and 2 * sum(
        len(own) > 1 for own in folders
    ) > len(folders):
        folders = [own[1:] for own in folders]
    parts = [""] * len(names)
    if splits := _splits(folders):
        parts = [splits.get(own[0], "") if own else "" for own in folders]
        folders = [own[1:] if part else [] for own, part in zip(folders, parts, strict=True)]
    classes = pa.array([own[0] if own else None for own in folders], pa.large_string())
    table = Table.of([FILE, CLASS], [pa.array(names), classes], default_target=(CLASS,))
    table.photos, table.of_photos = {FILE: root.parent if single else root}, True
    table.findings += findings
    held = np.array(parts) == "test"
    table.held = held if 0 < held.sum() < len(held) else None
    if len({own[1] for own in folders if len(own) > 1}) >= _PATIENTS:
        # A subfolder of test/ is apart from its namesake, so that the given split stands.
        table.columns[FOLDER] = pa.array(
            [
                "test/" * bool(test) + own[1] if len(own) > 1 else name
                for name, own, test in zip(names, folders, held, strict=True)
            ]
        )
    return table


def join_photos(table: Table, root: Path, column: str | None) -> None:
    """Add a column with each row's photo, which has that row's id as its name."""
    if column is None:
        raise RarebirdError("--photos needs --photo-id, the column that holds the photos' names.")
    source, by_name = table.require(column, "--photo-id"), dict[str, list[str]]()
    if table.find(JOINED):
        raise RarebirdError(f"{table.name} already has a column {JOINED!r}. Rename it.")
    names = list_photos(root, table.findings)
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
    table.photos[JOINED], table.photo_id = root, source
    rows = [own or "(blank)" for own, some in zip(ids, found, strict=True) if not some]
    for left, noun, other in (
        (rows, "row", "photo"),
        (sorted({*names} - {own[0] for own in found if own}), "photo", "row"),
    ):
        if left:
            named = f": {listing(left, 5)}"
            message = f"{count(len(left), noun)} matched no {other}{named}."
            table.findings.append(Finding("unmatched-photos", source, message, (named,)))
