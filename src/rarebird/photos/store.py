"""Embeddings on disk, by the content of the photo and the network that made them."""

import hashlib
import os
import sqlite3
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from threading import Lock

import numpy as np
from platformdirs import user_cache_path

from rarebird.arrays import Floats
from rarebird.errors import RarebirdError

FOLDER_VARIABLE = "RAREBIRD_CACHE"
_MOST = 300_000  # vectors, beyond which the oldest go
_LOCK = Lock()


@cache
def _open(folder: str) -> sqlite3.Connection:
    """With "off", a temporary file that goes when the process ends."""
    if folder != "off":
        Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
    file = "" if folder == "off" else Path(folder, "embeddings.sqlite")
    store = sqlite3.connect(file, timeout=60, check_same_thread=False)
    store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB)")
    return store


class Store:
    def __init__(self, network: str) -> None:
        self._network = network.encode()
        self._folder = os.environ.get(FOLDER_VARIABLE) or str(user_cache_path("rarebird"))

    def _run(self, statement: str, rows: Sequence[tuple[object, ...]]) -> list[tuple[bytes] | None]:
        try:
            with _LOCK, _open(self._folder) as store:
                return [store.execute(statement, row).fetchone() for row in rows]
        except (OSError, sqlite3.Error) as error:
            raise RarebirdError(
                f"Cannot use the cache in {self._folder} ({error}). Delete it, or set "
                f"{FOLDER_VARIABLE} to another folder or to 'off'."
            ) from error

    def _key(self, photo: bytes) -> bytes:
        return hashlib.sha256(self._network + photo).digest()

    def read(self, photos: Sequence[bytes]) -> dict[bytes, Floats]:
        found = self._run(
            "SELECT vector FROM vectors WHERE key = ?", [(self._key(own),) for own in photos]
        )
        return {
            own: np.frombuffer(row[0], "<f2") for own, row in zip(photos, found, strict=True) if row
        }

    def write(self, vectors: Mapping[bytes, Floats]) -> None:
        rows = [(self._key(own), vector.astype("<f2").tobytes()) for own, vector in vectors.items()]
        self._run("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        self._run(
            "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [(_MOST,)]
        )
