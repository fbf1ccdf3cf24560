"""What a comparison keeps of each fit, and the folder from which a stopped one resumes."""

import hashlib
import json
import time
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Rows
from rarebird.catalog import Step
from rarebird.data.dataset import Dataset
from rarebird.errors import RarebirdError
from rarebird.files import atomic
from rarebird.neural import Losses
from rarebird.study.recipe import Recipe
from rarebird.study.runner import Split, Task
from rarebird.study.stage import Fitted

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "imbalanced-learn", "lightgbm")


@dataclass(frozen=True, eq=False)
class Outcome:
    plain: Floats
    factors: Floats
    notes: tuple[str, ...]
    seconds: float
    losses: Losses | None


@dataclass(frozen=True)
class Failure:
    reason: str

    @classmethod
    def of(cls, error: BaseException) -> Failure:
        ours = isinstance(error, RarebirdError)
        return cls(str(error) if ours else f"{type(error).__name__}: {str(error)[:500]}")


def attempt(fit: Callable[[], Fitted]) -> Outcome | Failure:
    start = time.perf_counter()
    try:
        fitted = fit()
    except Exception as error:  # noqa: BLE001  Whatever stops one recipe, the others go on.
        return Failure.of(error)
    plain = np.asarray(fitted.plain)
    if not np.isfinite(plain).all():
        return Failure("Its probabilities were not all finite numbers.")
    return Outcome(plain, fitted.factors, fitted.notes, time.perf_counter() - start, fitted.losses)


@cache
def software() -> dict[str, str]:
    """Everything besides the data and the settings that a result depends on."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    source = hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode())
    return {"rarebird": source.hexdigest()[:12]} | {name: version(name) for name in _LIBRARIES}


def _digest(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        content = part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode()
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()[:32]


def _rows_digest(X: Rows | None) -> str:
    if X is None:
        return ""
    if not isinstance(X, pd.DataFrame):
        return _digest(X.shape, X.indptr, X.indices, X.data)
    if not X.shape[1]:
        return ""
    hashes = pd.util.hash_pandas_object(X, index=False).to_numpy()
    return _digest(list(X.columns), [str(kind) for kind in X.dtypes], hashes)


def _outside(step: Step) -> str:
    try:
        return step.make().outside_inputs()
    except RarebirdError as error:  # The fit will fail, and say the same.
        return str(error)


class Cache:
    """A file for each finished fit, named by a hash of all that went into it."""

    def __init__(self, folder: Path, data: Dataset, positives: Sequence[int]) -> None:
        names: list[object] = [(own.target.name, own.target.classes) for own in data.each()]
        rows = _rows_digest(data.features), data.Y, data.weights, data.together
        names.append((_rows_digest(data.sensitive), repr(vars(data.sequences))))
        names.append((_rows_digest(data.metadata), _digest(data.groups)))
        if pool := data.unlabelled:
            names.append(
                (_rows_digest(pool.features), _rows_digest(pool.metadata), _digest(pool.groups))
            )
        self._folder, self._data = folder, _digest(software(), names, list(positives), *rows)
        self._splits: dict[Split, str] = {}
        self._recipes: dict[Recipe, str] = {}

    def _path(self, task: Task) -> Path:
        split = task.split
        if split not in self._splits:
            parts = split.train, split.test, split.seed, _rows_digest(split.outside)
            self._splits[split] = _digest(self._data, *parts)
        if task.recipe not in self._recipes:
            self._recipes[task.recipe] = _digest(task.recipe, *map(_outside, task.recipe.loading))
        name = _digest(self._splits[split], self._recipes[task.recipe], task.label)
        return self._folder / f"{name}.fit"

    def read(self, task: Task) -> Outcome | None:
        """None if there is no such file, or it is damaged."""
        with (
            suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
            self._path(task).open("rb") as file,
            np.lib.npyio.NpzFile(file) as stored,
        ):
            notes, seconds, losses = json.loads(str(stored["about"]))
            losses = losses and Losses(**losses)
            return Outcome(stored["plain"], stored["factors"], tuple(notes), seconds, losses)
        return None

    def write(self, task: Task, outcome: Outcome) -> None:
        about = json.dumps([outcome.notes, outcome.seconds, outcome.losses], default=vars)
        with atomic(self._path(task)) as draft, draft.open("wb") as file:
            np.savez(file, plain=outcome.plain, factors=outcome.factors, about=about)

    def keep_only(self, tasks: Iterable[Task]) -> None:
        wanted = set(map(self._path, tasks))
        for path in {*self._folder.glob("*.fit"), *self._folder.glob(".*.fit.*.part")} - wanted:
            path.unlink(missing_ok=True)
