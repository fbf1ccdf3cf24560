"""Uploaded files, under names that are safe to keep."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from starlette.datastructures import UploadFile

from rarebird.data.readers import READERS
from rarebird.errors import RarebirdError, listing
from rarebird.photos import ENDINGS, close_archives, confined_to

TABLES = tuple(ending + packed for ending in READERS if ending for packed in ("", ".gz"))
_DEVICE = r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)"


def safe_name(given: str | None) -> str:
    r"""
    >>> safe_name("..\\..\\my data?.csv"), safe_name("/etc/-~nul.csv")
    ('my data_.csv', '_nul.csv')
    """
    name = re.sub(r'[\0-\x1f\ud800-\udfff<>:"|?*]', "_", re.split(r"[/\\]", given or "")[-1])
    name = name.encode()[-200:].decode(errors="ignore").lstrip(" .~-").rstrip(" .")
    return "_" * bool(not name or re.match(_DEVICE, name, re.IGNORECASE)) + name


def as_uploaded(text: str) -> str:
    """Without the numbered subfolder of any photo that it names."""
    return re.sub(r"(?<![^' ])0\d{4}/", "", text)


@dataclass(frozen=True)
class Upload:
    """At most one table and one zip, and any single photos, each in a numbered subfolder."""

    folder: Path

    @classmethod
    def save(cls, files: Sequence[UploadFile], folder: Path) -> Self:
        names = [safe_name(file.filename) for file in files]
        # An ARFF file's labels may be listed beside it.
        listed = {f"{name[:-5]}.xml" for name in names if name.lower().endswith(".arff")}
        for name in (
            n
            for n in names
            if not n.lower().endswith((*TABLES, *ENDINGS, ".zip")) and n not in listed
        ):
            raise RarebirdError(
                f"{listing([name])} is no table, photo or zip of photos that rarebird reads. Save "
                f"a table as CSV, or as any of {', '.join(filter(None, READERS))}."
            )
        if any(sum(name.lower().endswith(kind) for name in names) > 1 for kind in (TABLES, ".zip")):
            raise RarebirdError("Give one table, one zip of photos, or one of each.")
        for n, (file, name) in enumerate(zip(files, names, strict=True)):
            path = folder / (f"{n:05}" if name.lower().endswith(ENDINGS) else "") / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as kept:
                shutil.copyfileobj(file.file, kept)
        return cls(folder.resolve())

    def _one(self, endings: tuple[str, ...]) -> Path | None:
        return next(
            (own for own in self.folder.iterdir() if own.name.lower().endswith(endings)), None
        )

    @property
    def table(self) -> Path | None:
        return self._one(TABLES)

    @property
    def zip(self) -> Path | None:
        return self._one((".zip",))

    @property
    def photos(self) -> list[str]:
        return sorted(own.relative_to(self.folder).as_posix() for own in self.folder.glob("*/*"))

    @property
    def data(self) -> Path:
        if (own := self.table or self.zip) is None:
            raise RarebirdError(
                "Give a table, or a zip that has a folder of photos for each class."
            )
        return own

    def joining(self, photo_id: str | None) -> dict[str, Any]:
        """The flags that join the zip to the table, where there are both."""
        return (
            {"photos": self.zip, "photo_id": photo_id}
            if self.table and self.zip and photo_id
            else {}
        )

    @contextmanager
    def reading(self) -> Iterator[None]:
        """No path outside it can be read, and messages do not say where it is."""
        try:
            with confined_to(self.folder):
                yield
        except RarebirdError as error:
            raise RarebirdError(
                as_uploaded(str(error).replace(f"{self.folder}{os.sep}", ""))
            ) from error
        finally:
            close_archives()  # or Windows could not delete the upload
