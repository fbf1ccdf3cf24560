import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

PHOTO = pd.ArrowDtype(pa.large_binary())
SIDE = 32  # of a thumbnail
_DIGEST = 16  # bytes


class Photo(NamedTuple):
    """Where a photo is and what it holds, which is all that a table keeps of it."""

    #: Of the file's bytes.
    digest: bytes
    #: In grey, for finding near-duplicates.
    thumbnail: bytes
    #: The zip that it is in, or "".
    archive: str
    path: str
    #: Applied in order whenever it is read, each as NAME or NAME:number:number.
    edits: tuple[str, ...] = ()

    def edited(self, edit: str) -> Photo:
        return self._replace(edits=(*self.edits, edit))

    @property
    def key(self) -> bytes:
        """The same for photos that give the same pixels."""
        return self.digest + " ".join(self.edits).encode()


def to_column(photos: Iterable[Photo | None]) -> Any:
    def packed(own: Photo) -> bytes:
        return (
            own.digest + own.thumbnail + os.fsencode("\0".join([own.archive, own.path, *own.edits]))
        )

    return pd.array([own and packed(own) for own in photos], PHOTO)


def photos_in(column: Any) -> list[Photo | None]:
    def unpacked(cell: bytes) -> Photo:
        archive, path, *edits = os.fsdecode(cell[_DIGEST + SIDE**2 :]).split("\0")
        return Photo(cell[:_DIGEST], cell[_DIGEST : _DIGEST + SIDE**2], archive, path, tuple(edits))

    return [unpacked(cell) if isinstance(cell, bytes) else None for cell in column.tolist()]


def is_photos(column: Any) -> bool:
    return bool(column.dtype == PHOTO)


def photo_columns(X: Any) -> list[str]:
    return [name for name, kind in X.dtypes.items() if kind == PHOTO] if hasattr(X, "iloc") else []
