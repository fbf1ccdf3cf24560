"""Fitting many recipes to many splits on this machine's cores."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import NamedTuple

import numpy as np

from rarebird.arrays import Ints, Rows, take_rows
from rarebird.catalog import Step, entry
from rarebird.data.dataset import Dataset
from rarebird.extras import installed
from rarebird.neural.device import chosen_device
from rarebird.parallel import Progress, run_all
from rarebird.photos import photo_columns
from rarebird.study.neural import trains_on_photos
from rarebird.study.recipe import Recipe
from rarebird.study.stage import Fitted, Label, Stage


@dataclass(frozen=True, eq=False)
class Split:
    train: Ints
    #: Rows of the same dataset, or None.
    test: Ints | None
    seed: int
    #: The features of test rows from elsewhere.
    outside: Rows | None = None

    def start(self, data: Dataset, positives: Sequence[int]) -> Stage:
        part = data.take(self.train)
        labels = tuple(
            Label(own.target.name, own.target.classes, own.class_counts, positive)
            for own, positive in zip(part.each(), positives, strict=True)
        )
        test = self.outside if self.test is None else take_rows(data.features, self.test)
        more = part.weights, part.together, test, part.sensitive, part.sequences
        return Stage(
            part.features,
            part.Y,
            labels,
            self.seed,
            *more,
            part.groups,
            part.metadata,
            part.unlabelled,
        )


def seeded(parts: Sequence[tuple[Ints, Ints | None]], seed: int) -> list[Split]:
    seeds = np.random.default_rng([seed, 6]).integers(2**31 - 1, size=len(parts)).tolist()
    return [Split(train, test, own) for (train, test), own in zip(parts, seeds, strict=True)]


class Task(NamedTuple):
    split: Split
    recipe: Recipe
    label: int


def _beginnings(recipe: Recipe) -> list[tuple[Step, ...]]:
    return [recipe.steps[:n] for n in range(len(recipe.steps))]


class _Trainer:
    """Holds one split's stages for just as long as a waiting recipe begins with them."""

    def __init__(self, start: Callable[[], Stage]) -> None:
        self.waiting: Counter[tuple[Step, ...]] = Counter()
        self._start, self._lock = start, Lock()
        self._root: Stage | None = None

    def fit(self, task: Task) -> Fitted:
        with self._lock:
            root = self._root = self._root or self._start()
        try:
            return root.fit(task.recipe.steps, task.label)
        finally:
            with self._lock:
                self.waiting.subtract(_beginnings(task.recipe))
                spent = next((s for s in _beginnings(task.recipe) if not self.waiting[s]), None)
                if spent:
                    root.forget(spent)
                elif spent is not None:
                    self._root = None


def run_tasks[R](
    data: Dataset,
    positives: Sequence[int],
    tasks: Sequence[Task],
    handle: Callable[[Task, Callable[[], Fitted]], R],
    jobs: int | None,
    progress: Progress,
    stage: str,
) -> list[R]:
    """Call `handle` with each task and the function that fits it."""
    trainers = {
        split: _Trainer(partial(split.start, data, positives))
        for split in dict.fromkeys(task.split for task in tasks)
    }
    for step in dict.fromkeys(step for task in tasks for step in task.recipe.steps):
        entry(step.name).load()  # here, since libraries' imports are not safe side by side
    for task in tasks:
        trainers[task.split].waiting.update(_beginnings(task.recipe))
    return run_all(
        lambda task: handle(task, partial(trainers[task.split].fit, task)),
        tasks,
        jobs,
        progress,
        stage,
        in_turn=_share_a_gpu(data, tasks),
    )


def _share_a_gpu(data: Dataset, tasks: Sequence[Task]) -> bool:
    """Networks then train one by one: each fills it, and compiling cannot share a process."""
    steps = (
        {step for task in tasks for step in task.recipe.steps}
        if photo_columns(data.features)
        else ()
    )
    return (
        any(map(trains_on_photos, steps)) and installed("torch") and chosen_device().type != "cpu"
    )
