"""Writing results without ever leaving half a file or replacing earlier work unasked."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from rarebird.errors import RarebirdError

StrPath = str | os.PathLike[str]


def typed_path(path: StrPath) -> Path:
    """With `~` as the home folder. A name that only begins so, as `~$a.csv` does, stays."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  Path's own raises for such a name.


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        held = " If another program has it open, close that." * isinstance(error, PermissionError)
        raise RarebirdError(f"Could not write {path}: {error.strerror or error}.{held}") from error


def _draft_of(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")


def _sync(path: Path) -> None:
    with path.open("rb+") as written:
        os.fsync(written.fileno())


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once it is complete."""
    with _writing(final := typed_path(path)):
        draft = _draft_of(final)
        try:
            yield draft
            _sync(draft)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)


def text_writer(make: Callable[[], str]) -> Callable[[Path], object]:
    return lambda path: path.write_text(make(), encoding="utf-8", newline="\n")


def check_free(paths: Iterable[Path], *, force: bool, inputs: Iterable[object] = ()) -> None:
    """Refuse, before any work is done, outputs that cannot or should not be written."""
    named = (typed_path(own) for own in inputs if isinstance(own, str | os.PathLike))
    sources = [source for source in named if source.exists()]
    for path in map(typed_path, paths):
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
        self.path = typed_path(path)
        self._files = [self.path / name for name in names]
        self._force = force
        check_free(self._files, force=force, inputs=inputs)

    def write(self, writers: Mapping[str, Callable[[Path], object]]) -> None:
        """Write every file in full, put the earlier run's aside, and only then place them.

        Whenever this is killed, the folder holds files of one run only, and no file is lost.
        """
        with _writing(self.path):
            (staging := _draft_of(self.path / "run")).mkdir()
        moves: list[tuple[Path, Path]] = []
        try:
            for name, writer in writers.items():
                with _writing(self.path / name):
                    writer(staging / name)
                    _sync(staging / name)
            # Another run may have finished here while this one was working.
            check_free(self._files, force=self._force)
            plan = [(own, staging / f"earlier-{own.name}") for own in self._files if own.exists()]
            for source, place in plan + [(staging / name, self.path / name) for name in writers]:
                with _writing(self.path / source.name):
                    moves.append((source, place))
                    source.replace(place)
        except BaseException:
            with suppress(OSError):  # What cannot be put back stays in the staging folder.
                for source, place in reversed(moves):
                    if not source.exists():
                        place.replace(source)
                shutil.rmtree(staging)
            raise
        shutil.rmtree(staging, ignore_errors=True)
