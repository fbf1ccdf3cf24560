"""Writing results without ever leaving half a file or replacing earlier work unasked."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rarebird.errors import RarebirdError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once it is complete."""
    final = Path(path)
    draft = final.with_name(f".{final.name}.{secrets.token_hex(4)}.part")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise RarebirdError(f"Could not write {final}: {error.strerror or error}.") from error


def text_writer(make: Callable[[], str]) -> Callable[[Path], object]:
    return lambda path: path.write_text(make(), encoding="utf-8", newline="\n")


def check_free(paths: Iterable[Path], *, force: bool, inputs: Iterable[object] = ()) -> None:
    """Refuse, before any work is done, outputs that cannot or should not be written."""
    sources = [Path(p) for p in inputs if isinstance(p, str | os.PathLike) and Path(p).exists()]
    for path in paths:
        parent = next(p for p in path.absolute().parents if p.exists())
        if not parent.is_dir():
            raise RarebirdError(f"{parent} is a file, so it cannot hold results. Change -o.")
        if not os.access(parent, os.W_OK):
            raise RarebirdError(f"There is no permission to write in {parent}. Change -o.")
        if not path.exists():
            continue
        if path.is_dir():
            raise RarebirdError(f"{path} is a folder, where a file has to go. Change -o.")
        if not path.is_file():
            raise RarebirdError(f"{path} is not an ordinary file. Change -o.")
        if any(path.samefile(source) for source in sources):
            raise RarebirdError(f"Writing {path} would replace this run's own input. Change -o.")
        if not force:
            raise RarebirdError(
                f"{path} already exists. Choose another -o, or add --force to replace it."
            )


class RunFolder:
    """The folder that one run writes its named files into."""

    def __init__(
        self, path: StrPath, names: Iterable[str], *, force: bool, inputs: Iterable[object] = ()
    ) -> None:
        self.path = Path(path)
        self._files = [self.path / name for name in names]
        self._force = force
        check_free(self._files, force=force, inputs=inputs)

    def write(self, writers: Mapping[str, Callable[[Path], object]]) -> None:
        """Write every file in full before any of them replaces an earlier run's."""
        with ExitStack() as drafts:
            for name, writer in writers.items():
                writer(drafts.enter_context(atomic(self.path / name)))
            # Another run may have finished here while this one was working.
            check_free(self._files, force=self._force)
        for stale in self._files:
            if stale.name not in writers:
                stale.unlink(missing_ok=True)
