"""Fit every contender to the same splits, and measure each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from rarebird.arrays import Floats, ratio
from rarebird.assess.audit import View, views
from rarebird.assess.labels import joint_draws, joint_points
from rarebird.assess.metrics import Scored
from rarebird.assess.resample import Resampler
from rarebird.assess.scores import COUNT_METRICS, mean_where_defined
from rarebird.data.dataset import Dataset
from rarebird.data.folds import splits_of
from rarebird.decision import Aim
from rarebird.errors import count
from rarebird.neural import Losses
from rarebird.parallel import Progress, run_all
from rarebird.study.cluster import run_on_cluster
from rarebird.study.grid import Contender
from rarebird.study.mitigation import Mitigation
from rarebird.study.outcomes import Cache, Failure, Outcome, attempt
from rarebird.study.photos import network_cost
from rarebird.study.runner import Task, run_tasks
from rarebird.study.stage import Fitted
from rarebird.study.trials import Trial, tasks_for


@dataclass(eq=False)
class Detail:
    """More about the first repeat, where there is one label."""

    confusion: list[list[int]] = field(default_factory=list)
    #: The positive class's precision, recall and F1.
    positive: dict[str, float | None] = field(default_factory=dict)
    #: For the positive class, by each sensitive column.
    groups: list[View] = field(default_factory=list)
    losses: list[Losses] = field(default_factory=list)
    #: The mean recall of the "head", "middle" and "tail" classes. See `thirds`.
    thirds: dict[str, float | None] = field(default_factory=dict)
    #: A network's `parameters` and `photos_per_second`.
    network: dict[str, float] = field(default_factory=dict)


@dataclass(eq=False)
class Measured:
    contender: Contender
    error: str | None = None
    #: Each metric as observed and in each resample, as a mean over the repeats.
    draws: dict[str, Floats] = field(default_factory=dict)
    #: The metrics of each split of each repeat.
    splits: list[list[dict[str, float]]] = field(default_factory=list)
    #: What each split adds to the ranking metric. See `Contest._shares`.
    shares: list[list[float]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    seconds: float = 0.0
    detail: Detail = field(default_factory=Detail)


@dataclass(eq=False)
class Contest:
    data: Dataset
    aims: Sequence[Aim]
    trials: Sequence[Trial]
    resampler: Resampler
    #: For each trial and label, with --fair.
    fair: Sequence[Sequence[Mitigation | None]]
    #: How many fits were run in all, and how many of them an earlier run had finished.
    fits: int = 0
    reused: int = 0

    def run(
        self,
        contenders: Sequence[Contender],
        folder: Path | None,
        scheduler: str | None,
        jobs: int | None,
        progress: Progress,
    ) -> list[Measured]:
        positives = [aim.positive for aim in self.aims]
        tasks = tasks_for(self.trials, contenders, len(self.aims))
        cache = None if folder is None else Cache(folder, self.data, positives)
        done = {task: kept for task in tasks if cache and (kept := cache.read(task))}
        failed: dict[Task, Failure] = {}
        self.fits, self.reused = len(tasks), len(done)

        def record(task: Task, result: Outcome | Failure) -> None:
            if isinstance(result, Failure):
                failed[task] = result
                return
            done[task] = result
            if cache:
                cache.write(task, result)

        def handle(task: Task, fit: Callable[[], Fitted]) -> None:
            record(task, attempt(fit))

        left = [task for task in tasks if task not in done]
        stage = f"Fitting {count(len(contenders), 'recipe')}"
        stage += f", with {len(done):,} of {count(len(tasks), 'fit')} kept from before" * bool(done)
        if scheduler is not None and left:
            run_on_cluster(scheduler, self.data, positives, left, record, progress, stage)
        else:
            run_tasks(self.data, positives, left, handle, jobs, progress, stage)
        if cache:
            cache.keep_only(tasks)
        measured = run_all(
            lambda at: self._measure(contenders[at], done, failed),
            range(len(contenders)),
            jobs,
            progress,
            "Scoring",
        )
        for own in (own for own in measured if not own.error):  # one by one, to be timed fairly
            own.detail.network = network_cost(own.contender.recipe)
        return measured

    @property
    def thirds(self) -> dict[str, list[int]]:
        """The largest, middle and smallest classes in training, if they are many and skewed."""
        rows = np.bincount(self.data.y[self.trials[0].rows])
        order = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)].tolist()
        if len(order) < 3 or rows.max() < 2 * rows[order[-1]] or len(self.aims) > 1:
            return {}
        third = len(order) // 3
        return {"head": order[:third], "middle": order[third:-third], "tail": order[-third:]}

    def _measure(
        self, contender: Contender, done: Mapping[Task, Outcome], failed: Mapping[Task, Failure]
    ) -> Measured:
        tasks = tasks_for(self.trials, [contender], len(self.aims))
        if broken := [task for task in tasks if task in failed]:
            return Measured(contender, self._about(broken[0], failed[broken[0]].reason))
        result = Measured(contender, seconds=sum(done[t].seconds for t in tasks))
        repeats: list[dict[str, Floats]] = []
        for trial, fair in zip(self.trials, self.fair, strict=True):
            labels = [
                trial.score(self.data, contender, done, n, aim, fair[n])
                for n, aim in enumerate(self.aims)
            ]
            if not repeats and len(labels) == 1:
                losses = (
                    done[Task(s, contender.recipe, 0)].losses for s in trial.splits(contender)
                )
                result.detail = _detail(trial, labels[0], list(filter(None, losses)))
                result.detail.thirds = _by_third(labels[0], self.thirds)
            # Each contender imagines its own prior rows, so that a difference keeps their doubt.
            resampler = self.resampler.among(trial.places, f"{contender}")
            repeats.append(joint_draws(labels, resampler))
            parts = [[own.take(rows) for own in labels] for rows in trial.parts]
            result.splits.append([joint_points(part) for part in parts])
            result.shares.append(self._shares(trial, labels, repeats[-1]))
        for name in repeats[0]:
            result.draws[name] = mean_where_defined(np.array([draws[name] for draws in repeats]))
        # Folds say much the same in other numbers, so each label's fullest account will do.
        for label in range(len(self.aims)):
            task = max((t for t in tasks if t.label == label), key=lambda t: len(done[t].notes))
            result.notes += [self._about(task, note) for note in done[task].notes]
        return result

    def _shares(self, trial: Trial, labels: list[Scored], draws: dict[str, Floats]) -> list[float]:
        """The jackknife's pseudo-value of each fold.

        For accuracy that is the fold's own figure. Unlike a fold's own, it is on the scale of the
        pooled figure for any metric, and exists for a fold that has only one class.
        """
        metric, folds = self.aims[0].metric, len(trial.parts)
        pooled = float(draws[metric][0])
        if folds == 1:
            return [pooled]
        rest = ([own.take(rows) for own in labels] for rows, _ in splits_of(trial.fold))
        without = [joint_points(part, counts_only=metric in COUNT_METRICS)[metric] for part in rest]
        return [folds * pooled - (folds - 1) * value for value in without]

    def _about(self, task: Task, text: str) -> str:
        return f"For {self.data.targets[task.label].name!r}: {text}" if self.data.targets else text


def _detail(trial: Trial, scored: Scored, losses: list[Losses]) -> Detail:
    table, k, judged = scored.confusion, scored.positive, trial.judged
    over = {"precision": table[:, k].sum(), "recall": table[k].sum()}
    over["f1"] = (over["precision"] + over["recall"]) / 2
    rates = {name: float(table[k, k] / rows) if rows else None for name, rows in over.items()}
    detail = Detail(table.tolist(), rates, [], losses)
    if judged.sensitive is not None:
        units = None if judged.units is None else judged.units[trial.places]
        scored, labels = replace(scored, groups=units, seed=trial.seed), judged.target.classes
        for name in judged.sensitive:
            detail.groups += views(scored, judged.sensitive[[name]].iloc[trial.places], labels)[:1]
    return detail


def _by_third(scored: Scored, thirds: Mapping[str, list[int]]) -> dict[str, float | None]:
    recalls = ratio(scored.confusion.diagonal(), scored.confusion.sum(axis=1))
    means = {
        name: float(mean_where_defined(recalls[own][:, None])[0]) for name, own in thirds.items()
    }
    return {name: None if np.isnan(mean) else mean for name, mean in means.items()}
