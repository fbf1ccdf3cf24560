"""The state of a training run, kept on disk so that a stopped one goes on from there."""

import io
import pickle
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import torch

from rarebird.errors import RarebirdError
from rarebird.files import atomic
from rarebird.neural import ranks

_DAMAGE = zipfile.BadZipFile, RuntimeError, ValueError, LookupError, pickle.UnpicklingError
_LEAST_WAIT = 5.0  # seconds
_WAIT = 50  # times as long as the last save took


@dataclass(eq=False)
class Checkpoint:
    path: Path
    #: A digest of the data and the settings. Another run's state is refused.
    key: str
    #: Whether such a state, or a damaged one, is passed over instead.
    replaces: bool = False
    resumed: bool = False
    _due: float = field(default_factory=lambda: time.monotonic() + _LEAST_WAIT)

    def read(self) -> dict[str, Any] | None:
        # Only the first process has the file, where several machines share no disk.
        content = ranks.from_first(
            self.path.read_bytes() if not ranks.rank() and self.path.is_file() else None
        )
        if content is None:
            return None
        try:
            if zipfile.ZipFile(io.BytesIO(content)).testzip():
                raise zipfile.BadZipFile
            state = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
            self.resumed = state["key"] == self.key
            wrong = "is of a run with other photos or settings. Repeat that command to finish it"
        except _DAMAGE:
            wrong = "is damaged"
        if not (self.resumed or self.replaces):
            raise RarebirdError(f"{self.path} {wrong}. --force starts afresh, as does another -o.")
        return state if self.resumed else None

    def earlier(self) -> Self:
        """For a first run, on which this one builds."""
        return replace(self, path=self.path.with_stem(f"{self.path.stem}-first"))

    def remove(self) -> None:
        """With a first run's, and any draft that a kill left."""
        drafts = self.path.parent.glob(f".{self.path.stem}*.part")
        for path in [self.path, self.earlier().path, *drafts]:
            path.unlink(missing_ok=True)

    def offer(self, state: Callable[[], dict[str, Any]], *, last: bool = False) -> None:
        """Save it if a save is due, which takes a fiftieth of the time at most."""
        if ranks.rank() or not (last or time.monotonic() >= self._due):
            return
        start, content = time.monotonic(), io.BytesIO()
        torch.save(state() | {"key": self.key}, content)
        with atomic(self.path) as draft:
            draft.write_bytes(content.getbuffer())
        self._due = time.monotonic() + max(_LEAST_WAIT, _WAIT * (time.monotonic() - start))
